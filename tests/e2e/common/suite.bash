# Many of these cases wait for one of the client's own timeouts.
# shellcheck disable=SC2034 # tests/e2e/run reads it.
jobs=6
