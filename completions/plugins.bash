# Completion in bash 4 or later for the plugins called directly, as in "kubectl-crdwait".
# Each binary knows its own flags and names; this only carries the words there and back.

# Splits a line into `words` as the shell would, but runs nothing in it. Sets `quote` if one is open.
_kubectl_plugin_split() {
    local rest=$1 word='' started='' char
    words=() quote=''
    while [[ $rest ]]; do
        char=${rest:0:1} rest=${rest:1}
        if [[ $char == "$quote" ]]; then
            quote=''
        elif [[ $quote == "'" ]]; then
            word+=$char
        elif [[ $char == "\\" ]]; then
            word+=${rest:0:1} rest=${rest:1}
        elif [[ $char == '$' && $rest =~ ^[A-Za-z_][A-Za-z0-9_]* ]]; then
            word+=${!BASH_REMATCH[0]-} rest=${rest:${#BASH_REMATCH[0]}}
        elif [[ $quote ]]; then
            word+=$char
        elif [[ $char == [\'\"] ]]; then
            quote=$char
        elif [[ $char == '~' && ! $started && $rest == /* ]]; then
            word=$HOME
        elif [[ $char == [[:space:]] ]]; then
            if [[ $started ]]; then words+=("$word"); fi
            word='' started=''
            continue
        else
            word+=$char
        fi
        started=yes
    done
    words+=("$word")
}

_kubectl_plugin_complete() {
    local line=${COMP_LINE:0:COMP_POINT} words quote staying flag='' candidate
    # Bash replaces only $2, which starts after any "=" or ":" in the word.
    _kubectl_plugin_split "${line%"$2"}"
    staying=${words[${#words[@]} - 1]}
    _kubectl_plugin_split "$line"
    if [[ ${words[${#words[@]} - 1]} =~ ^-[^=]*= ]]; then flag=${BASH_REMATCH[0]}; fi

    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        case $candidate in
        :0) compopt -o default ;;
        :16) compopt -o dirnames ;;
        :4) ;;
        *)
            candidate=$flag$candidate
            candidate=${candidate#"$staying"}
            if [[ $quote && $candidate == *[\"\'\\\$\`!]* ]]; then continue; fi
            if [[ ! $quote && $candidate == *[^[:alnum:]_./:=,@+-]* ]]; then
                printf -v candidate %q "$candidate"
            fi
            COMPREPLY+=("$candidate")
            ;;
        esac
    done < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
}

complete -F _kubectl_plugin_complete kubectl-{crdwait,safedrain,crdorphans,nsaudit}
