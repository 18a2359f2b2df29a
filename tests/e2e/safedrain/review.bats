# The cluster changes under a drain, and each eviction is judged on the facts of its moment.

load helpers

# Starts a drain of a workload with two or more pods, and waits until the first replacement hangs.
stall_drain() {
    add_spare "$(steered start never)"
    start_drain "$@"
    eventually has_said "is in ContainerCreating"
}
resume_drain() { steer "nodes/$SPARE" start; }

@test "a pod whose owner has gone is held as a bare pod, until a new owner adopts it" {
    deploy_set db 2
    stall_drain
    api DELETE statefulsets/db '{"propagationPolicy": "Orphan"}' >/dev/null
    eventually is_gone statefulsets/db
    resume_drain
    eventually has_said "The drain holds the pod"
    has_pods_left 1

    make_statefulset db 2
    finish
    assert_drained
    assert_told pod-not-recreated warning pod/db-0
    runs_on db "$SPARE" 2
}

@test "a claim that is deleted midway holds its pod, and the drain ends with the plan's finding" {
    make_claim data
    deploy_set db 1 "$(mounting data)"
    make_budget db db '{"minAvailable": 1}'
    add_spare
    start_drain --replacement-timeout=1s
    eventually has_said "waits for its budget"
    api DELETE persistentvolumeclaims/data >/dev/null
    api DELETE poddisruptionbudgets/db >/dev/null
    finish
    assert_not_drained
    assert_told claim-deleted error pod/db-0 "--allow claim-deleted"
    has_pods_left 1
}

@test "a node that is cordoned midway holds the pods that needed it" {
    deploy web 2
    stall_drain
    set_cordon true "$SPARE"
    resume_drain
    eventually has_said "warning[no-room]"
    has_pods_left 1

    set_cordon false "$SPARE"
    finish
    assert_drained
    runs_on web "$SPARE" 2
}

@test "a node that is cordoned during the plan refuses the drain before its own cordon" {
    deploy web
    add_spare
    use_proxy
    add_fault '503 times=always match=selfsubjectaccessreviews'
    start_drain
    eventually grep -q selfsubjectaccessreviews proxy/faults.log
    set_cordon true "$SPARE"
    clear_faults
    finish
    assert_status 1
    assert_told no-room error
    is_open
}

@test "the last pod that serves is held once its budget no longer selects it" {
    deploy_set db 1 '.spec.podManagementPolicy = "Parallel"'
    add_spare
    set_cordon true
    api PATCH statefulsets/db '{"spec": {"replicas": 2}}' >/dev/null
    eventually has_ready statefulsets/db
    api PATCH pods/db-0 '{"metadata": {"labels": {"role": "primary"}}}' >/dev/null
    create poddisruptionbudgets '{"metadata": {"name": "primary"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"role": "primary"}}}}'
    eventually holds poddisruptionbudgets/primary '.status.currentHealthy == 1'
    start_drain
    eventually has_said "waits for its budget"

    steer pods/db-1 state NotReady
    eventually has_condition pods/db-1 Ready False
    api PATCH pods/db-0 '{"metadata": {"labels": {"role": null}}}' >/dev/null
    eventually has_said "holding db-0"
    has_pods_left 1

    steer pods/db-1 state
    finish
    assert_drained
}

@test "a 404 that does not name the owner is not its deletion" {
    deploy_set db 2
    use_proxy
    stall_drain --force
    add_fault '404 times=always match=GET.*/statefulsets/db'
    resume_drain
    eventually has_said "It cannot be checked again"
    has_pods_left 1

    clear_faults
    finish
    assert_drained
    refute_told pod-not-recreated
    runs_on db "$SPARE" 2
}

@test "a pod that arrives while a volume detaches is found" {
    local attachments=/apis/storage.k8s.io/v1/volumeattachments
    create "$attachments" '{"metadata": {"name": "'"$ID"'"}, "spec": {"nodeName": "'"$NODE"'",
        "attacher": "disk.example.com", "source": {"persistentVolumeName": "'"$ID"'"}}}'
    start_drain
    eventually has_said "to detach"
    run_pod late ".spec.nodeName = \"$NODE\""
    api DELETE "$attachments/$ID" >/dev/null
    finish
    assert_not_drained
    assert_told pod-not-recreated error pod/late
}

@test "a replacement that fails while a volume detaches is awaited again" {
    local attachments=/apis/storage.k8s.io/v1/volumeattachments
    create "$attachments" '{"metadata": {"name": "'"$ID"'"}, "spec": {"nodeName": "'"$NODE"'",
        "attacher": "disk.example.com", "source": {"persistentVolumeName": "'"$ID"'"}}}'
    deploy_set db
    add_spare
    start_drain
    eventually has_said "to detach"
    steer pods/db-0 state CrashLoopBackOff
    eventually has_condition pods/db-0 Ready False
    sleep 1 # For this long, the drain trusts its last look.
    api DELETE "$attachments/$ID" >/dev/null
    eventually has_said CrashLoopBackOff
    refute has_said "node/$NODE drained"
    steer pods/db-0 state Running
    finish
    assert_drained
}

@test "a node that is cordoned at the same instant has the drain take back its own cordon" {
    deploy web
    add_spare
    use_proxy
    add_fault "503 times=always match=^PATCH.*nodes/$NODE"
    start_drain
    eventually grep -q PATCH proxy/faults.log
    set_cordon true "$SPARE"
    clear_faults
    finish
    assert_status 1
    assert_told no-room error
    assert_stdout "node/$NODE uncordoned"
    assert_stderr "Nothing was changed, and no node is cordoned"
    is_open
    runs_on web "$NODE"
}

@test "of two drains that need the same room, the first by name gets it" {
    deploy_set one 1 "$(requesting 5)"
    make_node "$THIRD"
    deploy_set two 1 "$(requesting 5)"
    make_budget one one '{"minAvailable": 1}'
    make_budget two two '{"minAvailable": 1}'
    add_spare
    make_node "$ID-d"
    spawn kubectl-safedrain "$THIRD"
    eventually has_said "waits for its budget"
    start_drain
    eventually has_said "waits for its budget"

    set_cordon true "$ID-d"
    api DELETE poddisruptionbudgets >/dev/null
    finish
    assert_drained
    runs_on one "$SPARE"
    runs_on two "$THIRD"
}

@test "the room that another drain is owed counts as taken" {
    deploy_set two 1 "$(requesting 5)"
    make_node "$THIRD"
    deploy_set one 1 "$(requesting 5) | $(steered stop never)"
    add_spare
    spawn kubectl-safedrain "$THIRD"
    eventually is_terminating one-0
    refuses
    assert_told no-room error pod/two-0 "the drain of $THIRD needs room too, for $NS/one-0"
    assert_told other-drain note "node/$THIRD"
}

@test "--undo warns of a node that pods still cannot use" {
    drain
    steer "nodes/$NODE" dead true
    eventually has_condition "nodes/$NODE" Ready Unknown
    drain --undo --strict
    assert_status 0
    assert_told node-unusable warning "is not Ready"
    is_open
}
