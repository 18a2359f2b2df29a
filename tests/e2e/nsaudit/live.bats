#!/usr/bin/env bats
# The audit of a live cluster.

load ../helpers/all
load helpers

# write_as MANAGER NAMESPACE NAME: creates a ConfigMap as that field manager.
write_as() {
    create "namespaces/$2/configmaps?fieldManager=$1" '{"metadata": {"name": "'"$3"'"}, "data": {"a": "b"}}'
}

@test "a fresh cluster has no error and no warning" {
    use_private_cluster
    eventually exists configmaps/kube-root-ca.crt
    capture kubectl-nsaudit -A --strict
    assert_status 0
    assert_stdout "in all namespaces: no errors"
    capture kubectl-nsaudit -n kube-system --strict
    assert_status 0
}

@test "what points at a missing account is found only from a namespace that has the same name" {
    make_broken_binding
    use_account auditor
    capture kubectl-nsaudit -o json
    assert_status 1
    assert_finding wrong-namespace error "$ID-operator" "subjects[0].namespace"
    assert_no_writes auditor

    make_namespace "$NS-other"
    capture kubectl-nsaudit -n "$NS-other"
    assert_status 0
    refute_stdout "$ID-operator"
}

@test "--fix gives no permissions to an account that shares only its name, and prints the patch" {
    make_broken_binding tenant
    capture kubectl-nsaudit --fix --yes -o json
    assert_status 1
    assert_finding wrong-namespace error "Only the name" "to have ClusterRole/view"
    assert_equal "$(bound_namespace)" default

    sh -c "$(jq -r '.findings[] | select(.code == "wrong-namespace") | .fix' <<<"$output")"
    assert_equal "$(bound_namespace)" "$NS"
}

# bats test_tags=smoke
@test "--fix shows the role that it grants, and needs consent" {
    make_broken_binding
    capture kubectl-nsaudit --fix </dev/null
    assert_status 1
    assert_stdout "gives ClusterRole/view to the account $NS/$ID-operator, cluster-wide"
    assert_stderr "pass --yes"
    assert_stdout ": 1 error" "--fix --yes"
    capture kubectl-nsaudit --fix --yes --dry-run -o json
    assert_json '.fixes | length == 1, (.[0].applied | not)'
    assert_equal "$(bound_namespace)" default

    capture kubectl-nsaudit --fix --yes
    assert_status 0
    assert_equal "$(bound_namespace)" "$NS"
}

@test "names in arguments and config are patched, and the text around them is never shown" {
    make_service "$ID-db"
    local url="postgres://app:hunter2@$ID-db.default.svc/app"
    make_deployment app 0 ".spec.template.spec.containers[0].args = [\"--db=$url\"]"
    create configmaps '{"metadata": {"name": "app"}}' \
        ".data = {\"app.conf\": \"one $url\ntwo $url\"}"
    create secrets '{"metadata": {"name": "app"}}' ".stringData.url = \"$url\"
        | .metadata.annotations[\"kubectl.kubernetes.io/last-applied-configuration\"] = \"$url\""
    capture kubectl-nsaudit --fix --yes --notes -v 9
    assert_status 0
    assert_stdout "This replaces its pods." "may need a restart"
    refute_said hunter2
    url=${url/default/$NS}
    assert_equal "$(field deployments/app '.spec.template.spec.containers[0].args[0]')" "--db=$url"
    assert_equal "$(field configmaps/app '.data["app.conf"]')" "one $url"$'\n'"two $url"
}

@test "a webhook and an APIService that miss their Service are fixed, though that API is down" {
    use_private_cluster --bare
    make_service hook
    make_hook validating checks hook /allow '.clientConfig.service.namespace = "kube-system"'
    make_hook mutating lost nowhere /allow
    create /apis/apiregistration.k8s.io/v1/apiservices '{"metadata": {"name": "v1.'"$GROUP"'"},
        "spec": {"group": "'"$GROUP"'", "version": "v1", "groupPriorityMinimum": 1,
                 "versionPriority": 1, "service": {"name": "hook", "namespace": "default"}}}'
    eventually has_condition "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP" Available False

    capture kubectl-nsaudit -A --fix --yes -o json
    assert_status 1
    assert_json '[.fixes[] | select(.applied) | .object.kind] | sort
        == ["APIService", "ValidatingWebhookConfiguration"]'
    assert_finding missing-service error nowhere "does not exist" \
        "kubectl edit mutatingwebhookconfiguration/"
}

