# What an end-to-end file gets from `load ../helpers/all`. docs/testing.md is the manual.

bats_require_minimum_version 1.5.0

source "${BASH_SOURCE[0]%/*}/api.bash"
source "${BASH_SOURCE[0]%/*}/assertions.bash"
source "${BASH_SOURCE[0]%/*}/background.bash"
source "${BASH_SOURCE[0]%/*}/faults.bash"
source "${BASH_SOURCE[0]%/*}/objects.bash"
source "${BASH_SOURCE[0]%/*}/users.bash"
source "${BASH_SOURCE[0]%/*}/webhooks.bash"

# A file that defines its own setup or teardown calls begin_test or end_test from it.
setup() { begin_test; }
teardown() { end_test; }

# Gives the case its own names, namespace, home, kubeconfig and working directory.
begin_test() {
    local directory=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}
    cd "$directory" || return
    trace_only_the_case
    mkdir -p home
    export HOME=$directory/home KUBECACHEDIR=$directory/home/.kube/cache
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:log_path=$directory/sanitizer-report
    unset KUBERC XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
    scene ""
}

# bats notes its place before every command, which in the helpers takes a tenth of the suite's time.
trace_only_the_case() {
    [[ ${BATS_TEST_NAME:-} ]] || return 0
    declare -ft "${BATS_TEST_NAME?}"
    set +o functrace
}

# Runs what was deferred. An AddressSanitizer report fails the case, whoever ignored its status.
end_test() {
    local command result=0
    for command in "${deferred[@]}"; do eval "$command" || result=1; done
    if cat "$BATS_TEST_TMPDIR"/sanitizer-report.* 2>/dev/null; then result=1; fi
    return "$result"
}

# defer COMMAND...: runs it when the case ends, however it ends; the latest first.
defer() { deferred=("${*@Q}" "${deferred[@]}"); }

# use_private_cluster [OPTIONS OF `cluster up`]: in setup_file for the file, or in one case.
use_private_cluster() {
    local directory
    directory=$(mktemp -d "$E2E_CLUSTERS/private-XXXXXX")
    "$ROOT/tests/cluster/cluster" up "$directory" --owner $$ --owner "$E2E_RUNNER" "$@" || return
    # shellcheck source=/dev/null
    source "$directory/env"
    if [[ ${BATS_TEST_TMPDIR:-} ]]; then begin_test; fi
}

# In setup_file: the file's cases run one after another.
run_serially() { export BATS_NO_PARALLELIZE_WITHIN_FILE=true; }

# apiserver stop|start|restart
apiserver() {
    [[ $CLUSTER_DIR == "$E2E_CLUSTERS"/private-* ]] ||
        fail "other cases share this API server; call use_private_cluster first" || return
    "$ROOT/tests/cluster/cluster" "$1-apiserver" "$CLUSTER_DIR"
}

# Skips the case unless CORPUS names a directory of real manifests.
need_corpus() {
    [[ ${CORPUS:-} ]] || skip "CORPUS is not set; see docs/testing.md"
    [[ -d $CORPUS ]] || fail "CORPUS=$CORPUS is not a directory"
}

# is_kubernetes 1.MINOR: the server has that version or a later one.
is_kubernetes() {
    local minor
    minor=$(field /version .minor)
    ((${minor%+} >= ${1#1.}))
}

# need_kubernetes 1.MINOR: skips the case on an older server.
need_kubernetes() { is_kubernetes "$1" || skip "needs Kubernetes $1"; }
