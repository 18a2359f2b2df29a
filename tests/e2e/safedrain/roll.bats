# --rolling: the order of the nodes, and what stops a roll.
# shellcheck disable=SC2016 # The hooks expand $NODE.

load roll

# bats test_tags=smoke
@test "each node is drained, worked on and uncordoned, and the marks are gone at the end" {
    deploy web 2
    add_spare
    echo 'kubectl get pods --field-selector "spec.nodeName=$NODE" -o name >>found; echo "it is patched"' >hook
    roll --no-reboot --dry-run
    assert_stdout "node/$NODE would be next:"
    assert_stderr "Would roll 2 of 2 nodes. Nothing was changed." "Would be done: $NODE, $SPARE"
    roll --no-reboot
    assert_status 0
    has_worked_on a b
    assert_equal "$(<found)" ''
    assert_stderr "$NODE| it is patched" "Rolled 2 of 2 nodes" "No spread is uneven" "Done: $NODE, $SPARE"
    runs_on web "$NODE" 2
    pool_is_clean
}

@test "a node is not back until it has a new boot ID and its DaemonSet pods are Ready" {
    run_daemon_set agent
    set_boot_id "$NODE" first
    echo 'exit 255' >hook
    start_roll --wait-reboot
    eventually has_said "has not rebooted"
    steer "pods/$(pod_of agent)" state NotReady
    eventually holds pods 'all(.items[].status.conditions[] | select(.type == "Ready"); .status == "False")'
    set_boot_id "$NODE" second
    eventually has_said "waiting for 1 pod: $NS/agent-"
    is_cordoned
    steer "pods/$(pod_of agent)" state Running
    finish
    assert_status 0
    has_worked_on a
    pool_is_clean
}

@test "exit 255 with no reboot is a failure, and the next run repeats the command" {
    set_boot_id "$NODE" first
    echo 'exit 255' >hook
    time_out_at "has not rebooted" roll --wait-reboot
    assert_told command-failed error "no reboot followed"
    is_cordoned
    rm hook
    : >worked
    roll --no-reboot
    assert_status 0
    has_worked_on a
}

@test "a failed command stops the roll, and the last line goes on from that node" {
    add_spare
    make_node "$THIRD"
    echo '[ "$NODE" != "$ID-b" ] || exit 3' >hook
    roll --no-reboot
    assert_status 1
    assert_told command-failed error "$SPARE" "exit code 3"
    assert_stderr "Done: $NODE" "Not started: $THIRD" "Failed: $SPARE (still cordoned)"
    holds "nodes/$SPARE" .spec.unschedulable
    local command
    command=$(tail -n 1 <<<"${stderr:?}")

    capture kubectl-safedrain -l "pool=$ID" --rolling
    assert_status 2
    assert_stderr "give --exec again"

    capture kubectl-safedrain "$THIRD" --rolling
    assert_status 1
    assert_told other-roll error "1 of 3 done"

    rm hook
    make_node "$ID-d"
    capture bash -c "${command#To go on: }"
    assert_status 0
    assert_told node-not-in-roll note "$ID-d"
    has_worked_on a b b c
    pool_is_clean
}

@test "a blocked node is tried again last, and is skipped if it is still blocked" {
    run_pod short-lived
    add_spare
    run_pod bare ".spec.nodeName = \"$SPARE\""
    make_node "$THIRD"
    echo 'kubectl delete pod short-lived --ignore-not-found' >hook
    roll --no-reboot -o json
    assert_status 1
    has_worked_on c a
    assert_json '[.nodes[] | .state, .cordoned] == ["done", false, "skipped", false, "done", false]'
    assert_json '[.findings[] | select(.severity == "error") | .object.name] == ["bare"]'
    exists pods/bare

    capture kubectl-safedrain -l "pool=$ID" --rolling --undo
    assert_status 0
    assert_stdout "2 of 3 nodes done"
    pool_is_clean
}

@test "a workload that is left down stops the roll before the command" {
    deploy web
    add_spare "$(steered start never)"
    roll --no-reboot --replacement-timeout=2s
    assert_status 1
    assert_stderr "Still down: deployment/web" "Failed: $NODE (still cordoned)"
    has_worked_on
}

