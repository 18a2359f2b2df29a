# shellcheck shell=bash
# An object that is stored before its webhook is registered never gets its defaults.

# As Kruise does: the CRD is established at once, and the manager registers its webhook later.
install_operator() {
    scene "$1"
    make_crd CloneSet
    create roles '{"metadata": {"name": "manager"}, "rules": [{"apiGroups": ["'"$GROUP"'"],
        "resources": ["clonesets/status"], "verbs": ["update"]}]}'
    create rolebindings '{"metadata": {"name": "manager"}, "roleRef": {"kind": "Role", "name": "manager"},
        "subjects": [{"kind": "ServiceAccount", "name": "default"}]}'
    make_service manager
    make_deployment manager 1 "$(steered start never)"
    resource_json CloneSet web >web.json
    eventually holds pods '.items[0].status.containerStatuses'
}

start_manager() {
    start_webhook manager
    make_hook mutating defaults manager /default/spec.replicas/1
    steer "pods/$(field pods '.items[0].metadata.name')" start 0
}

title "crdwait: an object gets in before its webhook"

act "With kubectl wait"
install_operator kruise
say "The operator is applied, and its manager is still starting."
show 0 kubectl wait --for condition=established "crd/clonesets.$GROUP"
show 0 kubectl apply -f web.json
start_manager
say "Both succeeded, but the object has no defaults. That crashed Kruise's manager on every start."
show 0 kubectl get -f web.json -o 'jsonpath=spec: {.spec}{"\n"}'
saw 'spec: {}'
say "crdwait can find such objects afterwards:"
show 1 kubectl crdwait "clonesets.$GROUP" --existing -q
saw stored-object-unmutated spec.replicas

act "With kubectl crdwait"
install_operator kruise-again
say "The same install. The manager comes up while we wait."
(eventually grep -q ContainerCreating "$SHOWN" && start_manager) &
show 0 kubectl crdwait -f web.json
wait $!
saw controller-unavailable "1 webhook proved"
show 0 kubectl apply -f web.json
show 0 kubectl get -f web.json -o 'jsonpath=spec: {.spec}{"\n"}'
saw 'spec: {"replicas":1}'

act "With kubectl crdwait --apply"
scene kruise-at-once
source "$ROOT/tests/e2e/crdwait/helpers.bash"
source "$ROOT/tests/e2e/crdwait/bundles.bash"
{
    resource_json CloneSet web
    hook_json mutating defaults manager /default/spec.replicas/1 'del(.clientConfig.caBundle)'
    marking_hook sidecar manager "$(on_core pods)"
    deployment_json shop
    operator_json manager '"clonesets"'
    crd_json CloneSet
} | shuffled 1 >bundle.json
"$STAND_INS" run "$ID" >/dev/null &
operators=$!
trap 'kill "$operators"' EXIT
say "One shuffled file holds the operator, a CloneSet and an application. One of the operator's" \
    "webhooks guards every pod, so it would also block the manager's own pod."
show 0 kubectl crdwait -f bundle.json --apply --dry-run
saw "waits for pods of deployment/manager" "Nothing was applied"
show 0 kubectl crdwait -f bundle.json --apply --timeout 3m
saw "cloneset.$GROUP/web serverside-applied" "Applied 10 objects"
say "The CloneSet has its defaults, and the application's pod went through the webhook."
show 0 kubectl get "clonesets.$GROUP" web -o 'jsonpath=spec: {.spec}{"\n"}'
saw 'spec: {"replicas":1}'
eventually holds 'pods?labelSelector=app=shop' '.items[0]'
show 0 kubectl get pods -l app=shop -o 'jsonpath=labels: {.items[0].metadata.labels}{"\n"}'
saw '"sidecar":"yes"'
