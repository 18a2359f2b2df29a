# --surge and --undo.

load helpers

# One guarded replica, whose surge has begun and cannot end until $SPARE starts pods.
open_surge() {
    deploy web
    POD=$(pod_of web)
    add_spare "$(steered start never)"
    start_drain --surge
    eventually has_said "surging: the new pod"
    kill -INT "$SPAWNED"
    finish
}

has_no_record() { holds pods 'all(.items[]; .metadata.annotations["safedrain.surge"] == null)'; }

# bats test_tags=smoke
@test "one replica under minAvailable 1 moves with no gap and no new revision" {
    deploy web
    make_budget web web '{"minAvailable": 1}'
    add_spare "$(steered start 2)"
    watch_endpoints web 1
    drain --surge --strict -o json
    assert_status 0
    assert_json '.pods[0] | .action == "surge" and .downMillis == 0 and .outageMillis == 0'
    runs_on web "$SPARE"
    assert_equal "$(fewest_ready)" 1
    holds deployments/web '.metadata.generation == 1'
    holds replicasets '.items | length == 1'
}

killed_after_write() {
    deploy web
    make_budget web web '{"minAvailable": 1}'
    add_spare "$(steered start 1)"
    watch_endpoints web 1
    kill_after_write "$1" kubectl-safedrain "$NODE" --surge
    assert_status 137
    drain
    assert_drained
    runs_on web "$SPARE"
    has_no_record
    assert_equal "$(fewest_ready)" 1
}

@test "killed after the cordon, a second surge finishes" {
    drain() { capture kubectl-safedrain "$NODE" --surge --timeout=150s; }
    killed_after_write 1
}

@test "killed after the record, a second surge finishes" {
    drain() { capture kubectl-safedrain "$NODE" --surge --timeout=150s; }
    killed_after_write 2
}

@test "killed after the surge starts, a plain drain finishes the surge" { killed_after_write 3; }

@test "killed after the eviction, a plain drain finishes" { killed_after_write 4; }

@test "several replicas surge within maxSurge" {
    deploy web 2
    add_spare "$(steered start 1)"
    watch_endpoints web 2
    drain --surge
    assert_drained
    assert_equal "$(fewest_ready)" 2
    jq -e --slurp 'map([.object.endpoints[] | select(.conditions.ready)] | length) | max == 3' endpoints.log
}

@test "Ctrl-C says what is open, and --undo takes it all back" {
    open_surge
    assert_status 130
    assert_told node-not-drained warning "still cordoned" "surge is open: $POD" "$NODE --undo"
    holds "pods/$POD" '.metadata.annotations["safedrain.surge"] | fromjson
        | .version == 1 and .deployment == "web" and .replicas == 1
          and keys == ["at", "deployment", "hash", "replicaSet", "replicaSetUID", "replicas", "version"]'
    holds "nodes/$NODE" '.metadata.annotations["safedrain.cordon"] | fromjson | .version == 1 and .by == "admin"'

    drain --undo --dry-run
    assert_stdout "surge reverted (dry run)"
    is_cordoned
    drain --undo
    assert_status 0
    assert_stdout "pod/$POD surge reverted" "node/$NODE uncordoned"
    is_open
    eventually runs_on web "$NODE"
    has_no_record
    holds "nodes/$NODE" '.metadata.annotations["safedrain.cordon"] == null'
}

@test "a drain stops when someone else reverts its surge, though the cordon stays" {
    deploy web
    add_spare "$(steered start never)"
    set_cordon true
    start_drain --surge
    eventually has_said "surging: the new pod"
    drain --undo
    finish
    assert_not_drained
    assert_told eviction-failed error "someone else reverted its surge"
    refute_stderr "surge is open"
    eventually runs_on web "$NODE"
}

@test "after a rollout --undo leaves the serving pod alone, and a drain finishes" {
    open_surge
    api PATCH deployments/web '{"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1}},
        "template": {"metadata": {"annotations": {"v": "2"}}}}}' >/dev/null
    eventually holds replicasets 'any(.items[]; .spec.replicas == 0 and .status.replicas == 0
        and .metadata.annotations["deployment.kubernetes.io/revision"] == "1")'
    eventually holds pods 'any(.items[]; .metadata.annotations.v and .spec.nodeName)'
    drain --undo
    assert_status 1
    assert_told surge-not-reverted error "scaled to 0"
    has_pods_left 1

    steer "nodes/$SPARE" start 0
    drain
    assert_drained
    runs_on web "$SPARE"
}

@test "the surged pod of a deleted Deployment is simply removed" {
    open_surge
    api DELETE deployments/web >/dev/null
    drain
    assert_drained
    is_gone "pods/$POD"
}

@test "a surge whose replacement never starts is handed back" {
    deploy web
    add_spare "$(steered start never)"
    drain --surge --replacement-timeout=2s
    assert_not_drained
    assert_told replacement-unavailable error
    eventually runs_on web "$NODE"
    has_no_record
}

@test "a Service that selects one revision, or a full quota, makes a surge unsafe" {
    deploy canary
    make_service canary ".spec.selector = $(field "pods/$(pod_of canary)" .metadata.labels)"
    add_spare
    refuses --surge --strict
    assert_told surge-unsafe error pod/canary "Service canary selects on pod-template-hash"

    make_quota full '{"pods": "1"}'
    refuses --surge --strict
    assert_told surge-unsafe error "quota has no room"
}

@test "--undo never lifts someone else's cordon, even under a mark that we left" {
    drain
    assert_drained
    set_cordon false
    set_cordon true
    drain
    assert_stdout "already cordoned"
    drain --undo
    assert_status 0
    assert_told cordon-not-ours warning "kubectl uncordon $NODE"
    is_cordoned
}

@test "the role in the manual is enough for every check" {
    deploy web
    make_budget web web '{"minAvailable": 1}'
    add_spare
    use_account documented get:nodes
    sed -n "/^apiVersion: rbac/,/networkpolicies/{s/name: safedrain/name: $ID/; p}" "$ROOT/docs/reference/safedrain.md" |
        api POST clusterroles - >/dev/null
    create clusterrolebindings '{"metadata": {"name": "'"$ID"'"},
        "roleRef": {"kind": "ClusterRole", "name": "'"$ID"'"},
        "subjects": [{"kind": "ServiceAccount", "namespace": "'"$NS"'", "name": "documented"}]}'
    eventually kubectl-safedrain "$NODE" --surge --strict --dry-run
    drain --surge --strict
    assert_drained
    drain --undo
    is_open
}

@test "a surged pod that does not stop holds up no other" {
    deploy web 2 "$(steered stop never)"
    add_spare
    spawn kubectl-safedrain "$NODE" --surge --grace-period=1 --skip-wait-for-delete-timeout=1
    finish
    assert_drained
    has_pods_left 0
    eventually is_available deployments/web
}

@test "a surge whose eviction is refused is handed back, and no other is begun" {
    deploy web 2
    add_spare
    use_proxy '403 match=POST.*/eviction times=always'
    spawn kubectl-safedrain "$NODE" --surge
    finish
    assert_not_drained
    assert_told eviction-failed error
    assert_equal "$(grep -c 'surge reverted' <<<"${output:?}")" 1
    holds pods 'all(.items[].metadata.labels; has("pod-template-hash"))'
}
