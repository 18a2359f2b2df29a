# Pacing, budgets, operators and the last look at the node.

load helpers

# bats test_tags=smoke
@test "a StatefulSet loses one pod at a time, the highest first" {
    deploy_set db 3
    add_spare "$(steered start 1)"
    watch_endpoints db 3
    drain
    assert_drained
    runs_on db "$SPARE" 3
    assert_equal "$(fewest_ready)" 2
    assert_equal "$(grep -o 'evicting pod.*' <<<"$output" | cut -d / -f 2 | xargs)" "db-2 db-1 db-0"
}

@test "a Deployment keeps to its maxUnavailable, while other workloads move beside it" {
    deploy web 4 '.spec.strategy.rollingUpdate.maxUnavailable = 2'
    deploy other
    add_spare "$(steered start never)"
    watch_endpoints web 4
    start_drain
    eventually has_pods_left 2
    consistently 1 has_pods_left 2
    steer "nodes/$SPARE" start 0
    finish
    assert_drained
    assert_equal "$(fewest_ready)" 2
    runs_on other "$SPARE"
}

# bats test_tags=slow
@test "minReadySeconds is waited for, which a budget would not do" {
    deploy web 2 '.spec.minReadySeconds = 3'
    eventually is_available deployments/web
    make_budget web web '{"minAvailable": 1}'
    add_spare
    drain -o json
    assert_status 0
    assert_json '.pods[] | .state == "replaced" and .downMillis >= 3000'
    holds pods '[.items[].metadata.creationTimestamp | fromdate] | max - min >= 3'
}

@test "a webhook's pod moves first, and the rest wait until it is back" {
    make_webhook hook
    deploy web
    add_spare "$(steered start never)"
    make_hook validating policy hook /allow "$(on_core pods) | .objectSelector.matchLabels.app = \"web\""
    start_drain
    eventually has_said "deployment/hook"
    eventually has_pods_left 1
    consistently 1 runs_on web "$NODE"
    steer "nodes/$SPARE" start 0
    finish
    assert_drained
    runs_on web "$SPARE"
}

@test "a pod that tolerates the cordon and comes back is a failure, not a loop" {
    deploy sticky 1 '.spec.template.spec |= (.tolerations = [{operator: "Exists"}]
        | .affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution = [{weight: 100,
            preference: {matchExpressions: [{key: "zone", operator: "In", values: ["a"]}]}}])'
    add_spare
    use_account operator
    drain
    assert_not_drained
    assert_told pod-may-return warning
    assert_told pod-returned error "came back"
    assert_equal "$(writes_of operator | grep -c eviction)" 1
}

@test "an uncordon by someone else stops the drain" {
    deploy_set db 2
    add_spare "$(steered start never)"
    start_drain
    eventually has_said "pod/db-1 evicted"
    set_cordon false
    finish
    assert_not_drained "is not cordoned"
    assert_told node-uncordoned error
    holds pods/db-0 ".spec.nodeName == \"$NODE\" and .metadata.deletionTimestamp == null"
}

@test "a node that is deleted midway is not called cordoned" {
    deploy web
    add_spare "$(steered start never)"
    start_drain
    eventually has_said " evicted"
    api DELETE "nodes/$NODE" >/dev/null
    consistently 1 is_running
    kill -TERM "$SPAWNED"
    finish
    assert_told node-not-drained warning "has been deleted" "is still owed"
    refute_stderr "$NODE --undo" "$NODE --timeout=150s --undo"
}

@test "a pod that arrives during the drain is found, and judged like the rest" {
    run_pod slow "$(steered stop never)"
    start_drain --force
    eventually is_terminating slow
    run_pod late ".spec.nodeName = \"$NODE\""
    steer pods/slow stop 0
    finish
    assert_drained
    is_gone pods/late
}

@test "a replacement that never starts stops its workload, also in the next run" {
    deploy web 3
    add_spare "$(steered state ImagePullBackOff)"
    drain --replacement-timeout=2s
    assert_not_drained
    assert_told replacement-unavailable error deployment/web "not evicted"
    assert_told node-not-drained warning "deployment/web -n $NS is still owed"
    has_pods_left 2

    eventually holds pods 'any(.items[].status.containerStatuses[]?; .state.waiting)'
    drain --replacement-timeout=1s
    assert_not_drained
    assert_told pod-held error ImagePullBackOff
    has_pods_left 2
}

