# A later run answers for the pods that an earlier run evicted.

load helpers

owes_nothing() { holds "nodes/$NODE" '.metadata.annotations["safedrain.owed"] == null'; }

doomed_web() {
    deploy web
    add_spare "$(steered start never)"
}

# Leaves the node empty, and web down.
fail_once() {
    drain --replacement-timeout=1s
    assert_not_drained && has_pods_left 0
}

assert_still_owed() {
    drain --replacement-timeout=2s
    assert_not_drained && assert_told replacement-owed error /web "--allow replacement-owed" "$@"
}

# bats test_tags=smoke
@test "after a failure, a new run fails until the replacement is up" {
    doomed_web
    fail_once
    assert_still_owed "$(pod_of web)"
    drain --like-kubectl
    assert_drained
    start_drain
    eventually has_said "owed a pod"
    steer "nodes/$SPARE" start 0
    finish
    assert_drained
    runs_on web "$SPARE"
    owes_nothing
}

@test "after kill -9 at the eviction, a new run waits, unless it is told not to" {
    doomed_web
    kill_after_write 3 kubectl-safedrain "$NODE"
    assert_status 137
    eventually holds "pods?fieldSelector=spec.nodeName=$NODE" '.items == []'
    assert_still_owed
    drain --allow replacement-owed
    assert_drained
    owes_nothing
}

@test "the record holds under someone else's cordon, with the permissions of kubectl drain" {
    doomed_web
    set_cordon true
    use_account limited "${DRAIN_PERMISSIONS[@]}"
    fail_once
    assert_still_owed
    api PATCH deployments/web '{"spec": {"replicas": 0}}' >/dev/null
    eventually holds pods '.items == []'
    drain --replacement-timeout=2s
    assert_drained
    assert_told not-checked warning "scaled down or gone"
}

@test "a record from before an uncordon holds no drain, whoever cordons next" {
    doomed_web
    fail_once
    set_cordon false
    set_cordon true
    drain --dry-run
    refute_told replacement-owed
    set_cordon false
    drain
    assert_drained
    owes_nothing
}

@test "a record holds no drain once someone else has lifted their cordon and set it anew" {
    doomed_web
    set_cordon true
    fail_once
    set_cordon false
    set_cordon true
    drain --replacement-timeout=2s
    assert_drained
    owes_nothing
}

@test "a sibling that stays on the node does not pass for the replacement" {
    deploy_set web 2
    add_spare "$(steered start never)"
    local only=--pod-selector=statefulset.kubernetes.io/pod-name=web-1
    drain "$only" --replacement-timeout=1s
    assert_not_drained
    drain "$only" --replacement-timeout=1s
    assert_not_drained
    assert_told replacement-owed error statefulset/web web-1
}

@test "nothing is owed to a workload that is gone or scaled down" {
    deploy_set db
    doomed_web
    fail_once
    api PATCH statefulsets/db '{"spec": {"replicas": 0}}' >/dev/null
    api DELETE deployments/web >/dev/null
    drain --strict
    assert_drained
    owes_nothing
}

@test "--undo removes the record, also where it leaves the cordon" {
    doomed_web
    set_cordon true
    fail_once
    refute owes_nothing
    drain --undo
    is_cordoned
    owes_nothing
}

@test "a record of a newer version is refused" {
    set_cordon true
    api PATCH "nodes/$NODE" '{"metadata": {"annotations": {"safedrain.owed": "{\"version\": 2}"}}}'
    drain
    assert_status 1
    assert_told replacement-owed error "newer safedrain"
}

@test "with no room for the record, nothing is evicted without consent" {
    deploy web
    add_spare
    set_cordon true
    jq -n '{metadata: {annotations: {filler: ("x" * 262000)}}}' >filler.json
    kubectl patch node "$NODE" --type=merge --patch-file=filler.json
    drain
    assert_not_drained
    assert_told drain-not-recorded error "--allow drain-not-recorded"
    runs_on web "$NODE"
    drain --allow drain-not-recorded
    assert_drained
}
