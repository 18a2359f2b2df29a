# The end of the output, which is all that a terminal shows.

load helpers

last_line() { tail -n 1 <<<"${stderr:?}"; }

@test "a refusal ends with one command and its cost, and the drain then says what is down" {
    run_pod bare
    deploy cache 1 '.spec.template.spec.volumes = [{name: "scratch", emptyDir: {}}]'
    deploy_set big 1 "$(requesting 4)"
    add_spare '.status.capacity.cpu = "2"'
    refuses
    assert_stderr "to accept that" "big-0 stays down"
    local cost command
    cost=$(tail -n 2 <<<"$stderr" | head -n 1)
    [[ $cost == *bare* && $cost == *cache-* && $cost == *big-0* ]]
    command=$(last_line)
    capture bash -c "${command#To accept that: }"
    assert_drained
    runs_on cache "$SPARE"
    assert_equal "$(last_line)" "Still down: statefulset/big -n $NS, 0 of 1 Ready"
}

@test "a drain that a budget has stopped ends with the --surge command, which finishes it" {
    deploy web
    add_spare
    make_budget guard web '{"minAvailable": 1}'
    time_out_at "waits for its budget" drain
    assert_not_drained
    assert_stderr "moved 0 of 1, 1 serving"
    local command
    command=$(grep 'fix: ' <<<"$stderr" | tail -n 1)
    [[ $command == *--surge ]]
    capture bash -c "${command#*fix: } --timeout=150s"
    assert_drained
    runs_on web "$SPARE"
    refute_stderr "Still down"
}

@test "a drain of several nodes names each pod's node, and counts the pods that stay" {
    run_daemon_set agent
    deploy web
    add_spare
    make_node "$THIRD"
    eventually holds "pods?labelSelector=app=agent" '[.items[].spec.nodeName | values] | length == 3'
    drain "$THIRD"
    assert_drained
    grep -E "^$NS/web-\S+ +$NODE +moved to $SPARE" <<<"$stderr"
    assert_stderr "Left: 2 DaemonSet pods."
}
