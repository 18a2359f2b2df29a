# --wait-for-jobs, --max-moves, and the narrow form of --allow.

load helpers

@test "a Job that an eviction would fail is left to finish, while other pods move" {
    run_job report '.spec.backoffLimit = 0'
    deploy web
    add_spare
    refuses
    assert_stderr "To go on: kubectl safedrain $NODE --timeout=150s --wait-for-jobs"

    start_drain --wait-for-jobs
    eventually runs_on web "$SPARE"
    runs_on report "$NODE"
    steer "pods/$(pod_of report)" state Succeeded
    finish
    assert_drained
    has_pods_left 0
    eventually has_condition jobs/report Complete
}

@test "after the time of --wait-for-jobs, a Job moves, unless that would fail it" {
    run_job long
    run_job fragile '.spec.backoffLimit = 0'
    add_spare
    start_drain --wait-for-jobs=1s
    eventually runs_on long "$SPARE"
    eventually has_said "The drain holds the pod"
    runs_on fragile "$NODE"
    steer "pods/$(pod_of fragile)" state Succeeded
    finish
    assert_drained
}

@test "--max-moves limits the workloads that move at once" {
    deploy one && deploy two && deploy three
    add_spare "$(steered start never)"
    start_drain --max-moves 2
    eventually has_said "waiting for its turn"
    eventually has_pods_left 1
    consistently 1 has_pods_left 1
    steer "nodes/$SPARE" start 0
    finish
    assert_drained
}

@test "a narrow --allow accepts one workload, and no other" {
    deploy big 1 "$(requesting 3)"
    deploy huge 1 "$(requesting 4)"
    add_spare '.status.capacity.cpu = "2"'
    refuses --allow "no-room:$NS/big"
    assert_told no-room error pod/huge- "--allow no-room:$NS/huge"
    assert_told no-room note pod/big-
    drain --allow "no-room:$NS/big" --allow 'no-room:*/h*'
    assert_drained
}
