load ../helpers/all
load helpers

list_group() { crdorphans list --group "$GROUP" "$@"; }

# assert_row CELL...: a row of the table has these cells, where * is any.
assert_row() {
    local IFS='|' row
    while read -r row; do
        # shellcheck disable=SC2053 # It is a pattern.
        if [[ $row == $* ]]; then return; fi
    done < <(sed -E 's/  +/|/g' <<<"$output")
    fail "no row has the cells $*" "$output"
}

# Other cases run pods with broad roles, any of which could be an operator.
# bats test_tags=helm
@test "list follows an operator from its install to its removal, and never writes" {
    need_kubernetes 1.30
    use_private_cluster
    install_operator --set keep=keep
    make_druid main
    make_crd Gadget '.metadata.labels.tier = "spare"'
    eventually is_available deployments/druid-operator
    list_group
    assert_status 0
    assert_row GROUP CRDS RESOURCES OPERATOR INSTALLER 'LAST WRITE' PROTECTION
    assert_row "$GROUP" 2 1 running "Helm release $NS/op (+1)" '*s' '1 unprotected, 1 kept'
    crdorphans list -l tier=spare --orphaned
    assert_equal "$output" ''

    crdorphans protect --group "$GROUP" --yes
    api_succeeds PATCH deployments/druid-operator '{"spec": {"replicas": 0}}'
    eventually has_no_operator_pod
    list_group -o wide
    assert_row "druids.$GROUP" 1 stopped "Helm release $NS/op" '*' guarded \
        "deployment/druid-operator -n $NS is scaled to 0"
    list_group --orphaned
    assert_equal "$output" ''
    assert_stderr "1 group whose operator is only stopped"

    uninstall_operator
    api_succeeds PATCH "$(druid)/status" '{"status": {"phase": "Ready"}}'
    use_account reader 'get,list:*.*'
    crdorphans list --orphaned --no-headers
    assert_status 0
    assert_row "$GROUP" 2 1 'none found' '*' guarded
    refute_stdout GROUP
    assert_stderr "wrote a status" "retire --group $GROUP --dry-run"
    crdorphans "gadgets.$GROUP" --strict
    assert_status 0
    assert_finding crd-unused note "no operator was found"
    assert_no_writes reader
}

@test "what list may not read is unknown" {
    make_druid_crd
    make_crd Gadget '.spec.versions[0].served = false'
    use_account limited list,get:customresourcedefinitions.apiextensions.k8s.io "list:druids.$GROUP"
    list_group -o wide
    assert_status 2
    assert_row "druids.$GROUP" 0 unknown '*' n/a '*'
    assert_row "gadgets.$GROUP" unknown unknown '*' unknown '*'
    assert_stderr not-listed "No version of this CRD is served"
    refute_said none
    list_group --orphaned -o json
    assert_json '.result == "incomplete" and .groups == []'
}

# bats test_tags=slow
@test "no real operator counts as gone before it is, nor as there because another one runs" {
    need_corpus
    need_kubernetes 1.31
    use_private_cluster --bare
    make_namespace cert-manager
    local name
    for name in cert-manager keda cloudnative-pg kruise; do
        zcat "$CORPUS/installs/$name.yaml.gz" | kubectl apply --server-side -f - >/dev/null
    done
    kubectl delete mutatingwebhookconfigurations,validatingwebhookconfigurations --all >/dev/null
    kubectl wait --for condition=Established crd --all >/dev/null
    crdorphans list -o json
    assert_json '[.groups[].crds[].operator] | length == 40 and unique == ["running"]'

    kubectl scale deployment -n cert-manager --all --replicas=0 >/dev/null
    kubectl delete deployment -n cnpg-system --all >/dev/null
    crdorphans list -o json
    assert_json '.groups | map({(.name): .operator}) | add == {
        "acme.cert-manager.io": "stopped", "cert-manager.io": "stopped",
        "apps.kruise.io": "running", "policy.kruise.io": "running",
        "eventing.keda.sh": "running", "keda.sh": "running", "postgresql.cnpg.io": "none found"}'
}
