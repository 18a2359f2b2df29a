# Most cases wait for pods to start and stop.
# shellcheck disable=SC2034 # tests/e2e/run reads it.
jobs=5
