# How the server calls webhooks in a dry run, and what its replies mean. The variations that only
# a judge decides are in tests/unit/crdwait/judge.

load ../helpers/all
load helpers

setup() { begin_test && make_crd Widget; }

# Without /metrics, a hook that no reply proves can only be inferred.
use_account_without_metrics() {
    local permissions
    mapfile -t permissions < <(admitted_permissions)
    use_account waiter "${permissions[@]}" "create,patch,list:widgets.$GROUP"
}

@test "a required webhook is awaited until its stub configuration has rules" {
    make_webhook hook
    make_hook mutating defaults hook /default/spec.size/3 'del(.rules)'
    check --strict
    assert_status 1
    assert_finding webhook-stub error "$ID-defaults" "--require-webhook=$ID-defaults"

    waiting_for webhook-missing "widgets.$GROUP" "--require-webhook=$ID-defaults"
    patch_hook mutating defaults rules "$(hook_json mutating x hook / | jq -c '.webhooks[0].rules')"
    passes
    assert_equal "$(jq .spec.size stored.json)" 3
}

@test "the probe goes to the version, namespace and labels that a hook selects" {
    api PUT "crds/widgets.$GROUP" "$(field "crds/widgets.$GROUP" \
        '.spec.versions += [.spec.versions[0] + {name: "v2", storage: false}]')" >/dev/null
    make_webhook hook
    make_namespace "$ID-guarded" ".metadata.labels.guard = \"$ID\""
    make_hook validating checks hook /allow '.matchPolicy = "Exact" | .rules[0].apiVersions = ["v2"]
        | .namespaceSelector.matchLabels.guard = "'"$ID"'"
        | .objectSelector = {matchLabels: {tier: "db"}, matchExpressions: [{key: "owner", operator: "Exists"}]}'
    stop_webhook hook
    waiting_for webhook-refused "widgets.$GROUP" -o json
    start_webhook hook
    finish
    assert_status 0
    assert_grade checks proved
    webhook_got hook ".object.apiVersion == \"$GROUP/v2\" and .object.metadata.namespace == \"$ID-guarded\""
}

@test "a hook whose matchConditions skip the probe is graded by its endpoints" {
    need_kubernetes 1.28
    make_service hook
    make_hook validating checks hook /allow \
        '.matchConditions = [{name: "only", expression: "object.metadata.name == \"special\""}]'
    waiting_for webhook-no-endpoints "widgets.$GROUP" -o json
    start_webhook hook
    make_deployment hook
    passes '.metadata.name = "special"'
    assert_grade checks inferred
    assert_finding webhook-inferred warning matchConditions
}

@test "a hook for UPDATE alone is checked too" {
    make_service hook
    make_hook validating checks hook /allow '.rules[0].operations = ["UPDATE"]'
    waiting_for webhook-no-endpoints "widgets.$GROUP" -v 1
    make_resource Widget stored
    make_deployment hook
    eventually has_said "[webhook-refused]"
    start_webhook hook
    passes
    assert_stdout "proved: validating webhook 'checks.$GROUP'"
    api PATCH "$(resource_path Widget stored)" '{"spec": {"size": 1}}' >/dev/null
}

@test "denying a synthetic object proves a hook; denying the user's ends the wait" {
    make_webhook hook
    make_hook validating checks hook /check
    route_webhook hook /check deny 404 'failed calling webhook "x": connection refused'
    hook_is_live "denied the request"
    check -o json
    assert_status 0
    assert_grade checks proved

    route_webhook hook /check require spec.size
    resource_json Widget mine >mine.json
    capture kubectl-crdwait -f mine.json --timeout=1h
    assert_status 1
    assert_finding object-denied error "widget.$GROUP/mine -n $NS" mine.json:1 spec.size

    resource_json Widget mine '.spec.size = 1' >mine.json
    capture kubectl-crdwait -f mine.json
    assert_status 0
    assert_equal "$(field "$(resource_path Widget)" '.items | length')" 0
    refute webhook_got hook '.dryRun != true'
    create_works ".spec.size = 1"
}

@test "an admission policy ends the wait for the user's object, and leaves hooks inferred" {
    need_kubernetes 1.30
    local api=/apis/admissionregistration.k8s.io/v1
    make_webhook hook
    make_hook validating checks hook /allow
    create "$api/validatingadmissionpolicies" '{"metadata": {"name": "'"$ID"'"}, "spec": {
        "matchConstraints": {"resourceRules": '"$(hook_json validating x hook / | jq '.webhooks[0].rules')"'},
        "validations": [{"expression": "object.metadata.name == \"good\"", "message": "bad name"}]}}'
    create "$api/validatingadmissionpolicybindings" \
        '{"metadata": {"name": "'"$ID"'"}, "spec": {"policyName": "'"$ID"'", "validationActions": ["Deny"]}}'
    hook_is_live "bad name"
    check -o json
    assert_status 0
    assert_grade checks inferred
    assert_finding webhook-inferred warning "admission policy"
    create_works '.metadata.name = "good"'

    resource_json Widget mine >mine.json
    capture kubectl-crdwait -f mine.json --timeout=1h
    assert_status 1
    assert_finding object-denied error "admission policy '$ID' refuses it: bad name"
}

