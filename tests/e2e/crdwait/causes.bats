# Verdicts that real operators make hard: what is proved, what is blamed, and whether the fix works.

load ../helpers/all
load helpers

setup() { begin_test && make_crd Widget; }

edit_crd() { api PUT "crds/widgets.$GROUP" "$(field "crds/widgets.$GROUP" "$1")" >/dev/null; }

paste_fix() { eval "$(jq -r --arg code "$1" 'first(.findings[] | select(.code == $code)).fix' <<<"$output")"; }

# fails_with CODE [ARG...]: one look, as JSON, fails with that error.
fails_with() {
    capture kubectl-crdwait --timeout=0 -o json "${@:2}"
    assert_status 1 && assert_finding "$1" error
}

@test "a stored object of another namespace is the probe, and proves the conversion webhook" {
    make_webhook hook
    edit_crd "$(converted_by hook)"
    make_namespace "$ID-other"
    NS=$ID-other make_resource Widget real '.spec.selector = "a"'
    make_hook validating checks hook /deny
    hook_is_live denied

    check --for admitted --strict --timeout=1m -o json
    assert_status 0
    assert_grade widgets proved
    webhook_got hook '.object.spec.selector == "a" and (.object.metadata.name | startswith("crdwait-"))'
}

@test "a webhook that crashes without an optional field gets an object that has it" {
    edit_crd "$(with_spec '{type: "object", properties: {selector: {type: "string"}}}')"
    make_webhook hook
    make_hook validating checks hook /expect/spec.selector
    hook_is_live "failed calling"

    check --for admitted --strict --timeout=1m -o json
    assert_status 0
    assert_grade checks proved
}

@test "a misspelt field ends the wait at once, and nothing of the stored object is printed" {
    make_crd Gadget "$(with_spec '{type: "object", properties: {size: {type: "integer"}}}')"
    resource_json Gadget g '.spec.size = 424242' | kubectl_apply -f -
    resource_json Gadget g '.spec.szie = 1' >gadget.json

    capture kubectl-crdwait -f gadget.json --timeout=1h
    assert_status 1
    assert_finding object-invalid error spec.szie "did you mean 'size'"
    refute_said 424242 managedFields
}

@test "a webhook that blocks its own pods is named, and the fix lets them start" {
    make_service hook
    start_webhook hook
    stop_webhook hook
    make_hook mutating pods hook /allow "$(on_core pods)
        | .namespaceSelector.matchExpressions = [{key: \"exempt\", operator: \"DoesNotExist\"}]"
    eventually dry_run_says pods "$(pod_template p | jq '.metadata.name = "p"')" "failed calling"
    make_deployment hook
    eventually has_condition deployments/hook ReplicaFailure True

    fails_with controller-unavailable "widgets.$GROUP" --controller deployment/hook
    assert_finding controller-unavailable error "blocks its own pods"
    paste_fix controller-unavailable
    eventually is_available deployments/hook
}

@test "a Service that also selects another program's pods is not ready, though a call gets through" {
    make_service hook
    start_webhook hook
    make_deployment hook 1 ".spec.template.spec.containers[0].ports = [{containerPort: $WEBHOOK_PORT}]"
    make_deployment stranger 1 '.spec.template.spec.containers[0].image = "example.com/stranger"
        | .spec.selector.matchLabels = {app: "hook", of: "stranger"}
        | .spec.template.metadata.labels = .spec.selector.matchLabels'
    make_hook validating checks hook /allow

    eventually fails_with webhook-foreign-pods "widgets.$GROUP"
    check
    assert_finding webhook-foreign-pods error deployment/stranger
}

@test "what a dropped version leaves behind is named, and the fix for managedFields works" {
    local name
    for name in rewritten forgotten; do
        resource_json Widget "$name" '.spec.size = 1' | kubectl_apply --server-side -f -
        resource_json Widget "$name" ".apiVersion = \"$GROUP/v2\"" >"$name.json"
    done
    edit_crd '.spec.versions = [.spec.versions[0] + {name: "v2"}, .spec.versions[0] + {storage: false}]'
    kubectl-crdwait "widgets.v2.$GROUP" --for admitted
    api PATCH "/apis/$GROUP/v2/namespaces/$NS/widgets/rewritten" '{"metadata": {"labels": {"a": "b"}}}' >/dev/null
    api PATCH "crds/widgets.$GROUP/status" '{"status": {"storedVersions": ["v2"]}}' >/dev/null
    edit_crd '.spec.versions |= .[:1]'
    defer edit_crd '.spec.versions += [.spec.versions[0] + {name: "v1", storage: false}]'

    eventually fails_with stored-version-dropped -f forgotten.json
    fails_with stored-version-dropped "widgets.$GROUP" --existing
    fails_with managed-fields-stale -f rewritten.json
    paste_fix managed-fields-stale
    kubectl_apply --server-side -f rewritten.json
}

@test "--existing finds what a tightened schema refuses, and tries an object at its own version" {
    edit_crd '.spec.versions += [.spec.versions[0] + {name: "v2", storage: false}]'
    kubectl-crdwait "widgets.v2.$GROUP" --for admitted
    create "/apis/$GROUP/v2/namespaces/$NS/widgets" "$(resource_json Widget old ".apiVersion = \"$GROUP/v2\" | .spec.size = 5")"
    make_webhook hook
    make_hook mutating defaults hook /default/spec.mode/x '.matchPolicy = "Exact" | .rules[0].apiVersions = ["v1"]'
    hook_is_live '"mode"'
    check --existing
    assert_status 0

    edit_crd "$(with_spec '{type: "object", properties: {size: {type: "integer", maximum: 3}}}')
        | .spec.versions[1].schema = .spec.versions[0].schema"
    eventually fails_with stored-object-refused "widgets.$GROUP" --existing
    check --existing
    assert_finding stored-object-refused error spec.size
}

@test "types that wait for one Service share a line, and success is one line" {
    make_crd Gadget
    make_hook validating checks hook /allow
    hook_is_live "not found"
    waiting_for webhook-service-missing --group "$GROUP" --for admitted
    has_said "2 types wait for service/hook -n $NS"

    make_webhook hook
    finish
    assert_status 0
    # Another case's configuration may have no rules just now, which adds a note.
    output=$(sed '/^note\[webhook-stub\]/,/^  fix: /d' <<<"$output")
    [[ $output =~ ^2\ types\ admitted\ in\ [0-9a-z.]+\;\ 1\ webhook\ proved$ ]] || fail "$output"
}
