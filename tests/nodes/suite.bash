# The cases share three nodes, and each drains one.
# shellcheck disable=SC2034 # tests/e2e/run reads it.
jobs=1
