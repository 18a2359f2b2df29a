# The cordon's reason, and --undo --wait.

load roll

@test "the reason is stored and posted, and --undo says whose cordon it lifts" {
    need_kubernetes 1.28
    drain --reason 'kernel "6.1"'
    assert_drained
    kubectl describe node "$NODE" | grep -F 'Cordoned by admin: kernel "6.1"'
    drain --reason 'a new disk'
    drain --undo
    assert_status 0
    assert_stderr "$NODE was cordoned by admin" "ago: a new disk"
    is_open
}

@test "--undo --wait-reboot waits for a new boot ID, and then for a pod that can run only there" {
    deploy pinned 1 ".spec.template.spec.nodeSelector[\"kubernetes.io/hostname\"] = \"$NODE\""
    add_spare
    make_pod hopeless "$(requesting 100) | .spec.nodeSelector.pool = \"none\""
    set_boot_id "$NODE" old
    drain --allow pod-pinned
    # A reboot from before the latest drain does not count.
    set_boot_id "$NODE" first
    drain
    assert_drained
    steer "nodes/$NODE" start never

    start_drain --undo --wait --wait-reboot
    eventually has_said "has not rebooted"
    is_cordoned
    set_boot_id "$NODE" second
    eventually has_said "waiting for 1 pod: $NS/pinned-"
    is_open
    steer "nodes/$NODE" start 0
    finish
    assert_status 0
    assert_stdout "node/$NODE uncordoned" "node/$NODE is back"
    runs_on pinned "$NODE"
}

@test "a DaemonSet pod is awaited only if it was Ready before the drain" {
    run_daemon_set agent
    run_daemon_set broken
    steer "pods/$(pod_of broken)" state CrashLoopBackOff
    eventually holds daemonsets/broken '.status.numberReady == 0'
    drain
    steer "pods/$(pod_of agent)" state CrashLoopBackOff
    eventually holds daemonsets/agent '.status.numberReady == 0'
    time_out_at "waiting for 1 pod" drain --undo --wait
    assert_told pod-not-back error pod/agent- CrashLoopBackOff
    refute_stderr pod/broken-
    is_cordoned

    local command
    command=$(grep -o 'kubectl safedrain.*' <<<"${stderr:?}" | tail -n 1)
    capture bash -c "$command"
    assert_status 0
    is_open
}

@test "a reboot cannot be told without our mark" {
    set_cordon true
    drain --undo --wait --wait-reboot
    assert_status 2
    assert_told reboot-unknown error "$NODE"
    is_cordoned
}
