# Restore on a real control plane. The unit tests have the variations.

load ../helpers/all
load helpers
load backups
load scenes

# Scene N is killed after write N + 1, and the last scene finishes before that.
# shellcheck disable=SC2034 # in_all_scenes reads both.
KILL_POINTS=20 SCENES_AT_ONCE=10

# The operator's first pass over the Druid `main`.
operator_starts() {
    make_statefulset main 1 "$(owned_by "$(druid)")
        | .spec.volumeClaimTemplates = [{metadata: {name: \"data\"}, spec: $CLAIM_SPEC}]"
}

# bats test_tags=helm,smoke
@test "after all but the volume is lost, restore lets the new pod mount the old volume" {
    install_operator
    make_database
    retain data-main-0
    local druid_before volume_uid
    druid_before=$(lasting_part "$(druid)")
    volume_uid=$(uid_of "$(volume data-main-0)")
    crdorphans backup --release op --file backup.json
    assert_status 0

    uninstall_operator
    delete_druids
    operator_returns
    eventually is_gone "$(druid_crd)"
    api_succeeds DELETE "namespaces/$NS"
    eventually holds "$(volume data-main-0)" '.status.phase == "Released"'
    eventually is_gone "namespaces/$NS"

    restore -o json
    assert_status 0
    assert_json '.restored == {crds: 1, resources: 1, claims: 1, adopted: 0}
        and ([.plan[].action] == ["create", "create", "create", "bind", "create"])'
    assert_said "handover --release op -n $NS --to NS/NAME"
    crdorphans handover --release op -n "$NS" --to "$NS/new" --dry-run
    assert_status 0
    assert_equal "$(lasting_part "$(druid)")" "$druid_before"
    holds persistentvolumeclaims/data-main-0 '.metadata.labels.druid_cr == "main"'

    install_operator
    operator_starts
    eventually is_available statefulsets/main
    holds pods/main-0 '.spec.volumes[0].persistentVolumeClaim.claimName == "data-main-0"'
    is_bound data-main-0
    assert_equal "$(uid_of "$(volume data-main-0)")" "$volume_uid"

    use_account again
    restore
    assert_status 0
    assert_stdout "nothing to restore"
    restore -o json
    assert_json '.restored == {crds: 0, resources: 0, claims: 0, adopted: 0}'
    assert_no_writes again
}

# bats test_tags=helm
@test "restore refuses while the operator could race, and overwrites nothing" {
    install_operator
    make_stored_druid main
    make_stored_druid other
    make_druid bare
    back_up
    lose "$(druid)"
    lose_claim main
    lose "$(druid bare)"
    api_succeeds PATCH "$(druid other)" '{"spec": {"nodes": 2}}'
    eventually is_available deployments/druid-operator

    restore --name bare
    assert_status 0
    assert_stdout "Restored 1 resource."
    exists "$(druid bare)"
    use_account restorer
    restore -o json
    assert_status 1
    assert_finding operator-running error "kubectl scale deployment/druid-operator"
    assert_no_writes restorer

    paste_fix operator-running
    eventually has_no_operator_pod
    restore -n "$NS"
    assert_status 0
    is_bound main
    holds "$(druid other)" '.spec.nodes == 2'
}

@test "a new claim in the way, or a volume that is gone, stops the restore until it is resolved" {
    make_druid_crd
    make_stored_druid main
    make_stored_druid other
    back_up
    lose "$(druid)"
    lose_claim main
    lose_claim other
    lose "$(volume other)"
    create persistentvolumes "$(field "$(volume main)" "{metadata: {name: \"$ID-empty\"}, spec: (.spec
        | .hostPath.path += \"-empty\" | .claimRef |= {namespace, name})}")"
    create persistentvolumeclaims '{"metadata": {"name": "main"}, "spec": '"$CLAIM_SPEC"'}'
    eventually is_bound main empty

    restore
    assert_status 1
    assert_finding claim-in-the-way error "$ID-empty" "$ID-main"
    assert_finding volume-gone error "$ID-other" --recreate-volumes
    is_gone "$(druid)"

    api_succeeds DELETE persistentvolumeclaims/main
    eventually is_gone persistentvolumeclaims/main
    restore -o json
    capture bash -c "$(jq -r '.findings[] | select(.code == "volume-gone").accept.command' <<<"$output") --yes"
    assert_status 0
    is_bound main
    is_gone persistentvolumeclaims/other

    restore --recreate-volumes
    assert_status 0
    is_bound other
    is_retained other
}

@test "a dead webhook or a changed schema stops the restore before its first write" {
    make_druid_crd
    make_druid main '.spec = {nodes: 1, tier: "hot"}'
    back_up
    lose "$(druid)"
    api_succeeds PATCH "$(druid_crd)" "$(field "$(druid_crd)" '.spec.versions[0].schema.openAPIV3Schema =
        {type: "object", properties: {spec: {type: "object", properties: {nodes: {type: "integer"}}}}} | {spec}')"
    eventually refute dry_run_says "$(resource_path Druid)" "$(jq '.items[1]' backup.json)" hot
    use_account restorer
    restore
    assert_status 1
    assert_finding field-pruned error spec.tier

    api_succeeds DELETE "$(druid_crd)"
    eventually is_gone "$(druid_crd)"
    make_hook validating checks missing /allow
    restore -o json
    assert_status 1
    assert_finding webhook-in-the-way error "checks.$GROUP" "restore's writes"
    assert_no_writes restorer

    paste_fix webhook-in-the-way
    restore
    assert_status 0
    holds "$(druid)" '.spec.tier == "hot"'
}

@test "a damaged or foreign file is refused before any change" {
    make_druid_crd
    make_druid main '.spec.nodes = 1'
    back_up
    lose "$(druid)"
    use_account restorer
    head -c -40 backup.json >cut.json
    sed 's/"nodes":1/"nodes":2/' backup.json >edited.json
    field "$(resource_path Druid)" . >list.json
    jq '.crdorphansRescue.cluster = "another"' backup.json | signed >foreign.json
    local file
    for file in cut edited list foreign; do
        crdorphans restore "$file.json" --yes
        assert_status 2
        assert_said "$file.json"
    done
    assert_said --other-cluster
    restore --name mian
    assert_status 2
    crdorphans restore backup.json </dev/null
    assert_status 2
    assert_no_writes restorer

    crdorphans restore - --yes --other-cluster < <(jq --sort-keys . foreign.json)
    assert_status 0
    exists "$(druid)"
}

@test "scan reports a restore that was cut short, until it is run again" {
    make_druid_crd
    make_druid main
    api_succeeds PATCH "$(druid)/status" '{"status": {"phase": "Ready"}}'
    back_up
    lose "$(druid)"
    use_proxy '403 on=write match=PUT times=always'
    restore
    assert_status 1
    assert_finding write-refused error
    assert_last_line "not finished" "Run: kubectl crdorphans restore backup.json"
    crdorphans scan "druids.$GROUP"
    assert_finding restore-unfinished warning main

    clear_faults
    restore
    assert_status 0
    holds "$(druid)" '.status.phase == "Ready"'
    crdorphans scan "druids.$GROUP"
    refute_finding restore-unfinished
}

# The garbage collector deletes a survivor within seconds if it has ever heard of the owner's kind.
# So each scene gets the case's backup under names of its own, with a CRD that was never served.
make_lost_scene() {
    local reference old_id=${ID%-*}
    reference=$(jq -c '.crdorphansRescue.dependents[0].ownerReferences' ../backup.json |
        sed "s/$old_id/$ID/g")
    make_namespace "$NS" && make_claim main Retain && eventually is_bound main && lose_claim main &&
        make_config_map recorded ".data.a = \"b\" | .metadata.ownerReferences = $reference" &&
        make_config_map younger ".data.a = \"b\" | .metadata.ownerReferences = $reference" &&
        make_config_map stranger ".metadata.ownerReferences = ($reference | .[0].name = \"unsaved\" | .[0].uid = \"$ID\")
            + [{apiVersion: \"v1\", kind: \"ConfigMap\", name: \"gone\", uid: \"$ID-gone\"}]" &&
        sed "s/$old_id/$ID/g" ../backup.json |
        jq ".crdorphansRescue.dependents[0].uid = \"$(uid_of configmaps/recorded)\"" | signed >backup.json
}

# Whenever the CRD is there, nothing names an owner that is gone. Whenever a Druid is, so is its data.
is_safe() {
    local uids
    [[ $(api_status GET "$(druid_crd)") == 200 ]] || return 0
    uids=$(field "$(resource_path Druid)" '[.items[].metadata.uid]' 2>/dev/null) || uids='[]'
    holds configmaps "[.items[].metadata.ownerReferences[]?.uid] - $uids == []" &&
        { [[ $uids == '[]' ]] || is_bound main; }
}

kill_and_restore() {
    trap 'PROXY=killer stop_proxy' EXIT
    make_lost_scene &&
        kill_after_write "$(($1 + 1))" kubectl-crdorphans restore backup.json --yes --timeout 5m &&
        echo "$status" >status && is_safe &&
        restore --timeout 5m && assert_status 0 && is_safe && is_bound main &&
        is_owned_by configmaps/recorded "$(druid)" && is_owned_by configmaps/younger "$(druid)" &&
        is_owned_by "$(druid child)" "$(druid)" && is_alive configmaps/stranger &&
        holds "$(druid)" '.status.phase == "Ready"' || return
    local path
    for path in "$(druid_crd)" "$(druid)" "$(druid child)" persistentvolumeclaims/main configmaps/{recorded,younger}; do
        holds "$path" '(.metadata.annotations["kubectl-crdorphans.restore"] == null)
            and all(.metadata.managedFields[]; .manager != "crdorphans-rescue")' || return
    done
}

# bats test_tags=slow
@test "killed after any of its writes, restore has lost nothing and finishes when run again" {
    make_druid_crd
    make_stored_druid main
    make_druid child "$(owned_by "$(druid)")"
    make_config_map recorded "$(owned_by "$(druid)")"
    back_up
    seq -f scene-%g 0 "$KILL_POINTS" | xargs mkdir
    in_all_scenes kill_and_restore
    assert_equal "$(cat scene-0/status "scene-$KILL_POINTS/status" | xargs)" "137 0"
}
