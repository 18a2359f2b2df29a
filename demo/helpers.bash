# What an incident script gets from demo/run: narration, and commands whose outcome is checked.
# It also has the makers of tests/e2e/helpers/, to set the scene.

source "$ROOT/tests/e2e/helpers/api.bash"
source "$ROOT/tests/e2e/helpers/objects.bash"
source "$ROOT/tests/e2e/helpers/webhooks.bash"

# styled SGR_CODE TEXT
styled() {
    if [[ -t 1 && ! ${NO_COLOR:-} ]]; then printf '\e[%sm%s\e[0m\n' "$1" "$2"; else echo "$2"; fi
}

# title TEXT: the incident's heading.
title() {
    echo
    styled '1;7' "=== $* ==="
}

# act TEXT: a heading within it, such as "With kubectl".
act() {
    echo
    styled '1;4' "--- $* ---"
}

# say TEXT...: narration, wrapped.
say() { styled 36 "$(fold -s -w 96 <<<"$*" | sed 's/ *$//; s/^/# /')"; }

# show STATUS COMMAND...: prints the command, runs it, and fails unless it exits with STATUS.
show() {
    local word line='$' status=0
    for word in "${@:2}"; do
        if [[ $word =~ ^[[:alnum:]_./:=,@%+-]+$ ]]; then line+=" $word"; else line+=" ${word@Q}"; fi
    done
    styled 1 "$line"
    (set -o pipefail && "${@:2}" 2>&1 | tee "$SHOWN") || status=$?
    if ((status != 0)); then styled 2 "(exit $status)"; fi
    ((status == $1)) || fail "demo: expected exit $1, got $status"
}

# saw TEXT...: the last command shown printed each of them.
saw() {
    local text
    for text; do
        grep -qF -- "$text" "$SHOWN" || fail "demo: expected the output to hold: $text" || return
    done
}