@test "an ordered StatefulSet's pod is held while one before it is not Ready" {
    make_node "$SPARE"
    set_cordon true
    deploy_set db 2
    set_cordon false
    set_cordon true "$SPARE"
    api PATCH statefulsets/db '{"spec": {"replicas": 3}}' >/dev/null
    eventually has_condition pods/db-2 Ready
    set_cordon false "$SPARE"
    steer pods/db-0 state NotReady
    eventually holds statefulsets/db '.status.readyReplicas == 2'

    start_drain
    eventually has_said "holding db-2: db-0 is running but not Ready"
    has_pods_left 1
    steer pods/db-0 state Running
    finish
    assert_drained
    assert_told workload-degraded warning db-0
    runs_on db "$SPARE" 3
}

@test "pods that were not Ready go without a wait" {
    deploy web 2
    make_deployment broken 1 "$(steered state CrashLoopBackOff)"
    steer "pods/$(pod_of web)" state NotReady
    eventually holds deployments/web '.status.readyReplicas == 1'
    eventually holds pods '.items | length == 3'
    add_spare
    drain
    assert_drained
    assert_told replacement-not-awaited warning "not Ready" broken
    has_pods_left 0
}

@test "a workload that is scaled down meanwhile needs no replacement" {
    deploy web
    add_spare "$(steered start never)"
    start_drain
    eventually has_said " evicted"
    api PATCH deployments/web '{"spec": {"replicas": 0}}' >/dev/null
    finish
    assert_drained
    assert_stderr "gone (no longer wanted)"
}

# bats test_tags=slow
@test "a closed budget is named once, holds no other pod, and is retried when it opens" {
    deploy web
    deploy other
    add_spare
    make_budget guard web '{"minAvailable": 1}'
    time_out_at "waits for its budget" drain
    assert_not_drained
    assert_told budget-closed warning guard "needs 1 healthy pod and has 1" --surge
    assert_told eviction-failed error --surge
    assert_equal "$(grep -c 'budget-closed' <<<"${stderr:?}")" 1
    runs_on web "$NODE"

    start_drain
    eventually has_said "waits for its budget"
    eventually runs_on other "$SPARE"
    api PATCH poddisruptionbudgets/guard '{"spec": {"minAvailable": 0}}' >/dev/null
    finish
    assert_drained
    assert_stdout "already cordoned"
    runs_on web "$SPARE"
}

# bats test_tags=slow
@test "a budget in SyncFailed is quoted, and the deadline is kept" {
    run_job report
    add_spare
    make_budget broken report '{"maxUnavailable": 1}'
    time_out_at "waits for its budget" drain
    assert_not_drained
    assert_told budget-closed warning SyncFailed "scale subresource" minAvailable
    runs_on report "$NODE"
}

@test "a pod of the same name on another node is not evicted" {
    deploy_set db
    add_spare
    make_budget db db '{"minAvailable": 1}'
    start_drain
    eventually has_said "waits for its budget"
    api DELETE pods/db-0 >/dev/null
    finish
    assert_drained
    runs_on db "$SPARE"
    holds poddisruptionbudgets/db '.status.disruptedPods == null'
}

@test "an operator that denies the eviction is waited for, and hears of a dry run" {
    deploy_set kafka
    add_spare
    guard_evictions deny 500 "The pod will be rolled by the operator"
    drain --dry-run=server
    assert_status 0
    assert_told eviction-denied warning "will be rolled"
    refute webhook_got guard '[.. | .dryRun? | booleans] | any | not'

    start_drain --strict --allow single-replica
    eventually has_said "will be rolled"
    api DELETE pods/kafka-0 >/dev/null
    finish
    assert_drained
    runs_on kafka "$SPARE"
}

@test "an eviction webhook that is down is retried" {
    deploy web
    add_spare
    guard_evictions status 500
    start_drain
    eventually has_said "guard.$GROUP"
    route_webhook guard /hook allow
    finish
    assert_drained
    runs_on web "$SPARE"
}

