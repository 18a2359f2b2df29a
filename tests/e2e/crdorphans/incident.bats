# bats file_tags=helm
# The Druid incident with real Helm: without the plugin, and stopped at each of its three moments.

load ../helpers/all
load helpers

setup() {
    begin_test
    install_operator
    make_database
}

@test "without the plugin, the operator's return destroys the volume" {
    uninstall_operator
    delete_druids
    is_available statefulsets/main
    operator_returns
    eventually is_gone "persistentvolumes/$ID-data-main-0"
}

# bats test_tags=smoke
@test "impact stops the uninstall, and after protect it is harmless" {
    crdorphans impact --release op
    assert_status 1
    assert_finding resource-lost error "crd/druids.$GROUP" "1 Druid"
    assert_finding volume-at-risk warning "100Gi" "data-main-0"

    crdorphans protect --release op --yes
    assert_status 0
    assert_finding keep-is-temporary note "helm.sh/resource-policy: keep"
    crdorphans impact --release op
    assert_status 0

    uninstall_operator
    operator_returns
    database_is_intact
}

@test "after handover, uninstall here and install there both succeed" {
    make_namespace "$ID-new"
    make_namespace "$ID-shared"
    install_operator --set "keptIn=$ID-shared"
    crdorphans handover --release op --to "$ID-new/op" --yes
    assert_status 0
    assert_stdout "helm uninstall op -n $NS"

    uninstall_operator
    NS=$ID-new install_operator --set "keptIn=$ID-shared"
    operator_returns
    database_is_intact
}

# bats test_tags=smoke
@test "scan sees the terminating CRD, and rescue undoes the uninstall" {
    uninstall_operator
    delete_druids
    crdorphans "druids.$GROUP"
    assert_status 1
    assert_finding crd-terminating error "Do not start the operator" "1 StatefulSet" "100Gi" \
        "Helm release $NS/op" "kubectl crdorphans rescue druids.$GROUP"
    assert_last_line "100Gi at risk" "Keep the operator stopped" "Run: kubectl crdorphans rescue druids.$GROUP"
    assert_finding finalizer-unattended warning "$FINALIZER" "First rescue"

    RESCUE_TIMEOUT=10s rescue "druids.$GROUP"
    assert_status 0
    assert_finding volume-retained note "was Delete"
    assert_equal "$(stat -c %a crdorphans-rescue-*.json)" 600

    make_namespace "$ID-new"
    crdorphans handover --release op --to "$ID-new/op" --yes
    assert_status 0
    NS=$ID-new install_operator
    operator_returns
    database_is_intact
    holds "$(druid)" ".status.phase == \"Ready\" and .metadata.finalizers == [\"$FINALIZER\"]"
}

@test "rescue refuses while the operator runs, and the command that it prints stops it" {
    eventually is_available deployments/druid-operator
    delete_druid_crd
    use_account rescuer
    crdorphans scan "druids.$GROUP"
    assert_finding operator-running error "stop the operator now" "kubectl scale deployment/druid-operator"
    rescue "druids.$GROUP" -o json
    assert_status 1
    assert_finding operator-running error "kubectl scale deployment/druid-operator -n $NS --replicas=0"
    assert_no_writes rescuer

    eval "$(jq -r '.findings[] | select(.code == "operator-running") | .fix' <<<"$output")"
    eventually has_no_operator_pod
    rescue "druids.$GROUP" --dry-run
    assert_status 0
    refute_finding operator-unknown
    assert_stdout "create again crd/druids.$GROUP"
    refute compgen -G 'crdorphans-rescue-*'
}
