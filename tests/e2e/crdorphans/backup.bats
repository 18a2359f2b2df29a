# What backup writes, and when it writes nothing. restore.bats reads the files.

load ../helpers/all
load helpers
load backups

@test "backup only reads, saves no Secret's data, and says what a restore would lack" {
    make_druid_crd
    make_database
    eventually is_bound data-main-0
    create secrets '{"metadata": {"name": "password"}, "stringData": {"password": "hunter2"}}' \
        "$(owned_by "$(druid)") | .metadata.annotations[\"kubectl.kubernetes.io/last-applied-configuration\"] = tojson"
    use_account reader 'get,list:*.*'
    back_up -o json
    assert_json '.saved == {crds: 1, resources: 1, claims: 1} and .backup == "backup.json"'
    assert_finding secret-not-saved note password
    assert_finding volume-not-retained warning "$ID-data-main-0" 100Gi "$NS/data-main-0"
    assert_no_writes reader
    assert_equal "$(stat -c %a backup.json)" 600
    refute grep -e hunter2 -e "$(printf hunter2 | base64)" backup.json
    jq -e '[.items[].kind] == ["CustomResourceDefinition", "Druid"] and .items[1].status.phase == "Ready"
        and ([.crdorphansRescue.dependents[].kind] | sort) == ["Secret", "StatefulSet"]' backup.json

    KUBECONFIG=admin.kubeconfig paste_fix volume-not-retained
    is_retained data-main-0
    cp backup.json first.json
    crdorphans backup "druids.$GROUP" --file backup.json
    assert_status 2
    cmp backup.json first.json
    crdorphans backup --group "$GROUP" --strict
    assert_status 0
    compgen -G 'crdorphans-backup-*.json'

    rescue --resume backup.json
    assert_status 2
    assert_said "kubectl crdorphans restore backup.json"
}

@test "a read that fails or is interrupted leaves no file" {
    make_druid_crd
    make_druid main
    mkdir out
    use_proxy "403 match=GET./apis/$GROUP/v1/druids times=always"
    crdorphans backup "druids.$GROUP" --file out/backup.json --allow not-listed
    assert_status 2
    assert_last_line "No backup was written" "druids.$GROUP"

    clear_faults
    add_fault '403 match=GET./api/v1/persistentvolumeclaims times=always'
    crdorphans backup "druids.$GROUP" --file out/backup.json
    assert_status 2
    assert_finding not-listed error persistentvolumeclaims

    clear_faults
    add_fault 'silence match=GET./api/v1/persistentvolumes times=always'
    spawn kubectl-crdorphans backup "druids.$GROUP" --file out/backup.json
    eventually assert_fired silence
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    assert_equal "$(ls -A out)" ""
}

@test "a CRD that serves no version is backed up only once the gap is accepted" {
    make_druid_crd '.spec.versions[0].served = false'
    crdorphans backup "druids.$GROUP" --file backup.json
    assert_status 2
    assert_finding not-listed error "No version of this CRD is served"
    [[ ! -e backup.json ]]
    back_up --allow "not-listed:druids.$GROUP"
    assert_stdout "could not be listed"
    jq -e '[.items[].kind] == ["CustomResourceDefinition"]' backup.json
}

@test "backup and restore work past a dead conversion webhook, in the version that is stored" {
    spare_the_collector
    make_druid_crd "$(converted_by missing)"
    make_druid main '.spec.nodes = 1'
    api_succeeds PATCH "$(druid_crd)" "$(field "$(druid_crd)" \
        '.spec.versions |= map(.storage |= not) | {spec}')"
    back_up
    jq -e ".items[1] | .apiVersion == \"$GROUP/v1\" and .spec.nodes == 1" backup.json

    api_succeeds PATCH "$(druid_crd)" "$(field "$(druid_crd)" \
        '.spec.versions |= map(.storage |= not) | {spec}')"
    eventually api_succeeds PATCH "$(druid)" '{"metadata": {"finalizers": null}}'
    lose "$(druid)"
    restore
    assert_status 0
    holds "$(druid)" '.spec.nodes == 1'
}
