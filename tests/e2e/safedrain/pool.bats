# One command patches a pool of six nodes in three zones, which is two thirds full.
# shellcheck disable=SC2016 # jq expands these.

load roll

add_pool_node() {
    make_node "$ID-$1" '.metadata.labels += {"topology.kubernetes.io/zone": "'"$2"'",
            "kubernetes.io/hostname": .metadata.name}
        | .metadata.annotations["kubelet.test/taint-cordon"] = "true"
        | .status.capacity = {cpu: "6", memory: "32Gi", pods: "110"}'
}

# Each member of db takes half a node, and has a volume that only its zone can reach.
deploy_database() {
    local zones=(x y z) member
    for member in 0 1 2; do
        make_claim "data-db-$member" '.spec.nodeAffinity.required.nodeSelectorTerms = [{matchExpressions: [
            {key: "topology.kubernetes.io/zone", operator: "In", values: ["'"${zones[member]}"'"]}]}]'
    done
    deploy_set db 3 "$(requesting 3)"' | .spec.volumeClaimTemplates = [{metadata: {name: "data"},
        spec: {accessModes: ["ReadWriteOnce"], resources: {requests: {storage: "1Gi"}}}}]'
    make_budget db db '{"maxUnavailable": 1}'
}

# It takes 24 of 36 cpu. In each zone, one node has db, and small pods leave the other under 3 cpu.
build_pool() {
    local place
    api DELETE "nodes/$NODE" >/dev/null
    for place in b:x d:y f:z; do add_pool_node "${place%:*}" "${place#*:}"; done
    deploy web 3 "$(requesting 1)"' | .spec.template.spec.topologySpreadConstraints = [{maxSkew: 1,
        topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "DoNotSchedule",
        labelSelector: .spec.selector}]'
    make_budget web web '{"minAvailable": 2}'
    deploy api 3 "$(requesting 1)"' | .spec.template.spec.affinity.podAntiAffinity
        .requiredDuringSchedulingIgnoredDuringExecution = [
            {topologyKey: "kubernetes.io/hostname", labelSelector: .spec.selector}]'
    deploy worker 7 "$(requesting 1)"
    make_budget worker worker '{"maxUnavailable": 2}'
    for place in a:x c:y e:z; do add_pool_node "${place%:*}" "${place#*:}"; done
    deploy_database
    deploy admin 1 "$(requesting 500m)"
    make_budget admin admin '{"minAvailable": 1}'
    deploy mail 1 "$(requesting 500m)"
    deploy_set cache 1 "$(requesting 500m)"
    create jobs '{"metadata": {"name": "report"}, "spec": {"completions": 2, "parallelism": 2,
        "template": '"$(pod_template report)"'}}' \
        "$(requesting 250m)"' | .spec.template.spec.restartPolicy = "Never"'
    eventually holds jobs/report '.status.ready == 2'
}

# Writes each pod, and then each change of a pod, to ./history.
record_history() {
    api GET pods >first
    jq --compact-output '{type: "ADDED", object: .items[]}' first >history.first
    spawn curl --disable --silent --no-buffer --noproxy '*' --cacert "$CLUSTER_CA" \
        --header "Authorization: Bearer $CLUSTER_SETUP_TOKEN" --output history \
        "$CLUSTER_SERVER/api/v1/namespaces/$NS/pods?watch=1&resourceVersion=$(jq -r .metadata.resourceVersion first)"
}

# Prints the fewest pods that ever served, by workload.
fewest_serving() {
    make_pod end '.spec.schedulerName = "none"'
    eventually grep -q '"name":"end"' history
    jq --null-input --slurpfile first history.first '
        def serves: .metadata.deletionTimestamp == null
            and any(.status.conditions[]?; .type == "Ready" and .status == "True")
            and all(.status.conditions[]?; .reason != "EvictionByEvictionAPI");
        def take($event): .[$event.object.metadata.labels.app][$event.object.metadata.uid] =
            if $event.type != "DELETED" and ($event.object | serves) then 1 else 0 end;
        (reduce $first[] as $event ({}; take($event))) as $start
        | [foreach inputs as $event ($start; take($event); map_values(add) | to_entries[])]
        | group_by(.key) | map(min_by(.value)) | from_entries' history
}

@test "one command patches a pool whose room is in pieces, and no workload drops below its limit" {
    build_pool
    record_history
    prepare_roll
    spawn kubectl-safedrain -l "pool=$ID" --rolling --exec ./work --no-reboot --endpoint-wait=0 \
        --surge --make-room --wait-for-jobs
    eventually -t 600 has_said "to complete"
    local pod
    for pod in $(field 'pods?labelSelector=app=report' '.items[].metadata.name'); do
        steer "pods/$pod" state Succeeded
    done
    FINISH_SECONDS=900 finish
    assert_status 0
    assert_stdout "cordoned to make room"
    assert_stderr "Rolled 6 of 6 nodes"
    assert_equal "$(sed "s/^$ID-//" worked | sort | xargs)" "a b c d e f"
    pool_is_clean

    holds deployments 'all(.items[]; .status.readyReplicas == .spec.replicas)'
    holds statefulsets 'all(.items[]; .status.readyReplicas == .spec.replicas)'
    holds jobs/report '.status.succeeded == 2 and .status.failed == null'
    # cache is a single replica that cannot surge, and shows that the history sees a gap.
    fewest_serving >fewest
    jq -e '.db == 2 and .web >= 2 and .api >= 2 and .worker >= 5 and .admin == 1 and .mail == 1
        and .cache == 0' fewest || fail "a workload dropped too far" "$(<fewest)"
}
