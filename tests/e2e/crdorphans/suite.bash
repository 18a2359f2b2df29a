# shellcheck disable=SC2034 # tests/e2e/run reads it.
# Most cases wait for the garbage collector or for a rescue to settle.
jobs=6
