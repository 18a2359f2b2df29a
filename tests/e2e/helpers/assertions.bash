# Assertions on the last `capture` or `finish`. Each prints all that it got when it fails.

# capture COMMAND...: sets status, output and stderr, as `run --separate-stderr` does.
capture() {
    local files=$BATS_TEST_TMPDIR/captured result=0
    "$@" >"$files.stdout" 2>"$files.stderr" 3>&- || result=$?
    read_result "$files" "$result" "$*"
}

# time_out_at TEXT COMMAND...: COMMAND captures a run that must meet its timeout in the state that
# TEXT names. A busy machine can take longer to get there, so the timeout grows until it has.
# Sets TIMEOUT to the one that it ended with.
time_out_at() {
    for TIMEOUT in 4s 10s 25s 1m; do
        "${@:2}" "--timeout=$TIMEOUT" || return
        if [[ $output$stderr == *"$1"* ]]; then return 0; fi
    done
    fail_with_result "it never said: $1"
}

# read_result FILE_PREFIX STATUS COMMAND
read_result() {
    output=$(<"$1.stdout") stderr=$(<"$1.stderr") status=$2 last_command=$3
    [[ $status != "$SANITIZER_EXIT" ]] || fail_with_result "a sanitizer reported a fault"
}

fail_with_result() {
    fail "$@" "-- command: ${last_command:-}" "-- status: ${status:-}" \
        "-- stdout:" "${output:0:20000}" "-- stderr:" "${stderr:0:20000}"
}

assert_status() { [[ $status == "$1" ]] || fail_with_result "expected exit status $1"; }

# Each of these takes any number of texts. "Said" means stdout or stderr.
assert_stdout() { check_texts stdout "$output" has "$@"; }
assert_stderr() { check_texts stderr "$stderr" has "$@"; }
assert_said() { check_texts "stdout or stderr" "$output"$'\n'"$stderr" has "$@"; }
refute_stdout() { check_texts stdout "$output" lacks "$@"; }
refute_stderr() { check_texts stderr "$stderr" lacks "$@"; }
refute_said() { check_texts "stdout and stderr" "$output"$'\n'"$stderr" lacks "$@"; }

check_texts() {
    local text found
    (($# > 3)) || fail "no text to look for" || return
    for text in "${@:4}"; do
        [[ $text ]] || fail "the text to look for is empty" || return
        if [[ $2 == *"$text"* ]]; then found=has; else found=lacks; fi
        [[ $found == "$3" ]] || fail_with_result "$1 $found: $text" || return
    done
}

# advised_allow: prints the first --allow that the last output advises, as one word.
advised_allow() { grep -m 1 -o -e '--allow [^ ]*' <<<"$output" | tr ' ' =; }

# assert_json JQ_CONDITION [JQ_OPTIONS...]: stdout is one JSON document, and all results are true.
assert_json() {
    jq -e --slurp "${@:2}" "length == 1 and ([.[0] | ($1)] | length > 0 and all)" \
        <<<"$output" >/dev/null || fail_with_result "stdout is not one JSON document where: $1"
}

# assert_finding CODE [SEVERITY [TEXT...]], in text or JSON output. One finding holds all texts.
assert_finding() {
    local count
    count=$(count_findings "$@")
    ((count > 0)) || fail_with_result "expected the finding: $*"
}

# refute_finding CODE [SEVERITY [TEXT...]]
refute_finding() {
    local count
    count=$(count_findings "$@")
    [[ $count == 0 ]] || fail_with_result "did not expect the finding: $*"
}

# A finding in text is a line such as `error[code] object` and the indented lines below it.
count_findings() {
    jq --raw-input --slurp --arg code "$1" --arg severity "${2:-}" '
        if startswith("{") then
            [fromjson.findings[] | {code, severity, text: ([.. | strings] | join(" "))}]
        else
            [("\n" + .) | splits("\n(?=\\S)")
             | capture("^(?<severity>error|warning|note)\\[(?<code>[^]]+)\\]")
               + {text: (split("\n") | map(sub("^ +"; "")) | join(" "))}]
        end
        | map(select(.code == $code and ($severity == "" or .severity == $severity))
              | .text as $text | select(all($ARGS.positional[]; inside($text))))
        | length' --args -- "${@:3}" <<<"$output"
}

# assert_equal GOT EXPECTED
assert_equal() { [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"; }

# refute COMMAND...: it must fail. A bare `! command` never fails a bats case.
refute() {
    local result=0
    "$@" || result=$?
    case $result in
    0 | 126 | 127 | "$SANITIZER_EXIT") fail "expected a failure, got status $result: $*" ;;
    esac
}
