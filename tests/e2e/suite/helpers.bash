# What the cases that span all plugins share.

PLUGINS=("$ROOT"/cmd/*)
PLUGINS=("${PLUGINS[@]##*/}")

# job_of PLUGIN: sets `job` to a command that reads the cluster, changes nothing and exits 0.
job_of() {
    case $1 in
    crdwait) job=("absent.$GROUP" --for deleted) ;;
    safedrain) job=("$ID" --dry-run) ;;
    crdorphans) job=(impact "widgets.$GROUP") ;;
    nsaudit) job=(-n "$NS") ;;
    *) fail "add a job for $1" || return ;;
    esac
    job=("kubectl-$1" "${job[@]}")
}

# Makes what the jobs refer to.
prepare_jobs() { make_node "$ID" && make_crd Widget; }

# commands_of PLUGIN: prints its subcommands, from its help.
commands_of() { "kubectl-$1" --help | sed -En '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'; }

# The last command printed nothing on stderr.
assert_silent() { assert_equal "${stderr?}" ''; }

# open_terminal COLUMNS PROGRAM...: a terminal whose screen stays when the program ends.
open_terminal() {
    TERMINAL=$(mktemp -u "$BATS_TEST_TMPDIR/tmux-XXX")
    echo 'set -g remain-on-exit on' >tmux.conf
    defer tmux -S "$TERMINAL" kill-server
    # tmux can lose the last output of a program that ends at once.
    # shellcheck disable=SC2016 # The inner shell expands it.
    LC_ALL=C.UTF-8 tmux -S "$TERMINAL" -f tmux.conf new-session -d -x "$1" -y 100 -- \
        bash -c 'trap : INT; env "$@"; status=$?; sleep 1; exit $status' bash "${@:2}" 3>&-
}

screen() { tmux -S "$TERMINAL" capture-pane -p -S -; }
screen_in_colour() { tmux -S "$TERMINAL" capture-pane -p -S - -e; }

screen_shows() { [[ $(screen) == *"$1"* ]] || fail "the screen lacks: $1" "$(screen)"; }

terminal_has_ended() { [[ $(tmux -S "$TERMINAL" display-message -p '#{pane_dead}') == 1 ]]; }
