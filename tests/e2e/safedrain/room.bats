# --make-room: a pod that fits nowhere, while the room exists in pieces.

load roll

# big needs 6 of 8 cpu. $SPARE runs two pods of 2, and $THIRD has 3 cpu in all.
scatter_room() {
    deploy big 1 "$(requesting 6)"
    set_cordon true
    add_spare '.metadata.annotations["kubelet.test/taint-cordon"] = "true"'
    deploy small 2 "$(requesting 2)"
    make_node "$THIRD" '.status.capacity = {cpu: "3", memory: "32Gi", pods: "110"}'
    set_cordon false
}

is_closed_for_room() {
    holds "nodes/$SPARE" ".spec.unschedulable
        and (.metadata.annotations[\"safedrain.cordon\"] | fromjson | .roomFor == [\"$NODE\"])"
}
spare_is_clean() {
    holds "nodes/$SPARE" '(.spec.unschedulable | not)
        and all(.metadata.annotations // {} | keys[]; startswith("safedrain.") | not)'
}

# stop_while_making_room SIGNAL: while the replacement of a small pod is starting.
stop_while_making_room() {
    start_drain --make-room --surge
    eventually holds "pods?fieldSelector=spec.nodeName=$THIRD" '.items | length == 1'
    eventually has_said ContainerCreating
    is_closed_for_room
    kill "-$1" "$SPAWNED"
    finish
}

@test "no-room offers --make-room, the plans show its moves, and the last line drains the node" {
    scatter_room
    capture kubectl-safedrain --check "$NODE"
    assert_status 1
    assert_stdout "--make-room"
    drain --dry-run --make-room
    assert_status 0
    assert_stdout "makes room"
    assert_told room-planned note "off $SPARE first" "$NS/big-"
    runs_on small "$SPARE" 2

    refuses
    assert_told no-room error "The room exists in pieces"
    local command
    command=$(tail -n 1 <<<"${stderr:?}")
    capture bash -c "${command#To go on: }"
    assert_drained
    runs_on big "$SPARE"
    spare_is_clean
}

@test "the cordon that makes room is lifted after Ctrl-C, and after a kill by --undo or the next run" {
    scatter_room
    steer "nodes/$THIRD" start never
    stop_while_making_room INT
    assert_status 130
    spare_is_clean
    eventually runs_on small "$SPARE" 2

    stop_while_making_room KILL
    is_closed_for_room
    drain --undo
    assert_status 0
    assert_stdout "surge reverted" "node/$SPARE uncordoned" "node/$NODE uncordoned"
    pool_is_clean
    eventually runs_on small "$SPARE" 2

    stop_while_making_room KILL
    steer "nodes/$THIRD" start 0
    drain --make-room
    assert_drained
    runs_on big "$SPARE"
    spare_is_clean
}

@test "the run after a kill waits for the replacement of a pod that has given way" {
    scatter_room
    steer "nodes/$THIRD" start never
    start_drain --make-room
    eventually has_said ContainerCreating
    kill -KILL "$SPAWNED"
    finish

    start_drain --make-room
    eventually has_said "owed a pod"
    has_pods_left 1
    steer "nodes/$THIRD" start 0
    finish
    assert_drained
}

@test "a roll takes over a cordon that a killed drain has set to make room" {
    add_spare
    api PATCH "nodes/$SPARE?fieldManager=kubectl-safedrain" '{"spec": {"unschedulable": true},
        "metadata": {"annotations": {"safedrain.cordon": "{\"version\": 1, \"roomFor\": [\"gone\"]}"}}}' \
        >/dev/null
    roll --no-reboot
    assert_status 0
    has_worked_on a b
    pool_is_clean
}
