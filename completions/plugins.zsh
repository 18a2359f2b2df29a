#compdef kubectl-crdwait kubectl-safedrain kubectl-crdorphans kubectl-nsaudit
# Completion in zsh for the plugins called directly, as in "kubectl-crdwait".
# Each binary knows its own flags and names; this only carries the words there and back.

_kubectl_plugin_complete() {
    local -a earlier lines candidates
    local line
    earlier=("${(@Q)${(@)words[1,CURRENT-1]/#\~\//$HOME/}}")
    lines=("${(@f)$("$earlier[1]" __complete "${(@)earlier[2,-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    compset -P 1 '-*='
    case $lines[-1] in
    :0) _files ;;
    :16) _files -/ ;;
    *)
        for line in "${(@)lines[1,-2]}"; do
            candidates+=("${${${line//\\/\\\\}//:/\\:}/$'\t'/:}")
        done
        _describe value candidates
        ;;
    esac
}

# This file is either sourced or, from $fpath, the body of a function.
if [[ $zsh_eval_context[-1] == file ]]; then
    compdef _kubectl_plugin_complete kubectl-{crdwait,safedrain,crdorphans,nsaudit}
else
    _kubectl_plugin_complete "$@"
fi
