# Programs that run while the case goes on.

# spawn PROGRAM...: starts it, and sets SPAWNED to its process id. It ends with the case.
spawn() {
    # The shell would have a background program ignore SIGINT.
    {
        exec env --default-signal "$@" >"$BATS_TEST_TMPDIR/$BASHPID.stdout" \
            2>"$BATS_TEST_TMPDIR/$BASHPID.stderr" 3>&-
    } &
    SPAWNED=$!
    spawned_commands[SPAWNED]=$*
    defer abandon "$SPAWNED"
}

# The rest take the process id last, and default to the latest one.

is_running() { kill -0 "${1:-$SPAWNED}"; }

has_ended() { ! is_running "$@" 2>/dev/null; }

# has_said TEXT [PID]: on stdout or stderr, so far.
has_said() {
    local files=("$BATS_TEST_TMPDIR/${2:-$SPAWNED}".std{out,err})
    grep -qF -- "$1" "${files[@]}" || fail "it has not said: $1" "$(cat "${files[@]}")"
}

# finish [PID]: waits for its end, and sets status, output and stderr.
finish() {
    local pid=${1:-$SPAWNED} result=0 overdue=''
    eventually -t "${FINISH_SECONDS:-180}" has_ended "$pid" || overdue=yes
    if [[ $overdue ]]; then kill -KILL "$pid"; fi
    wait "$pid" || result=$?
    local command=${spawned_commands[pid]}
    unset 'spawned_commands[pid]'
    read_result "$BATS_TEST_TMPDIR/$pid" "$result" "$command" || return
    [[ ! $overdue ]] || fail_with_result "it did not end"
}

abandon() {
    [[ ${spawned_commands[$1]:-} ]] || return 0
    kill -KILL "$1" 2>/dev/null || true
    wait "$1" 2>/dev/null || true
    echo "-- left running: ${spawned_commands[$1]}"
    unset "spawned_commands[$1]"
    tail -q -n 30 "$BATS_TEST_TMPDIR/$1".std{out,err} || true
}
