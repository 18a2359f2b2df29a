load ../helpers/all
load helpers

# assert_fate KIND NAME FATE
assert_fate() {
    assert_json "[.objects[] | select(.kind == \"$1\" and .name == \"$2\") | .fate] == [\"$3\"]"
}

# bats test_tags=smoke
@test "the tree keeps apart what goes, what is at risk and what stays" {
    make_druid_crd
    make_database
    make_claim data-main-7 Retain
    make_config_map anchor
    make_config_map shared "$(owned_by "$(druid)" configmaps/anchor)"
    make_claim owned Delete "$(owned_by "$(druid)")"
    create secrets '{"metadata": {"name": "password"}, "stringData": {"key": "hunter2"}}' \
        "$(owned_by "$(druid)")"
    use_account reader 'get,list:*.*'

    crdorphans impact "druids.$GROUP" -o json -v 9
    assert_status 1
    assert_fate Pod main-0 deleted
    assert_fate Secret password deleted
    assert_fate ConfigMap shared stays
    assert_fate PersistentVolumeClaim data-main-7 at-risk
    assert_fate PersistentVolume "$ID-data-main-7" stays
    assert_fate PersistentVolume "$ID-data-main-0" at-risk
    assert_finding volume-lost error "$ID-owned" 100Gi
    refute_said hunter2 aHVudGVyMg

    crdorphans impact "druid.$GROUP" -o dot
    assert_status 1
    assert_stdout "digraph impact" "n1 -> n2"
    assert_stderr "error[resource-lost]"
    assert_no_writes reader
}

@test "a claim that only a CronJob mounts is at risk" {
    make_druid_crd
    make_druid main
    make_claim backups
    create "/apis/batch/v1/namespaces/$NS/cronjobs" '{"metadata": {"name": "nightly"},
        "spec": {"schedule": "0 3 * * *", "suspend": true, "jobTemplate": {"spec": {"template": {
            "spec": {"restartPolicy": "Never", "containers": [{"name": "c", "image": "none"}],
                     "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "backups"}}]}
        }}}}}' "$(owned_by "$(druid)")"
    crdorphans impact "druids.$GROUP" -o json
    assert_fate PersistentVolumeClaim backups at-risk
    assert_finding volume-at-risk warning "$ID-backups"
}

@test "a ReplicaSet's claim is at risk, unless the ReplicaSet is a Deployment's history" {
    make_druid_crd
    make_druid main
    local name
    for name in lone history; do
        make_claim "$name"
        create replicasets "$(jq -n --arg name "$name" '{metadata: {name: $name}, spec: {
            replicas: 0, selector: {matchLabels: {app: $name}},
            template: {metadata: {labels: {app: $name}}, spec: {
                containers: [{name: "c", image: "none"}],
                volumes: [{name: "v", persistentVolumeClaim: {claimName: $name}}]}}}}')" \
            "$(owned_by "$(druid)")"
    done
    api PATCH replicasets/history '{"metadata": {"labels": {"pod-template-hash": "x"}}}' >/dev/null
    crdorphans impact "druids.$GROUP" -o json
    assert_fate PersistentVolumeClaim lone at-risk
    refute assert_fate PersistentVolumeClaim history at-risk
}

@test "-f follows a namespace, and passes what holds no data" {
    make_claim data
    local name
    for name in plain a b c d e; do make_config_map "$name"; done
    crdorphans impact -f - <<<"{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"
    assert_status 0
    assert_stdout configmap/plain
    crdorphans impact --show-all -f - <<<"{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}"
    assert_status 1
    assert_stdout configmap/plain
    assert_finding volume-lost error "$ID-data"
    crdorphans impact -f - </dev/null
    assert_status 2
}

@test "what could not be listed never passes" {
    make_druid_crd
    crdorphans impact "druids.$GROUP"
    assert_status 0
    use_account blind 'get,list:*.apiextensions.k8s.io'
    crdorphans impact "druids.$GROUP" -o json
    assert_status 2
    assert_json '.result == "incomplete"'
    assert_finding not-listed error persistentvolumes
}

@test "a CRD with no served version may still have resources, also if that happens midway" {
    make_druid_crd
    make_druid main
    make_crd Other
    use_proxy "503 match=GET./apis/$GROUP/v1/druids times=always"
    spawn kubectl-crdorphans impact "druids.$GROUP"
    local doomed=$SPAWNED
    spawn kubectl-crdorphans impact "others.$GROUP"
    eventually has_said "still trying" "$doomed"
    eventually has_said "still trying"
    api PATCH "$(druid_crd)" '[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]' >/dev/null
    eventually is_gone "$(druid)"
    clear_faults
    finish
    assert_status 0
    finish "$doomed"
    assert_status 2
    assert_finding not-listed error "druids.$GROUP" "No version"
    crdorphans impact "druids.$GROUP"
    assert_status 2
    assert_finding not-listed error "druids.$GROUP"
}

render() { helm template op "${chart:-$CHART}" -n "$NS" --set "group=$GROUP" "$@"; }
mark_live() { api PATCH "$(druid_crd)" '{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}'; }

# bats test_tags=helm
@test "uninstall ignores a live keep, upgrade honours it, and hooks are listed" {
    install_operator --set hook=true
    make_druid main
    mark_live
    crdorphans impact --release op
    assert_status 1
    assert_finding delete-hook warning pre-delete cleanup
    crdorphans impact --release op --upgrade-to <(render --set crd=false)
    assert_status 0

    install_operator --set crd=false
    is_alive "$(druid_crd)"
    crdorphans impact --release po
    assert_status 2
}

# bats test_tags=helm
@test "any stored policy survives an uninstall, but a CRD that moves to crds/ is deleted" {
    install_operator --set keep=Keep
    make_druid main
    crdorphans impact --release op
    assert_status 0
    stored_manifest >manifest.yaml
    crdorphans impact --release other --manifest manifest.yaml --upgrade-to <(render)
    assert_status 0

    local chart=$PWD/moved
    cp -r "$CHART" moved
    mkdir moved/crds
    { echo '---' && render --show-only templates/crd.yaml | grep -v '^#'; } >moved/crds/crd.yaml
    rm moved/templates/crd.yaml
    crdorphans impact --release op --upgrade-to <(render --include-crds)
    assert_status 1
    assert_stdout "moved to crds/"

    CHART=$chart install_operator
    is_terminating "$(druid_crd)"
}

@test "a 404 for the list of Secrets does not mean that there is no such release" {
    use_proxy '404 times=always match=/secrets'
    crdorphans impact --release op
    assert_status 2
    assert_said "cannot read the Helm release"
    assert_fired 404
}

@test "an object or a namespace has its tree down to the volumes, under any of kubectl's names" {
    make_druid_crd
    make_database
    local volume=".objects[] | select(.name == \"$ID-data-main-0\") | .fate"
    crdorphans impact "Druid.$GROUP" main -o json
    assert_status 1
    assert_json "($volume) == \"at-risk\""
    crdorphans impact sts/main --strict
    assert_status 0
    assert_stdout "pod/main-0" "pv/$ID-data-main-0"
    crdorphans impact "ns/$NS" -o json
    assert_finding volume-lost error
    assert_json ".objects[] | select(.kind == \"StatefulSet\") | .parentUid == \"$(uid_of "$(druid)")\""
    crdorphans impact --group "$GROUP"
    assert_finding resource-lost error "crd/druids.$GROUP"
    crdorphans impact pvc/data-main-0 -n default
    assert_status 2
    assert_stderr "there is no PersistentVolumeClaim 'data-main-0' in the namespace default"
}
