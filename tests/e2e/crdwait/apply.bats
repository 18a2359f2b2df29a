# --apply. The order itself is tested in tests/unit/crdwait/judge/apply/.

load ../helpers/all
load helpers
load bundles

assert_two_operators_installed() {
    assert_status 0
    assert_marked "$(resource_path Certificate tls)" issued
    assert_marked "$(resource_path Widget w)" defaulted
    assert_marked configmaps/settings checked
    eventually holds "pods?labelSelector=app=app" '.items[0].metadata.labels.injected == "yes"'
}

# pasted_command LABEL: runs the command that the last output gave after "LABEL...: ".
pasted_command() { capture bash -c "$(sed -n "s/^ *$1[^:]*: \(kubectl .*\)/\1/p" <<<"$output" | head -1)"; }

# bats test_tags=smoke
@test "--apply installs two shuffled operators with one command, and a second run changes nothing" {
    two_operators | shuffled 1 >bundle.json
    play_operators
    apply_bundle
    assert_two_operators_installed
    assert_stdout "deployment.apps/manager serverside-applied" "configmap/settings serverside-applied"
    refute_stdout "not tried"

    local before
    before=$(versions)
    apply_bundle -o json
    assert_status 0
    assert_json '[.apply.objects[].result] | unique == ["applied"]'
    assert_equal "$(versions)" "$before"
    jq '.data.more = "1" | select(.kind == "ConfigMap")' bundle.json | kubectl_apply --server-side -f -
    holds configmaps/settings '[.metadata.managedFields[].manager] == ["kubectl"]'
}

@test "--apply finishes a run that was killed, in another order of the same file" {
    two_operators | shuffled 2 >bundle.json
    play_operators
    kill_after_write 16 kubectl-crdwait -f bundle.json --apply --timeout=3m
    assert_status 137
    two_operators | shuffled 3 >bundle.json
    apply_bundle
    assert_two_operators_installed
}

@test "--apply --dry-run prints the waves, skips Helm's hooks and stores nothing" {
    { two_operators && object_json v1 Secret hook '.metadata.annotations["helm.sh/hook"] = "pre-install"'; } >bundle.json
    use_account planner '*:*.*'
    apply_bundle --dry-run
    assert_status 0
    assert_stdout "Wave 1" "deployment.apps/manager -n $NS" "Nothing was applied"
    assert_finding helm-hook-skipped note secret/hook
    refute_stdout "secret/hook -n $NS (" serverside-applied
    assert_no_writes planner
}

@test "--apply holds a resource and a workload for Ignore webhooks that fail behind a ready pod, and nothing else" {
    make_crd Widget
    make_webhook hook
    make_hook mutating defaults hook /default/metadata.labels.defaulted/yes '.failurePolicy = "Ignore"'
    make_hook mutating injects hook /default/metadata.labels.injected/yes "$(on_core pods) | .failurePolicy = \"Ignore\""
    hook_was_called hook
    stop_webhook hook
    { resource_json Widget w && deployment_json app && object_json v1 ConfigMap free; } >bundle.json
    spawn kubectl-crdwait -f bundle.json --apply --timeout=3m
    eventually has_said "[webhook-"
    eventually exists configmaps/free
    is_gone "$(resource_path Widget w)"
    consistently 1 is_gone deployments/app
    start_webhook hook
    finish
    assert_status 0
    refute_said app-crdwait
    eventually holds pods '.items[0].metadata.labels.injected == "yes"'
    assert_marked "$(resource_path Widget w)" defaulted
}

@test "--apply waits for a stub's rules, and for the CRD that an operator creates" {
    local rules
    rules=$(marking_hook defaulted manager | jq -c 'tojson')
    {
        crd_json Widget
        operator_json manager '"widgets"' ".spec.template.metadata.annotations[\"stand-in.test/registers\"] = $rules"
        marking_hook defaulted manager | jq 'del(.webhooks)'
        resource_json Widget w && resource_json Gadget g
    } | shuffled 1 >bundle.json
    spawn kubectl-crdwait -f bundle.json --apply --timeout=3m
    local apply=$SPAWNED
    eventually has_said "[controller-unavailable]"
    play_operators
    eventually has_said "[crd-missing]" "$apply"
    make_crd Gadget
    finish "$apply"
    assert_status 0
    assert_marked "$(resource_path Widget w)" defaulted
    assert_marked "$(resource_path Gadget g)" defaulted
}

@test "the --allow for a stub that stays empty finishes both the apply and the wait" {
    {
        crd_json Widget && resource_json Widget w
        marking_hook empty manager | jq 'del(.webhooks)'
    } >bundle.json
    defer api DELETE "mutatingwebhookconfigurations/$ID-empty"
    time_out_at "[webhook-missing]" apply_bundle
    assert_status 1
    assert_stdout "--allow webhook-missing:$ID-empty "
    apply_bundle "$(advised_allow)"
    assert_status 0
    exists "$(resource_path Widget w)"
}

@test "--apply repairs an operator that its own dead Ignore webhook guards" {
    local own='.rules[0] += {apiGroups: ["apps"], resources: ["deployments"]}'
    {
        operator_json manager '"widgets"'
        marking_hook seen manager "$(on_core pods) | $own | .failurePolicy = \"Ignore\""
    } | shuffled 1 >bundle.json
    jq 'select(.webhooks)' bundle.json | kubectl_apply --server-side -f -
    play_operators
    apply_bundle
    assert_status 0
    assert_finding own-webhook-skipped note deployment/manager
}