@test "a finalizer is named, and never stripped" {
    run_pod held '.metadata.finalizers = ["example.com/backup"]'
    capture kubectl-safedrain "$NODE" --force --replacement-timeout=1s
    assert_not_drained
    assert_told pod-stuck error example.com/backup "may leak" "kubectl patch pod held"
    assert_stdout "pod/held eviction failed"
    holds pods/held '.metadata.finalizers == ["example.com/backup"]'
}

@test "on a dead node the way out is printed, and a skipped StatefulSet pod is no success" {
    deploy_set db
    deploy web
    add_spare
    steer "nodes/$NODE" dead true
    eventually holds pods 'all(.items[].status.conditions[]; .type != "Ready" or .status == "False")'
    drain --grace-period=1 --skip-wait-for-delete-timeout=1
    assert_not_drained
    assert_told node-not-ready warning "stay Terminating" out-of-service "only if the machine is off"
    assert_told successor-blocked error pod/db-0
    assert_stdout 'pod "db-0" has DeletionTimestamp older than 1 seconds, skipping'
    is_terminating db-0

    drain --skip-wait-for-delete-timeout=1 --allow successor-blocked
    assert_drained
}

@test "drained waits for the detach, but not for the volume of a pod that stays" {
    local attachments=/apis/storage.k8s.io/v1/volumeattachments name
    for name in data kept; do
        make_claim "$name"
        create "$attachments" '{"metadata": {"name": "'"$ID-$name"'"}, "spec": {"attacher": "disk.example.com",
            "nodeName": "'"$NODE"'", "source": {"persistentVolumeName": "'"$ID-$name"'"}}}'
    done
    deploy db 1 "$(mounting data)"
    run_pod keeper "$(mounting kept) | .metadata.labels[\"cluster.x-k8s.io/drain\"] = \"skip\""
    add_spare
    start_drain
    eventually has_said "$ID-data is still attached"
    refute has_said "node/$NODE drained"
    kill "$SPAWNED"
    finish

    capture kubectl-safedrain "$NODE" --replacement-timeout=1s
    assert_not_drained
    assert_told volume-attached error "$ID-data"

    api DELETE "$attachments/$ID-data" >/dev/null
    drain
    assert_drained
    runs_on keeper "$NODE"
}

@test "one workload is paced across several nodes" {
    make_node "$THIRD" '.metadata.labels.zone = "a"'
    deploy_set db 3 '.spec.podManagementPolicy = "Parallel"'
    add_spare "$(steered start 1)"
    watch_endpoints db 3
    capture kubectl-safedrain -l "pool=$POOL,zone=a" --timeout=150s
    assert_drained
    assert_stdout "node/$THIRD drained"
    runs_on db "$SPARE" 3
    assert_equal "$(fewest_ready)" 2
}

@test "with only the permissions of kubectl drain it polls, paces, and says what it could not check" {
    deploy web 2
    run_daemon_set agent
    add_spare "$(steered start 1)"
    watch_endpoints web 2
    use_account limited "${DRAIN_PERMISSIONS[@]}"
    drain -o json
    assert_status 0
    assert_json '.result == "incomplete" and .nodes[0].drained'
    assert_finding not-checked warning "list on nodes"
    assert_finding not-checked warning "create on pods"
    runs_on web "$SPARE" 2
    assert_equal "$(fewest_ready)" 1
}

@test "--like-kubectl takes all at once, with kubectl's other flags, and awaits nothing" {
    deploy_set db 2 "$(steered stop never)"
    run_pod other
    make_budget db db '{"minAvailable": 2}'
    drain --like-kubectl --ignore-daemonsets --pod-selector=app=db --disable-eviction \
        --grace-period=0 --chunk-size=1
    assert_drained
    assert_stdout "pod/db-0 deleted" "pod/db-1 deleted"
    refute_stdout evicting
    has_pods_left 1
}

@test "a second run awaits the replacement of a pod that the first run evicted" {
    deploy web 1 "$(steered stop never)"
    local pod
    pod=$(pod_of web)
    add_spare "$(steered start never)"
    start_drain
    eventually is_terminating "$pod"
    kill "$SPAWNED"
    finish

    start_drain --replacement-timeout=2s
    eventually has_said "$pod is terminating"
    steer "pods/$pod" stop 0
    finish
    assert_not_drained
    assert_told replacement-unavailable error deployment/web
}