@test "a quota with no room is named" {
    local counted=count/widgets.$GROUP
    create resourcequotas '{"metadata": {"name": "none"}, "spec": {"hard": {"'"$counted"'": "0"}}}'
    # The quota controller would take up to a minute to learn of the type.
    api PATCH resourcequotas/none/status '{"status": {"hard": {"'"$counted"'": "0"}, "used": {"'"$counted"'": "0"}}}' >/dev/null
    hook_is_live quota
    waiting_for quota-exceeded "widgets.$GROUP"
    has_said "The quota 'none' in namespace $NS has no room"
    api DELETE resourcequotas/none >/dev/null
    passes
}

@test "a namespace that is absent or terminating is named, unless the file creates it" {
    resource_json Widget mine ".metadata.namespace = \"$ID-new\"" >mine.json
    capture kubectl-crdwait -f mine.json --timeout=0
    assert_status 1
    assert_finding namespace-missing error "$ID-new"

    echo '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "'"$ID-new"'"}}' | cat - mine.json >app.json
    capture kubectl-crdwait -f app.json
    assert_status 0
    kubectl_apply -f app.json

    NS=$ID-new make_pod holder '.metadata.finalizers = ["example.com/hold"]'
    api DELETE "namespaces/$ID-new" >/dev/null
    waiting_for namespace-terminating "widgets.$GROUP" -n "$ID-new"
}

@test "--expect-denied waits for the refusal, which proves an Ignore hook" {
    use_account_without_metrics
    make_webhook hook
    resource_json Widget bad '.spec.bad = true' >bad.json
    waiting_for object-not-denied --expect-denied bad.json --for admitted -o json
    make_hook validating checks hook /forbid/spec.bad '.failurePolicy = "Ignore"'
    finish
    assert_status 0
    assert_grade checks proved
    make_resource Widget good
    assert_no_writes waiter
}

@test "an Ignore hook at a url is unchecked, until --allow accepts that" {
    use_account_without_metrics
    make_hook validating checks none /allow \
        ".failurePolicy = \"Ignore\" | .clientConfig = {url: \"$(unanswered_url)\"}"
    check --for admitted --timeout=1h -o json
    assert_status 2
    assert_grade checks unchecked
    assert_json '.result == "incomplete"'
    check --for admitted "$(advised_allow)"
    assert_status 0
    assert_finding webhook-unchecked note "--allow webhook-unchecked:widgets.$GROUP "

    # The findings of two types fold into one, whose flag must accept both.
    make_crd Gadget
    patch_hook validating checks rules/0/resources '["widgets", "gadgets"]'
    eventually exists "/apis/$GROUP/v1/gadgets"
    check "gadgets.$GROUP" --for admitted --timeout=1h --allow "webhook-unchecked:other.$GROUP"
    assert_status 2
    check "gadgets.$GROUP" --for admitted "$(advised_allow)"
    assert_status 0
}

@test "a synthetic object is repaired past CEL rules" {
    make_crd Gadget "$(with_spec '{type: "object", required: ["mode"],
        properties: {mode: {type: "string", enum: ["A", "B"]}, url: {type: "string", pattern: "^https://[a-z]{4,}$"},
                     ports: {type: "array", maxItems: 4, items: {type: "integer"}}},
        "x-kubernetes-validations": [{rule: "has(self.url) && self.mode == \"B\"", message: "not that way"},
                                     {rule: "has(self.ports) && size(self.ports) > 0"}]}')"
    make_webhook hook
    make_hook validating checks hook /allow
    hook_was_called hook
    capture kubectl-crdwait "gadgets.$GROUP" -o json
    assert_status 0
    assert_grade checks proved
}

@test "--stable makes its passes on new connections" {
    use_account waiter
    check --stable 3 --timeout=3m
    assert_status 0
    assert_equal "$(count_requests waiter '.verb == "patch"')" 3
}

# bats test_tags=slow
@test "--stable says how many passes were made before the timeout" {
    time_out_at "of the 100000 passes" check --stable 100000
    assert_status 1
    assert_finding not-stable error "of the 100000 passes"
}

