#!/usr/bin/env bats
# The same thing has the same flag, word and exit code in every plugin.

load ../helpers/all
load helpers

# fails PLUGIN CODE TEXT FLAG...: its job, given those flags, exits 2 and says TEXT, in text and JSON.
fails() {
    local job
    job_of "$1"
    capture "${job[@]}" "${@:4}"
    assert_status 2
    assert_stderr 'error: ' "$3"
    assert_equal "$output" ''
    capture "${job[@]}" -o json "${@:4}"
    assert_status 2
    assert_json ".schemaVersion == 1 and .tool == \"$1\" and .result == \"incomplete\""
    assert_finding "$2" error "$3"
}

# writing_to DESCRIPTOR COMMAND...
writing_to() { "${@:2}" >&"$1"; }

# The plugins share the code for these mistakes, so each mistake is tried on one plugin.
@test "a mistake in the flags is exit 2, with the nearest name" {
    fails crdwait usage 'unknown flag --contxt; did you mean --context?' --contxt=prod
    fails safedrain usage 'unknown flag -Z; see --help' -Z
    fails crdorphans usage '--context needs a value' --context
    fails nsaudit usage "there is no finding code 'nonsense'" --allow nonsense
    fails crdwait usage "--strict takes true or false, not 'maybe'" --strict=maybe
}

@test "a flag of another subcommand is traced to it" {
    capture kubectl-crdorphans --resume backup.json
    assert_status 2
    assert_stderr 'unknown flag --resume for scan; it goes with rescue'
    capture kubectl-crdorphans imapct --release db
    assert_status 2
    assert_stderr "there is no command 'imapct'; did you mean 'impact'?"
}

@test "a kubeconfig that does not serve is exit 2" {
    fails safedrain bad-input 'no-such-file' --kubeconfig no-such-file
    fails crdorphans bad-input "no context 'nowhere'" --context nowhere
    fails nsaudit no-connection "$CLUSTER_SERVER" --token wrong \
        --kubeconfig "$CLUSTER_DIR/users/alice.kubeconfig"
}

# bats test_tags=smoke
@test "a run names its cluster on stderr, and in its one JSON document" {
    prepare_jobs
    context=$(sed -n 's/^current-context: //p' "$KUBECONFIG")
    for plugin in "${PLUGINS[@]}"; do
        job_of "$plugin"
        capture "${job[@]}" -o json
        assert_status 0
        assert_stderr "Using context '$context' ($CLUSTER_SERVER)"
        assert_json ".result == \"ok\" and .context == \"$context\"
            and .server == \"$CLUSTER_SERVER\" and (.findings | type) == \"array\""
        refute_said $'\e'
        capture "${job[@]}" -q
        assert_status 0
        refute_said 'Using context' 'note['
    done
}

@test "--dry-run=client, as kubectl spells it, changes nothing" {
    need_kubernetes 1.30
    load ../nsaudit/helpers
    prepare_jobs
    make_broken_binding
    use_account careful
    capture kubectl-safedrain "$ID" --dry-run=client
    assert_status 0
    capture kubectl-crdorphans protect "widgets.$GROUP" --yes --dry-run=client
    assert_status 0
    capture kubectl-nsaudit --fix --yes --dry-run=client
    assert_stdout "default -> $NS"
    assert_no_writes careful
}

@test "output that cannot be written is exit 2" {
    prepare_jobs
    mkfifo pipe
    # Opened for both and then closed for reading, so that no reader is left.
    # shellcheck disable=SC2094
    exec {reader}<>pipe {closed}>pipe {reader}<&- {full}>/dev/full
    for plugin in "${PLUGINS[@]}"; do
        job_of "$plugin"
        for format_and_sink in "text:$closed" "json:$full"; do
            capture writing_to "${format_and_sink#*:}" "${job[@]}" -o "${format_and_sink%:*}"
            assert_status 2
            assert_stderr 'error: could not write all of the output'
        done
    done
}

@test "an error is red on a terminal, and plain under NO_COLOR" {
    open_terminal 80 -u NO_COLOR kubectl-crdwait --no-such-flag
    eventually screen_shows 'see --help'
    screen_in_colour | grep -F $'\e[31merror: '
    open_terminal 80 NO_COLOR=1 kubectl-crdwait --no-such-flag
    eventually screen_shows 'see --help'
    refute grep -F $'\e' <(screen_in_colour)
}

@test "a live display leaves nothing behind, and takes no line of stdout with it" {
    make_node "$ID"
    make_pod held "$(steered stop never)"
    eventually has_condition pods/held Ready
    open_terminal 80 kubectl-safedrain "$ID" --force
    eventually screen_shows '> Draining'
    steer pods/held stop 0
    eventually terminal_has_ended
    screen_shows "pod/held evicted"
    screen_shows "node/$ID drained"
    refute screen_shows Draining
}
