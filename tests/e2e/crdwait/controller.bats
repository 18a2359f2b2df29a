# Finding the controller, and the permissions that each stage needs.

load ../helpers/all
load helpers

setup() { begin_test && make_crd Widget; }

# bats test_tags=smoke
@test "with no flag, a controller that has yet to register its webhook holds the wait" {
    operator_permissions manager
    make_service manager
    start_webhook manager
    make_deployment manager 1 "$(as_account manager) | $(steered start never)"
    waiting_for controller-unavailable "widgets.$GROUP"
    eventually has_said ContainerCreating

    make_hook mutating defaults manager /default/spec.size/3
    steer "pods/$(field pods '.items[0].metadata.name')" start 0
    passes
    assert_stdout "controller deployment/manager -n $NS (a guess)" "1 webhook proved"
    assert_equal "$(jq .spec.size stored.json)" 3
}

# bats test_tags=slow
@test "--strict waits out the start of an operator that may register a webhook, and then passes" {
    make_account manager "update:widgets.$GROUP/status" \
        create:mutatingwebhookconfigurations.admissionregistration.k8s.io
    make_service manager
    make_deployment manager 1 "$(as_account manager) | $(steered start never)"
    waiting_for controller-unavailable "widgets.$GROUP" --strict
    eventually has_said ContainerCreating

    steer "pods/$(field pods '.items[0].metadata.name')" start 0
    eventually has_said "[webhook-expected]"
    passes
    assert_finding webhook-expected warning
    check --strict
    assert_status 0
}

@test "--controller is found in another namespace, and must be rolled out" {
    make_namespace "$ID-system"
    waiting_for controller-unavailable "widgets.$GROUP" --controller "deploy/$ID"
    NS=$ID-system make_deployment "$ID"
    passes

    NS=$ID-system api PATCH "deployments/$ID" \
        '{"spec": {"template": {"metadata": {"annotations": {"kubelet.test/state": "ImagePullBackOff"}}}}}' >/dev/null
    waiting_for controller-unavailable "widgets.$GROUP" --controller "$ID-system/deployment/$ID"
    eventually has_said "is still rolling out"
    eventually has_said ImagePullBackOff
}

@test "an install manifest names its controller, even by a wildcard rule and before it is applied" {
    crd_json Widget >install.json
    jq -n --arg ns "$NS" --arg id "$ID" --argjson template "$(pod_template manager)" '
        {apiVersion: "rbac.authorization.k8s.io/v1", metadata: {name: $id}} as $rbac
        | $rbac + {kind: "ClusterRole", rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]},
          $rbac + {kind: "ClusterRoleBinding", roleRef: {kind: "ClusterRole", name: $id},
                   subjects: [{kind: "ServiceAccount", name: "default", namespace: $ns}]},
          {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "manager"},
           spec: {selector: {matchLabels: {app: "manager"}}, $template}}' >>install.json
    waiting_for controller-unavailable -f install.json -o json
    eventually has_said "deployment/manager -n $NS does not exist"
    kubectl_apply -f install.json
    passes
    assert_json '.targets[0].controller | .source == "manifest" and .workloads[0].name == "manager"'
}

@test "a user with no role can wait for served, through discovery" {
    use_account nobody get:configmaps
    check --for served --timeout=3m
    assert_status 0
    capture kubectl-crdwait "gizmos.$GROUP" --for served --timeout=0
    assert_status 2
    assert_finding forbidden error customresourcedefinitions
}

@test "a missing permission is named with exit 2, and awaited in case the install grants it" {
    local permissions
    mapfile -t permissions < <(admitted_permissions)
    use_account waiter "create:widgets.$GROUP"
    check --for admitted
    assert_status 2
    assert_finding webhook-unchecked error "list on mutatingwebhookconfigurations"

    waiting_for webhook-unchecked "widgets.$GROUP" --for admitted
    grant waiter "${permissions[@]}"
    finish
    assert_status 0
    make_resource Widget first

    check
    assert_status 2
    assert_finding controller-unchecked error "list on clusterroles" --controller
}

@test "with only the permission to create, a dead Fail hook is still found, from the OpenAPI schema" {
    make_crd Gadget "$(with_spec '{type: "object", required: ["size"], properties: {size: {type: "integer", minimum: 7}}}')"
    make_service hook
    make_hook validating checks hook /allow
    use_account waiter "create:gadgets.$GROUP"
    waiting_for webhook-unchecked "gadgets.$GROUP" --for admitted
    eventually finds_dead_hook
}

finds_dead_hook() {
    capture kubectl-crdwait "gadgets.$GROUP" --for admitted --timeout=0
    assert_status 1 && assert_finding webhook-refused error "checks.$GROUP"
}

@test "without the permission to create, hooks are at best inferred, and the user's object is unknown" {
    local permissions
    mapfile -t permissions < <(admitted_permissions)
    make_webhook hook
    make_hook validating checks hook /allow
    use_account waiter "${permissions[@]}"
    check --for admitted -o json
    assert_status 0
    assert_grade checks inferred
    assert_finding dry-run-forbidden warning "create on widgets.$GROUP in namespace $NS"
    assert_json '.result == "incomplete"'

    resource_json Widget mine >mine.json
    capture kubectl-crdwait -f mine.json --for admitted --timeout=0
    assert_status 2
    assert_finding forbidden error "create on widgets.$GROUP"
}

@test "the RBAC in the manual is enough for every stage" {
    make_webhook hook
    make_hook validating checks hook /allow '.failurePolicy = "Ignore"'
    make_account crdwait
    sed -n '/^# rbac.yaml/,/^```/p' "$ROOT/docs/reference/crdwait.md" | sed "\$d; s/example\.com/$GROUP/; s/operator-system/$NS/
        s/name: crdwait-role/name: $ID/" | kubectl_apply -f -
    KUBECONFIG=crdwait.kubeconfig check --controller "$NS/deployment/hook" --timeout=3m --strict -o json
    assert_status 0
    assert_grade checks proved
}

@test "without the permission to patch, a stored object's update is not called fine" {
    local permissions
    mapfile -t permissions < <(admitted_permissions)
    make_resource Widget mine
    use_account waiter "${permissions[@]}" "create:widgets.$GROUP"
    resource_json Widget mine >mine.json
    capture kubectl-crdwait -f mine.json --for admitted --timeout=0
    assert_status 2
    assert_finding forbidden error "patch on widgets.$GROUP"
}