@test "--existing lists what a hook would change or refuse, and changes nothing" {
    make_resource Widget early
    make_resource Widget bad '.spec = {size: 1, bad: true}'
    make_resource Widget fine '.spec.size = 1'
    make_webhook hook
    make_hook mutating defaults hook /default/spec.size/3
    make_hook validating checks hook /forbid/spec.bad
    eventually dry_run_says "$(resource_path Widget)" "$(resource_json Widget w '.spec.bad = 1')" denied
    hook_is_live '"size":3'
    use_account waiter
    check --existing -o json
    assert_status 1
    assert_json '[.findings[] | select(.severity == "error") | [.code, .object.name, .field]] | sort
        == [["stored-object-refused", "bad", null], ["stored-object-unmutated", "early", "spec.size"]]'
    assert_no_writes waiter

    eval "$(jq -r '.findings[] | select(.code == "stored-object-unmutated") | .fix' <<<"$output")"
    api DELETE "$(resource_path Widget bad)" >/dev/null
    check --existing
    assert_status 0
    assert_stdout "tried 2 stored objects, 0 with a finding"
}

@test "--existing covers hooks for CREATE alone, and runs while the controller is down" {
    make_resource Widget early
    make_resource Widget bad '.spec = {size: 1, bad: true}'
    make_webhook hook
    make_hook mutating defaults hook /default/spec.size/3 '.rules[0].operations = ["CREATE"]'
    make_hook validating checks hook /forbid/spec.bad '.rules[0].operations = ["CREATE"]'
    eventually dry_run_says "$(resource_path Widget)" "$(resource_json Widget w '.spec.bad = 1')" denied
    hook_is_live '"size":3'
    make_deployment manager 0
    check --existing --controller deployment/manager
    assert_status 1
    assert_finding controller-unavailable error
    assert_finding stored-object-unmutated error /early spec.size
    assert_finding stored-object-refused error /bad
}

@test "a stored object is tried without the fields that the apply would remove" {
    local how
    make_webhook hook
    for how in client server; do
        resource_json Widget "$how" '.spec = {size: 1, old: true}' >"$how.json"
    done
    kubectl_apply -f client.json
    kubectl_apply -f server.json --server-side
    make_hook validating checks hook /require/spec.size/forbid/spec.old
    hook_is_live denied
    for how in client server; do
        resource_json Widget "$how" >emptied.json
        capture kubectl-crdwait -f emptied.json
        assert_status 1
        assert_finding object-denied error spec.size
        resource_json Widget "$how" '.spec.size = 2' >"$how.json"
        capture kubectl-crdwait -f "$how.json"
        assert_status 0
    done
    kubectl_apply -f client.json
    kubectl_apply -f server.json --server-side
}

@test "a resourceVersion that would fail the apply fails the check" {
    resource_json Widget w >plain.json
    kubectl_apply -f plain.json -o json >saved.json
    kubectl-crdwait -f saved.json
    kubectl_apply -f saved.json

    capture kubectl-crdwait -f saved.json --timeout=0
    assert_status 1
    assert_finding dry-run-failed error saved.json:1 "Remove metadata.resourceVersion"
    refute kubectl_apply -f saved.json

    capture kubectl-crdwait -f plain.json --timeout=0
    assert_status 1
    assert_finding object-invalid error set-last-applied
    refute kubectl_apply -f plain.json
    kubectl apply set-last-applied -f plain.json
    kubectl-crdwait -f plain.json
    kubectl_apply -f plain.json

    kubectl delete -f plain.json
    kubectl-crdwait -f saved.json
    kubectl_apply -f saved.json
}

@test "an object is awaited until a terminating object of the same name has gone" {
    make_resource Widget w '.metadata.finalizers = ["example.com/hold"]'
    api DELETE "$(resource_path Widget w)" >/dev/null
    resource_json Widget w >widget.json
    waiting_for object-terminating -f widget.json
    api PATCH "$(resource_path Widget w)" '{"metadata": {"finalizers": null}}' >/dev/null
    passes '.metadata.name = "w"'
}

# bats test_tags=slow
@test "a quota that has yet to count the type is not called full" {
    use_private_cluster --bare
    make_crd Widget
    local hard='{"hard": {"count/widgets.'"$GROUP"'": "9"}}'
    create resourcequotas '{"metadata": {"name": "new"}, "spec": '"$hard"'}'
    api PATCH resourcequotas/new/status '{"status": '"$hard"'}' >/dev/null
    hook_is_live quota
    check
    assert_status 1
    assert_finding quota-exceeded error "has not counted this type yet"
}

@test "a key with no value is left out of the user's object, as kubectl apply leaves it out" {
    make_crd Gadget "$(with_spec '{type: "object", properties: {size: {type: "integer"}}}')"
    resource_json Gadget g '.spec = {size: null, unknown: null}' >gadget.json
    capture kubectl-crdwait -f gadget.json
    assert_status 0
    need_kubernetes 1.34 # for its kubectl; that of 1.30 sends the key
    kubectl apply -f gadget.json
}
