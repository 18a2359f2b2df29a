# A drain survives transient faults, and gives a true account of lasting faults.

load helpers

two_workloads() {
    deploy_set db 2
    deploy web
    add_spare "$(steered start 1)"
}

assert_all_moved() {
    assert_drained && runs_on db "$SPARE" 2 && runs_on web "$SPARE"
}

plan_says() { drain --dry-run && assert_stderr "$1"; }

@test "503s and broken watches during the wait" {
    two_workloads
    steer "nodes/$SPARE" start never
    use_proxy
    start_drain
    eventually has_said "pod/db-1 evicted"
    add_fault '503 times=3' 'gone on=watch'
    reset_connections
    eventually assert_fired 503 3
    steer "nodes/$SPARE" start 0
    finish
    assert_all_moved
}

@test "resets, cut bodies, error pages and 429s at seeded points, with latency" {
    two_workloads
    watch_endpoints db 2
    use_proxy --latency 0.1 'reset|cut at=1-6' 'html|429|503 at=7-16' 'reset|cut|html at=17-26' \
        '429|503 match=POST.*/eviction retry-after=1'
    drain --surge
    assert_all_moved
    refute_told not-checked
    assert_equal "$(fewest_ready)" 1
}

@test "every write happens once without its reply" {
    two_workloads
    watch_endpoints web 1
    use_proxy 'lost-reply on=write match=PATCH.*/nodes/' 'lost-reply on=write match=PATCH.*/pods/' \
        'lost-reply match=POST.*/db-1/eviction' 'lost-reply match=POST.*/web-.*/eviction'
    drain --surge
    assert_all_moved
    assert_fired lost-reply 4
    assert_stdout "node/$NODE cordoned"
    drain --undo
    is_open
}

# bats test_tags=slow
@test "the API server restarts midway" {
    use_private_cluster
    make_node "$NODE"
    two_workloads
    steer "nodes/$SPARE" start never
    start_drain
    eventually has_said "pod/db-1 evicted"
    apiserver restart
    steer "nodes/$SPARE" start 0
    finish
    assert_all_moved

    # The status ConfigMap is cluster-wide, so it is tried here.
    make_node "$THIRD" '.status.capacity.pods = "0"'
    NS=kube-system create configmaps '{"metadata": {"name": "cluster-autoscaler-status"}}'
    NODE=$SPARE drain --dry-run
    assert_status 0
    assert_told no-room warning autoscaler
}

# bats test_tags=slow
@test "a server that goes silent ends the drain at its timeout, with the node's state" {
    deploy web
    add_spare
    use_proxy 'silence match=POST.*/eviction times=always'
    time_out_at "had not answered" drain
    assert_not_drained
    assert_told eviction-failed error "had not answered"
    runs_on web "$NODE"
}

@test "SIGTERM says that the node is cordoned, in one JSON document" {
    two_workloads
    steer "nodes/$SPARE" start never
    start_drain -o json
    eventually has_pods_left 1
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    assert_json '.nodes == [{name: "'"$NODE"'", cordoned: true, drained: false}]'
    assert_finding node-not-drained warning --undo
}

@test "a token that expires midway stops the drain, and a run with a new one takes over" {
    two_workloads
    steer "nodes/$SPARE" start never
    start_proxy 'expired match=POST.*/db-0/eviction'
    KUBECONFIG=$PWD/proxy.kubeconfig start_drain
    eventually has_said "pod/db-1 evicted"
    steer "nodes/$SPARE" start 0
    finish
    assert_fired expired
    assert_not_drained
    assert_told eviction-failed error pod/db-0 "log in again"
    has_pods_left 1
    drain
    assert_all_moved
}

@test "a full disk on stdout does not stop the drain halfway, and is not exit 0" {
    deploy web
    add_spare
    capture bash -c "kubectl-safedrain $NODE >/dev/full"
    assert_status 2
    assert_stderr "could not write"
    runs_on web "$SPARE"
}

@test "a closed pipe on both streams does not stop the drain halfway, and is not exit 0" {
    deploy web 2
    add_spare
    # shellcheck disable=SC2016 # The inner shell expands it.
    capture env --default-signal bash -c 'exec &> >(:); wait $!; kubectl-safedrain "$0"' "$NODE"
    assert_status 2
    runs_on web "$SPARE" 2
    holds "nodes/$NODE" '.spec.unschedulable and .metadata.annotations["safedrain.owed"] == null'
}

# bats test_tags=slow
@test "an aggregated API that is down leaves its owners unknown, and holds up nothing else" {
    # It would stall the garbage collector and the quotas of other cases.
    use_private_cluster
    make_node "$NODE"
    deploy web
    create /apis/apiregistration.k8s.io/v1/apiservices '{"metadata": {"name": "v1.'"$GROUP"'"},
        "spec": {"group": "'"$GROUP"'", "version": "v1", "groupPriorityMinimum": 1,
                 "versionPriority": 1, "service": {"namespace": "'"$NS"'", "name": "absent"}}}'
    run_pod part '.metadata.ownerReferences = [{apiVersion: "'"$GROUP"'/v1", kind: "Widget",
        name: "w", uid: "1"}]'
    add_spare
    eventually plan_says "$GROUP is down"

    refuses
    assert_told pod-not-recreated error "could not be looked up" "kubectl get Widget.$GROUP w"
    assert_told not-checked warning "the API $GROUP is down"
    drain --force -o json
    assert_status 0
    assert_json '.result == "incomplete" and .nodes[0].drained'
    runs_on web "$SPARE"
}

@test "escape codes, quotes and newlines from the cluster stay text" {
    run_pod odd '.metadata.ownerReferences = [{apiVersion: "'"$GROUP"'/v1", kind: "K\u001b[2J",
        name: "a\"b\nnode/x drained; id", uid: "1", controller: true}]'
    drain --dry-run
    assert_status 1
    refute_said $'\e' $'\nnode/x drained'
    assert_stderr '\x1b[2J'
    drain -o json
    assert_json '.findings[0].message | contains("a\"b\nnode/x")'
}