@test "nodes go together only within a zone, and a cordon of someone else's stays" {
    add_spare
    make_node "$THIRD"
    local each
    for each in a:one b:two c:one; do
        api PATCH "nodes/$ID-${each%:*}" \
            '{"metadata": {"labels": {"topology.kubernetes.io/zone": "'"${each#*:}"'"}}}' >/dev/null
    done
    kubectl-safedrain "$THIRD" --reason 'a bad disk'
    echo 'kubectl get nodes -l "pool=$ID" --field-selector spec.unschedulable=true -o name | xargs >"$NODE"' >hook
    roll --no-reboot --max-nodes 3
    assert_status 0
    assert_equal "$(<"$NODE")" "node/$NODE node/$THIRD"
    assert_equal "$(tail -n 1 worked)" "$SPARE"
    assert_equal "$(<"$SPARE")" "node/$SPARE node/$THIRD"
    assert_told cordon-not-ours warning "$THIRD" "a bad disk"
    holds "nodes/$THIRD" .spec.unschedulable
}

@test "Ctrl-C lets the next run in at once, and --stop-after starts no further node" {
    add_spare
    make_node "$ID-0"
    run_pod bare ".spec.nodeName = \"$ID-0\""
    echo 'exec sleep 300' >hook
    start_roll --no-reboot
    eventually has_worked_on a
    kill -INT "$SPAWNED"
    finish
    assert_status 130
    assert_stderr "Unfinished: $NODE (still cordoned)" "Skipped: $ID-0" "To go on:"

    # The node that is under way is finished all the same.
    rm hook
    roll --no-reboot --stop-after 1ms
    assert_status 1
    assert_told roll-unfinished error --stop-after
    has_worked_on a a
    is_open
}

@test "a run that wakes up after another has taken its roll lifts no cordon" {
    add_spare
    echo 'until [ -f wake ]; do sleep 0.1; done' >hook
    start_roll --no-reboot
    eventually has_worked_on a
    kill -STOP "$SPAWNED"
    age_heartbeat
    capture kubectl-safedrain -l "pool=$ID" --rolling --exec false --no-reboot
    assert_told command-failed error "$NODE"

    touch wake
    kill -CONT "$SPAWNED"
    finish
    assert_status 1
    assert_told roll-running error "Another run"
    is_cordoned
}

@test "a node that the command deletes is done once a new node is Ready, also after a kill" {
    deploy web
    add_spare
    echo '[ "$NODE" != "$ID-a" ] || kubectl delete node "$NODE"' >hook
    echo '[ "$NODE" != "$ID-b" ] || until [ -f go ]; do sleep 0.1; done' >>hook
    start_roll --no-reboot
    eventually has_said "has been deleted"
    kill -KILL "$SPAWNED"
    finish

    roll --no-reboot
    assert_status 1
    assert_told roll-running error "by admin" "try again in"

    age_heartbeat
    start_roll --no-reboot
    eventually has_said "has been deleted"
    has_worked_on a
    make_node "$THIRD"
    eventually has_worked_on a b
    make_node "$ID-d"
    touch go
    finish
    assert_status 0
    assert_told node-not-in-roll note "$ID-d"
    assert_stderr "$THIRD (in place of $NODE)"
    has_worked_on a b
    runs_on web "$THIRD"
    pool_is_clean
}

# All that a roll stores, but for its heartbeat and its times.
stored_state() {
    field "nodes?labelSelector=pool=$ID" '.items[] | .spec.unschedulable,
        (.metadata.annotations | del(.["safedrain.roll-heartbeat"]) | tojson | gsub("[0-9:T-]+Z"; ""))'
    field pods '.items[].metadata | select(.deletionTimestamp == null) | .uid'
}

# kill_roll_after_write N: as kill_after_write, but heartbeats do not count.
kill_roll_after_write() {
    local log=proxy/faults.log holds
    holds=$(wc -l <$log)
    add_fault "hold at=$1 match=^(?!.*(heartbeat|reviews))"
    spawn "${ROLL[@]}" --no-reboot
    eventually is_held_again_or_ended
    if is_running; then kill -KILL "$SPAWNED"; fi
    finish
    clear_faults
    age_heartbeat
}

is_held_again_or_ended() { (($(wc -l <"$log") > holds)) || has_ended; }

# bats test_tags=slow
@test "a roll that is killed after each of its writes goes on, and works on each node once" {
    deploy web 2
    add_spare
    watch_endpoints web 2
    prepare_roll
    use_proxy
    local write=1 kills=0 before
    while ((++kills < 60)); do
        before=$(stored_state)
        kill_roll_after_write "$write" 2>/dev/null
        # The last write removes the last mark, after which a run would begin a new roll.
        if ((status != 137)) || pool_is_clean &>/dev/null; then break; fi
        # A run may repeat a write before it makes a new one.
        if [[ $(stored_state) == "$before" ]]; then write=$((write + 1)); else write=1; fi
    done
    ((kills > 15))
    has_worked_on a b
    pool_is_clean
    eventually runs_on web "$NODE" 2
    assert_equal "$(jq --slurp 'map([.object.endpoints[]? | select(.conditions.ready)] | length) | min' \
        endpoints.log)" 1
}
