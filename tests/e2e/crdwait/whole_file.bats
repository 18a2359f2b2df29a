# What a file holds besides custom resources: built-in objects, webhooks and APIServices.

load ../helpers/all
load helpers

config_map() { echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "'"$1"'"}}'; }

@test "a built-in object waits for its webhook, and without the permission is only a note" {
    local permissions
    make_crd Widget
    make_service hook
    make_hook validating checks hook /allow "$(on_core configmaps)"
    { resource_json Widget w && config_map settings; } >app.json
    eventually dry_run_says configmaps "$(config_map c)" "failed calling"

    waiting_for webhook-no-endpoints -f app.json
    make_deployment hook
    start_webhook hook
    finish
    assert_status 0
    assert_stdout "built-in objects: 1 tried"
    webhook_got hook '.object.metadata.name == "settings"'
    refute webhook_got hook '.dryRun != true'

    eventually has_ready_endpoint hook
    mapfile -t permissions < <(admitted_permissions)
    use_account waiter "${permissions[@]}" "create:widgets.$GROUP"
    capture kubectl-crdwait -f app.json --for admitted --strict -o json
    assert_status 0
    assert_finding not-tried note "create on configmaps"
    assert_json '.result == "incomplete" and .builtInObjects.notTried == 1 and (.targets | length) == 1'
}

@test "an install without CRDs has its webhook proved for every built-in kind that has a sample" {
    local types='["configmaps", "deployments", "pods", "services", "ingresses", "secrets",
        "serviceaccounts", "statefulsets", "daemonsets", "replicasets", "jobs", "cronjobs",
        "persistentvolumeclaims", "networkpolicies", "poddisruptionbudgets",
        "horizontalpodautoscalers", "roles", "rolebindings", "namespaces", "persistentvolumes",
        "nodes", "ingressclasses", "storageclasses", "clusterroles", "clusterrolebindings"]'
    make_webhook hook
    hook_json validating checks hook /allow ".objectSelector.matchLabels.case = \"$ID\"" |
        jq --argjson types "$types" '.webhooks |= [.[0] as $hook | $types[] as $type | $hook
            | .name = "\($type).\(.name)" | .rules[0] += {apiGroups: ["*"], resources: [$type]}]' >install.json

    waiting_for webhook-missing -f install.json --strict -o json
    kubectl create --validate=false -f install.json
    finish
    assert_status 0
    assert_json '[.otherTargets[].webhooks[]?.grade] == [range(25) | "proved"]'
}

@test "an APIService is awaited by name, and as part of an install" {
    jq -n --arg group "$GROUP" --arg ns "$NS" '{apiVersion: "apiregistration.k8s.io/v1", kind: "APIService",
        metadata: {name: "v1.\($group)"}, spec: {$group, version: "v1", groupPriorityMinimum: 100,
        versionPriority: 100, service: {namespace: $ns, name: "absent"}}}' >install.json
    defer api_status DELETE "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP"
    waiting_for api-unavailable "apiservice/v1.$GROUP"
    kubectl create --validate=false -f install.json
    eventually has_said "service/absent -n $NS does not exist"

    capture kubectl-crdwait -f install.json --timeout=0
    assert_status 1
    assert_finding api-unavailable error "apiservice/v1.$GROUP"

    # Without a Service, the API server itself serves the group.
    api PATCH "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP" '{"spec": {"service": null}}' >/dev/null
    finish
    assert_status 0
    assert_stdout "apiservice/v1.$GROUP: available"
}