@test "a write into another namespace and the same name in kube-system are warnings" {
    make_deployment "$ID-ctl" 0
    write_as "$ID-ctl" kube-system "$ID-nodes"
    write_as "$ID-ctl" "$NS" "$ID-own"
    write_as someone kube-system "$ID-config"
    write_as someone "$NS" "$ID-config"
    capture kubectl-nsaudit
    assert_status 0
    assert_finding writes-elsewhere warning "configmap/$ID-nodes -n kube-system" "Deployment $ID-ctl" \
        "may also read" "--source"
    assert_finding config-namesake warning "configmap/$ID-config -n $NS"
    refute_stdout "$ID-own" kube-root-ca.crt
}

# bats test_tags=smoke
@test "what may not be listed is named, and is not called missing" {
    make_service "$ID-db"
    create configmaps '{"metadata": {"name": "app"}, "data": {"db": "'"$ID"'-db.default.svc"}}'
    use_account tenant "*:*.*@$NS"
    capture kubectl-nsaudit -o json
    assert_status 2
    assert_json '.result == "incomplete", (.findings | all(.code == "not-checked")),
        any(.findings[]; .object == {name: "services", namespace: "default"})'
    assert_finding not-checked error customresourcedefinitions

    capture kubectl-nsaudit --allow not-checked
    assert_status 0
    assert_stdout "Checked only in part"

    make_namespace "$NS-other"
    capture kubectl-nsaudit -n "$NS-other" --allow not-checked
    assert_status 2
    assert_stderr "cannot list anything to audit"
}

@test "a custom type that may not be listed is exit 2 only if a reference looks for it" {
    make_crd Gizmo
    use_proxy '403 match=GET.*/gizmos times=always'
    capture kubectl-nsaudit
    assert_status 0
    assert_finding not-checked warning "gizmos.$GROUP"

    create "namespaces/$NS/persistentvolumeclaims" '{"metadata": {"name": "data"}, "spec": {
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}},
        "dataSourceRef": {"apiGroup": "'"$GROUP"'", "kind": "Gizmo", "name": "seed"}}}'
    capture kubectl-nsaudit
    assert_status 2
    assert_finding not-checked error "gizmos.$GROUP" "--allow not-checked:"
    capture kubectl-nsaudit "$(advised_allow)"
    assert_status 0
}

@test "discovery says that a kind is namespaced, whatever the kind is called" {
    make_crd ClusterTemplate
    make_crd Database
    eventually create "$(resource_path ClusterTemplate)" "$(resource_json ClusterTemplate "$ID")"
    eventually create "$(resource_path Database)" "$(resource_json Database orders \
        ".spec.templateRef = {kind: \"ClusterTemplate\", name: \"$ID\", namespace: \"default\"}")"
    capture kubectl-nsaudit
    assert_status 1
    assert_finding wrong-namespace error "ClusterTemplate $ID in default" "that is in $NS"
}

@test "a namespace that does not exist is exit 2" {
    capture kubectl-nsaudit -n kube-sytsem
    assert_status 2
    assert_stderr "there is no namespace 'kube-sytsem'" "did you mean 'kube-system'"
}

@test "the roles of a live account show a lost leader election, and which CRDs its operator serves" {
    local subjects='subjects: [{kind: "ServiceAccount", name: "op", namespace: "'"$NS"'"}]'
    create serviceaccounts '{"metadata": {"name": "op"}}'
    make_service op-webhook
    make_deployment op 0 '.spec.template.spec |= (.serviceAccountName = "op"
        | .containers[0].args = ["--leader-election-namespace=kube-system"])'
    create roles '{}' '{metadata: {name: "op"},
        rules: [{apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["update"]}]}'
    create rolebindings '{}' '{metadata: {name: "op"}, roleRef: {kind: "Role", name: "op"}, '"$subjects}"
    create clusterroles '{}' '{metadata: {name: "'"$ID"'"},
        rules: [{apiGroups: ["'"$GROUP"'"], resources: ["pools"], verbs: ["*"]}]}'
    create clusterrolebindings '{}' '{metadata: {name: "'"$ID"'"},
        roleRef: {kind: "ClusterRole", name: "'"$ID"'"}, '"$subjects}"
    make_chart chart
    kubectl create -f chart/crds/pools.yaml
    capture kubectl-nsaudit
    assert_finding permission-elsewhere error "may use leases only in $NS"
    assert_finding missing-service error "crd/pools.$GROUP" "service/op-webhook"

    use_proxy '403 match=GET.*/clusterroles\? times=always'
    capture kubectl-nsaudit --strict
    refute_finding permission-elsewhere
    refute_finding not-checked "" clusterroles
}
