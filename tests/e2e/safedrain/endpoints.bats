# A pod leaves its Services before it is evicted. tests/nodes shows that no request fails.

load helpers

# Prints what the account `ops` asked of the pods whose names start with $1, in order.
steps_for() {
    requests_of ops '.verb | IN("create", "patch")' | sed -n -E "\\#/pods/$1#{
        s#.*/eviction\\?dryRun=All#try#p; s#.*/eviction\$#evict#p; s#.*/status.*#mark#p}" | xargs
}

is_withdrawn() { holds pods 'any(.items[].status.conditions[]; .reason == "WithdrawnBySafedrain")'; }

@test "a pod is marked as not Ready before its eviction, unless it has a hook or is the last" {
    deploy web 2
    deploy hooked 2 '.spec.template.spec.containers[0].lifecycle.preStop.exec.command = ["true"]'
    deploy solo
    make_service hooked
    make_service solo
    watch_endpoints web 2
    add_spare
    use_account ops
    drain --endpoint-wait=500ms
    assert_drained
    assert_equal "$(steps_for web)" "try mark evict try mark evict"
    assert_equal "$(steps_for hooked)" "evict evict"
    assert_equal "$(steps_for solo)" "evict"
    assert_equal "$(fewest_ready)" 1
}

@test "pods that share a budget leave their Service one by one, and none while it is closed" {
    local name
    for name in a b c; do deploy "$name" 1 '.spec.template.metadata.labels.tier = "web"'; done
    create poddisruptionbudgets '{"metadata": {"name": "web"},
        "spec": {"minAvailable": 3, "selector": {"matchLabels": {"tier": "web"}}}}'
    eventually holds poddisruptionbudgets/web '.status.currentHealthy == 3'
    watch_endpoints web 3 '.spec.selector = {tier: "web"}'
    add_spare
    use_account ops
    start_drain --endpoint-wait=500ms
    eventually has_said "waits for its budget"
    refute is_withdrawn

    api PATCH poddisruptionbudgets/web '{"spec": {"minAvailable": 2}}' >/dev/null
    finish
    assert_drained
    assert_equal "$(steps_for '' | grep -o mark | wc -l)" 3
    assert_equal "$(fewest_ready)" 2
}

@test "Ready is restored at once if the eviction is refused, or the drain is interrupted" {
    deploy web 2 "$(steered sync never)"
    watch_endpoints web 2
    add_spare
    use_proxy '400 on=write times=always match=/eviction'
    drain --endpoint-wait=100ms
    assert_not_drained
    assert_fired 400
    runs_on web "$NODE" 2

    start_drain --endpoint-wait=5s
    eventually is_withdrawn
    kill -INT "$SPAWNED"
    finish
    assert_status 130
    runs_on web "$NODE" 2
}

@test "a pod that its kubelet makes Ready again is marked again, but not for ever" {
    deploy_set db 2 "$(steered sync 0.5)"
    watch_endpoints db 2
    add_spare
    use_account ops
    drain --endpoint-wait=5s --pod-selector=statefulset.kubernetes.io/pod-name=db-1
    assert_drained
    assert_equal "$(steps_for db-1)" "try mark mark mark evict"
}

@test "without the permission to patch pods/status, the drain says so once and goes on" {
    deploy web 3
    watch_endpoints web 3
    add_spare
    use_account ops "${DRAIN_PERMISSIONS[@]}" list:endpointslices.discovery.k8s.io
    drain
    assert_drained
    assert_equal "$(grep -c endpoint-not-withdrawn <<<"${stderr:?}")" 1
    assert_told endpoint-not-withdrawn warning "patch on pods/status"
}