@test "--apply names a registered webhook that blocks its own operator, and keeps what an operator filled in" {
    local own='.rules[0] += {apiGroups: ["apps"], resources: ["deployments"]}'
    {
        operator_json manager '"widgets"'
        marking_hook seen manager "$(on_core pods) | $own" | jq '.metadata.annotations.template = ""'
    } | shuffled 1 >bundle.json
    jq 'select(.webhooks or .kind == "Service")' bundle.json | kubectl_apply --server-side -f -
    eventually dry_run_says deployments "$(deployment_json probe)" "failed calling webhook"
    time_out_at "[dependency-cycle]" apply_bundle
    assert_status 1
    assert_finding dependency-cycle error deployment/manager "seen.$GROUP"
    pasted_command "to accept"
    assert_status 0
    play_operators
    apply_bundle
    assert_status 0

    api PATCH "mutatingwebhookconfigurations/$ID-seen" '{"metadata": {"annotations": {"template": "[]"}}}' >/dev/null
    apply_bundle
    assert_status 0
    assert_finding placeholder-kept note "'template'"
    holds "mutatingwebhookconfigurations/$ID-seen" '.metadata.annotations.template == "[]"'
}

@test "--apply names a conflict and a denial, stores the rest, and the suggested command takes the field" {
    make_crd Widget
    make_webhook hook
    make_hook validating checks hook /forbid/spec.bad
    hook_was_called hook
    object_json v1 ConfigMap settings '.data.size = "1"' | kubectl_apply --server-side --field-manager other -f -
    {
        object_json v1 ConfigMap settings '.data.size = "2"'
        resource_json Widget good && resource_json Widget bad '.spec.bad = true'
    } >bundle.json
    apply_bundle --field-manager ours
    assert_status 1
    assert_finding apply-conflict error "'other'" .data.size
    assert_finding object-denied error "spec.bad is not allowed"
    assert_stdout "applied 1 of 3 objects"
    exists "$(resource_path Widget good)"

    route_webhook hook /forbid/spec.bad allow
    pasted_command "to accept"
    assert_status 0
    holds configmaps/settings '.data.size == "2" and [.metadata.managedFields[].manager] == ["ours"]'
}

@test "--apply stores nothing over a terminating CRD, a cycle or a schema that hides a stored field" {
    make_crd Widget
    make_crd Gadget
    make_resource Widget main '.spec = {size: 1, backup: "daily"}'
    make_resource Gadget main '.metadata.finalizers = ["example.com/hold"]'
    api DELETE "crds/gadgets.$GROUP" >/dev/null
    use_account applier '*:*.*'

    operator_json manager '"gadgets"' | jq 'if .rules then .rules[0].resources = ["gadgets"] else . end' >bundle.json
    apply_bundle
    assert_status 1
    assert_finding crd-terminating error "gadgets.$GROUP" deployment/manager
    assert_stdout "Nothing was applied"
    api PATCH "$(resource_path Gadget main)" '{"metadata": {"finalizers": null}}' >/dev/null
    eventually is_gone "crds/gadgets.$GROUP"

    two_operators | jq "select(.metadata.name != \"widgets.$GROUP\") |
        if .kind == \"Deployment\" then $(mounting tls) else . end" >bundle.json
    apply_bundle
    assert_status 1
    assert_finding dependency-cycle error "deployment/issuer -n $NS needs the Secret 'tls' of certificate.$GROUP/tls"

    crd_json Widget "$(with_spec '{type: "object", properties: {size: {type: "integer"}}}')" >bundle.json
    apply_bundle --apply=crds --force-conflicts
    assert_status 1
    assert_finding crd-hides-fields error "spec.backup is set in 1 object: $NS/main"
    assert_no_writes applier
    pasted_command "to accept"
    assert_status 0
    holds "$(resource_path Widget main)" '.spec == {size: 1}'
}

chart() {
    mkdir -p "$1"/{crds,templates}
    printf 'apiVersion: v2\nname: op\nversion: 1.0.0\n' >"$1/Chart.yaml"
}

# bats test_tags=helm
@test "the fix for an old CRD under crds/ leaves helm upgrade working, and --release reads the record" {
    chart old && chart new
    crd_json Widget >old/crds/widget.yaml
    crd_json Widget '.spec.names.shortNames = ["s'"$ID"'"]' >new/crds/widget.yaml
    crd_json Gadget >new/templates/gadget.yaml
    object_json v1 ServiceAccount added >new/templates/account.yaml
    helm install op ./old
    capture kubectl-crdwait --release op
    assert_status 0
    helm template op ./new --include-crds >render.yaml

    capture kubectl-crdwait -f render.yaml --for served --timeout=0
    assert_finding crd-missing error "helm upgrade"
    assert_finding crd-differs error "kubectl crdwait -f render.yaml --apply=crds --force-conflicts"
    pasted_command fix
    assert_status 0
    assert_finding left-to-helm warning "gadgets.$GROUP"
    helm upgrade op ./new
    capture kubectl-crdwait --release op -o json
    assert_status 0
    assert_json "[.targets[].name] | contains([\"gadgets.$GROUP\", \"widgets.$GROUP\"])"
}

@test "-k is checked and applied, and the fix for its missing CRD applies nothing else" {
    mkdir overlay
    crd_json Widget >overlay/crd.json
    object_json v1 ConfigMap settings >overlay/settings.json
    echo '{"resources": ["crd.json", "settings.json"]}' >overlay/kustomization.yaml
    capture kubectl-crdwait -k overlay --timeout=0
    assert_finding crd-missing error "kubectl crdwait -k overlay --apply=crds"
    pasted_command fix
    assert_status 0
    has_condition "crds/widgets.$GROUP" Established
    is_gone configmaps/settings
    capture kubectl-crdwait -k overlay --apply
    assert_status 0
    exists configmaps/settings
}
