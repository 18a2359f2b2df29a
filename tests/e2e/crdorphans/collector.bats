# bats file_tags=slow
# What only the garbage collector can prove. It learns of a new CRD late, so these cases let a CRD
# age before they delete it, and wait a minute before they call anything a survivor. Each has a cluster
# of its own, since the server cleans up only five CRDs at a time and other cases hold theirs.

load ../helpers/all
load helpers
load scenes

AGE_SECONDS=40 SURVIVAL_SECONDS=60
# More than a rescue of this scene makes, so the last run is not killed.
KILL_POINTS=27
# shellcheck disable=SC2034 # in_all_scenes reads it.
SCENES_AT_ONCE=7
# A busy server takes long to establish 27 CRDs, and a slow wait is not what these cases test.
# shellcheck disable=SC2034 # kill_after_write reads FINISH_SECONDS.
RESCUE_TIMEOUT=5m FINISH_SECONDS=600

set_scene() {
    make_namespace "$NS" && make_druid_crd && make_database &&
        make_druid child "$(owned_by "$(druid)")" &&
        make_config_map anchor &&
        make_config_map shared "$(owned_by "$(druid child)" configmaps/anchor)" &&
        create clusterroles '{"metadata": {"name": "'"$ID"'"}}' "$(owned_by "$(druid_crd)")" &&
        echo "$DATABASE" >database
}

# Scene 0 is the control, which nobody rescues.
delete_and_kill() {
    delete_druid_crd || return
    (($1 > 0)) || return 0
    trap 'PROXY=killer stop_proxy' EXIT
    kill_after_write "$1" kubectl-crdorphans rescue "druids.$GROUP" --yes --backup backup.json \
        --timeout "$RESCUE_TIMEOUT" &&
        { ((status == 137)) || assert_status 0; } && echo "$status" >status
}

resume_and_return() {
    if (($1 > 0)); then rescue --resume backup.json && assert_status 0 || return; fi
    operator_returns
}

nothing_is_lost() {
    (($1 > 0)) || return 0
    database_is_intact && is_owned_by "$(druid child)" "$(druid)" &&
        is_owned_by configmaps/shared "$(druid child)" &&
        is_owned_by "clusterroles/$ID" "$(druid_crd)" &&
        holds "$(druid)" '.status.phase == "Ready" and .spec.nodes == 1
            and all(.metadata.managedFields[]; .manager == "test-setup")'
}

@test "a rescue that is killed after each of its writes, and resumed, loses nothing" {
    use_private_cluster
    local n
    for ((n = 0; n <= KILL_POINTS; n++)); do mkdir "scene-$n"; done
    in_all_scenes set_scene
    consistently "$AGE_SECONDS" exists "clusterroles/$ID-0"

    in_all_scenes delete_and_kill
    assert_equal "$(<scene-1/status) $(<"scene-$KILL_POINTS/status")" "137 0"
    consistently "$AGE_SECONDS" exists "clusterroles/$ID-1"

    in_all_scenes resume_and_return
    consistently "$SURVIVAL_SECONDS" exists "clusterroles/$ID-1"
    in_all_scenes nothing_is_lost
    eventually is_gone "persistentvolumes/$ID-0-data-main-0"
}

survivors_are() {
    assert_equal "$("$BATS_TEST_DIRNAME/owner_graph.py" living <graph.json)" "$1"
}

@test "in random owner graphs, exactly what impact predicted is deleted" {
    use_private_cluster
    echo "GRAPH_SEED=${GRAPH_SEED:=1}"
    make_crd Root
    make_crd Other
    "$BATS_TEST_DIRNAME/owner_graph.py" build "$GRAPH_SEED" >graph.json
    consistently "$AGE_SECONDS" exists "crds/roots.$GROUP"

    crdorphans impact "roots.$GROUP" -o json
    assert_status 1
    assert_json '.summary | .deleted > 30 and .stays > 10 and .atRisk == 0'
    local predicted
    predicted=$(jq -r --slurpfile graph graph.json \
        '$graph[0] | keys - [$ARGS.named.report.objects[] | select(.fate == "deleted").uid] | .[]' \
        --argjson report "$(jq -c '{objects: [.objects[] | {uid, fate}]}' <<<"$output")" --null-input)

    api DELETE "crds/roots.$GROUP" >/dev/null
    eventually -t 300 is_gone "crds/roots.$GROUP"
    eventually survivors_are "$predicted"
    consistently "$SURVIVAL_SECONDS" exists "crds/others.$GROUP"
    survivors_are "$predicted"
}