@test "an unready StatefulSet pod that is bound to come back is a failure" {
    make_statefulset db 1 "$(steered state NotReady) | .spec.template.spec.nodeName = \"$NODE\""
    eventually exists pods/db-0
    drain
    assert_not_drained
    assert_told pod-returned error pod/db-0
}

# bats test_tags=slow
@test "a pod that its kubelet does not stop is given up on, and never forced" {
    run_pod hung "$(steered stop never)"
    create events '{"metadata": {"name": "kill"}, "type": "Warning", "message": "device is busy",
        "involvedObject": '"$(field pods/hung '.metadata | {kind: "Pod", name, namespace, uid}')"'}'
    capture kubectl-safedrain "$NODE" --force --grace-period=1 --replacement-timeout=3s
    assert_not_drained
    assert_told pod-stuck error "has not stopped it" "device is busy" "could run twice"

    steer "nodes/$NODE" dead true
    eventually has_condition "nodes/$NODE" Ready Unknown
    capture kubectl-safedrain "$NODE" --replacement-timeout=1s
    assert_not_drained
    assert_told pod-stuck error "does not report" "kubectl taint node $NODE"
    exists pods/hung
}

@test "under --allow no-room, the replicas that fit keep serving" {
    deploy web 3 "$(requesting 1)"
    add_spare ".status.capacity.cpu = \"2\" | $(steered start 1)"
    watch_endpoints web 3
    drain --allow no-room
    assert_drained
    assert_equal "$(fewest_ready)" 2
}

@test "an owner that is replaced by another of the same name is not waited for" {
    make_crd Machine
    make_resource Machine vm
    run_pod vm "$(owned_by Machine vm '.controller = true') | $(steered stop never)"
    add_spare
    start_drain
    eventually is_terminating vm
    api DELETE "$(resource_path Machine vm)" >/dev/null
    make_resource Machine vm
    steer pods/vm stop 0
    finish
    assert_drained
}

@test "under --allow replacement-rejected, replicas that are admitted after all keep serving" {
    deploy web 2
    add_spare "$(steered start 1)"
    watch_endpoints web 2
    use_proxy '403 match=POST.*/pods.dryRun times=always'
    drain --allow replacement-rejected
    assert_drained
    assert_told replacement-rejected note
    assert_equal "$(fewest_ready)" 1
}

@test "a pod that is skipped as long overdue is still owed its replacement, also in the next run" {
    deploy web 1 "$(steered stop never)"
    add_spare "$(steered start never)"
    drain --grace-period=1 --skip-wait-for-delete-timeout=1 --replacement-timeout=1s
    assert_not_drained
    assert_stdout skipping
    assert_told replacement-unavailable error deployment/web
    drain --skip-wait-for-delete-timeout=1 --replacement-timeout=1s
    assert_not_drained
    assert_told replacement-owed error deployment/web

    steer "nodes/$SPARE" start 0
    drain --skip-wait-for-delete-timeout=1
    assert_drained
}

@test "a pod that is left to complete, and then sticks in its deletion, is given up on" {
    run_pod task '.metadata.labels["cluster.x-k8s.io/drain"] = "wait-completed"
        | .metadata.finalizers = ["example.com/backup"]'
    spawn kubectl-safedrain "$NODE" --replacement-timeout=1s
    eventually is_cordoned
    api DELETE pods/task >/dev/null
    finish
    assert_not_drained
    assert_told pod-stuck error example.com/backup
}

@test "a work queue's Job that has had a success makes no replacement, and none is awaited" {
    run_job queue '.spec.parallelism = 1'
    add_spare
    set_cordon true
    api PATCH jobs/queue '{"spec": {"parallelism": 3}}' >/dev/null
    local spared="pods?fieldSelector=spec.nodeName=$SPARE,status.phase=Running"
    eventually holds "$spared" '.items | length == 2'
    steer "pods/$(field "$spared" '.items[0].metadata.name')" state Succeeded
    eventually holds jobs/queue '.status.succeeded == 1'
    drain
    assert_drained
}
