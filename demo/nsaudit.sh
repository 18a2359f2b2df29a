# shellcheck shell=bash
# A chart is installed outside kube-system, as OpenYurt was. Helm succeeds, and conversion is dead.

source "$ROOT/tests/e2e/nsaudit/helpers.bash"

title "nsaudit: the install succeeds, and the operator is broken"
say "This chart has OpenYurt's fault: a CRD under crds/ names kube-system for its conversion" \
    "webhook. We install it in the namespace edge."
scene edge
make_chart chart

act "With Helm and kubectl"
show 0 helm lint --strict --quiet chart
show 0 helm install edge ./chart -n edge
make_pool
say "All is green, and a Pool is stored. Then something reads it at the other version."
show 1 kubectl get "pools.v2.$GROUP" east
saw "not found"

act "With nsaudit"
say "In the chart's CI, this would have stopped the release."
show 1 kubectl nsaudit --chart ./chart
saw "chart/crds/pools.yaml:13" "reading Pool objects at v2 will fail"
say "On the cluster, it finds the same fault and fixes it."
show 0 kubectl nsaudit -n edge --release edge --fix --yes
saw "kube-system -> edge"
eventually read_converted
show 0 kubectl get "pools.v2.$GROUP" east
