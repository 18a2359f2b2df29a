# shellcheck disable=SC2034 # tests/e2e/run reads it.
# Most cases wait for the garbage collector or for a rescue to settle.
jobs=6
# Legacy discovery lists a group for a moment after its last CRD has gone, and so the other cases
# would see an API that is down.
if [[ ${KUBE_VERSION:-} == 1.25 ]]; then jobs=1; fi
