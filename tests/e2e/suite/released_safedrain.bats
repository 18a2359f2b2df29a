#!/usr/bin/env bats
# The JSON fields, exit codes and annotations that safedrain was released with.

load ../safedrain/helpers
load released

# interrupt_surge POD: stops a drain once the ReplicaSet of web has made a pod in place of that one.
interrupt_surge() {
    start_drain --surge -o json
    eventually holds "pods/$1" '.metadata.annotations["safedrain.surge"]'
    eventually holds "pods?labelSelector=app=web" '.items | length == 2'
    kill -INT "$SPAWNED"
    finish
}

# Cordons the node as the released safedrain did.
cordon_with_sample() {
    api_succeeds PATCH "nodes/$NODE?fieldManager=kubectl-safedrain" \
        "$(with_sample safedrain.cordon cordon-mark-v1.json | jq '.spec.unschedulable = true')"
}

# Cordons the node as a person would, with the taint that a cordon gets in production.
cordon_by_hand() {
    set_cordon false
    api_succeeds PATCH "nodes/$NODE" '{"metadata": {"annotations": {"kubelet.test/taint-cordon": "true"}},
        "spec": {"unschedulable": true, "taints": [{"key": "node.kubernetes.io/unschedulable",
                 "effect": "NoSchedule", "timeAdded": "2026-03-01T02:00:00Z"}]}}'
}

# owe_web SAMPLE: stores a record that says that web is owed a pod.
owe_web() {
    api_succeeds PATCH "nodes/$NODE" "$(with_sample safedrain.owed "$1" ".workloads[0] += {
        namespace: \"$NS\", family: \"$NS/web\", uid: \"$(field deployments/web .metadata.uid)\"}")"
}

assert_web_is_owed() {
    drain --replacement-timeout=1s -o json
    assert_status 1 &&
        assert_json 'any(.findings[]; .code == "replacement-owed" and .object.name == "web")'
}

@test "safedrain's JSON fields and exit codes are as released" {
    local skip=--skip-wait-for-delete-timeout=1
    run_pod stuck "$(steered stop never) | .spec.terminationGracePeriodSeconds = 1"
    api_succeeds DELETE pods/stuck
    deploy web
    deploy_set db
    run_pod bare
    run_daemon_set agent
    run_job batch '.spec.template.metadata.labels["cluster.x-k8s.io/drain"] = "wait-completed"'
    make_budget web web '{"maxUnavailable": 1}'
    add_spare
    eventually holds pods/stuck '.metadata.deletionTimestamp | fromdate < now - 2'
    record safedrain refused "node/$NODE" --surge "$skip"
    record safedrain dry-run "$NODE" --dry-run --force "$skip"
    record safedrain check-flags --check "$NODE" "$skip"
    make_budget db db '{"maxUnavailable": 0}'
    record safedrain check-blocked --check "$NODE" --group-by app "$skip"
    api_succeeds DELETE poddisruptionbudgets/db
    steer "pods/$(pod_of batch)" state Succeeded
    steer pods/stuck stop 0
    record safedrain drained "$NODE" --force --timeout=5m
    record safedrain check-ok --check "$NODE"
    record safedrain undone "$NODE" --undo

    steer "nodes/$NODE" start never
    NODE=$SPARE interrupt_surge "$(pod_of web)"
    record_result safedrain sigint
    record safedrain open-surge "$SPARE" --dry-run --pod-selector app=web
    set_cordon true
    record safedrain other-cordon "$NODE" --undo
    make_node "$THIRD" && make_node "$ID-d"
    record safedrain roll-failed "$THIRD" "$ID-d" --rolling --exec false --no-reboot
    record safedrain rolled "$THIRD" "$ID-d" --rolling --exec true --no-reboot
    assert_as_released safedrain
}

@test "safedrain writes its cordon mark, surge record and record of owed replacements as released" {
    deploy web
    local pod
    pod=$(pod_of web)
    add_spare "$(steered start never)"
    interrupt_surge "$pod"
    assert_stored_like cordon-mark-v1.json "nodes/$NODE" safedrain.cordon
    assert_stored_like surge-record-v1.json "pods/$pod" safedrain.surge
    assert_stored_like owed-v1.json "nodes/$NODE" safedrain.owed

    cordon_by_hand
    drain --replacement-timeout=1s
    assert_stored_like owed-under-other-cordon-v1.json "nodes/$NODE" safedrain.owed
}

@test "--undo takes back a released cordon mark and surge record" {
    deploy web
    local pod hash set
    pod=$(pod_of web)
    hash=$(field "pods/$pod" '.metadata.labels["pod-template-hash"]')
    set=$(field "pods/$pod" '.metadata.ownerReferences[0] | {replicaSet: .name, replicaSetUID: .uid}')
    cordon_with_sample
    api_succeeds PATCH "pods/$pod" "$(with_sample safedrain.surge surge-record-v1.json \
        ". + $set | .hash = \"$hash\"" | jq '.metadata.labels["pod-template-hash"] = null')"
    eventually holds "pods/$pod" '.metadata.ownerReferences == null'

    drain --undo --strict
    assert_status 0
    holds "nodes/$NODE" '.spec.unschedulable == null and .metadata.annotations["safedrain.cordon"] == null'
    holds "pods/$pod" ".metadata | .labels[\"pod-template-hash\"] == \"$hash\"
        and .annotations[\"safedrain.surge\"] == null"
}

@test "a drain waits for what a released record says is owed" {
    cordon_with_sample
    make_deployment web 1 '.spec.template.spec.nodeSelector.zone = "b"'
    eventually holds pods '.items | length == 1'
    owe_web owed-v1.json
    assert_web_is_owed

    cordon_by_hand
    owe_web owed-under-other-cordon-v1.json
    assert_web_is_owed

    make_node "$SPARE" '.metadata.labels.zone = "b"'
    drain
    assert_status 0
    runs_on web "$SPARE"
    assert_equal "$(annotation_of "nodes/$NODE" safedrain.owed)" null
}

@test "a roll writes its marks as released, and goes on from released marks" {
    add_spare
    local roll=(kubectl-safedrain -l "pool=$ID" --rolling --no-reboot)
    # shellcheck disable=SC2016 # The command expands it.
    capture "${roll[@]}" --exec 'kubectl get node "$ID-b" -o json >keeper; false'
    assert_stored_like roll-mark-v1.json "nodes/$NODE" safedrain.roll
    jq -r '.metadata.annotations["safedrain.roll-heartbeat"]' keeper >heartbeat
    released stored "$SAMPLES/roll-heartbeat-v1.json" heartbeat

    set_cordon false
    local mark=".selector = \"pool=$ID\""
    api_succeeds PATCH "nodes/$NODE" "$(with_sample safedrain.roll roll-mark-v1.json "$mark | .step = \"done\"")"
    api_succeeds PATCH "nodes/$SPARE" "$(with_sample safedrain.roll roll-mark-v1.json "$mark")"
    api_succeeds PATCH "nodes/$SPARE" "$(with_sample safedrain.roll-heartbeat roll-heartbeat-v1.json \
        ".working = [\"$SPARE\"]")"
    # shellcheck disable=SC2016
    capture "${roll[@]}" --exec 'echo "$NODE" >>worked'
    assert_status 0
    assert_equal "$(<worked)" "$SPARE"
}
