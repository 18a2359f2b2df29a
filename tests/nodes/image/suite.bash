# The cases use the manual's own names, and one of them checks every pod of the cluster.
# shellcheck disable=SC2034 # tests/e2e/run reads it.
jobs=1
