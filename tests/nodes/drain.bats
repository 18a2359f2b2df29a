# What only real kubelets and kube-proxy can show. `make test-nodes` runs these.

load ../e2e/safedrain/helpers

setup() {
    begin_test
    NODE=node-1
    set_cordon false
}

teardown() {
    api DELETE deployments >/dev/null
    end_test
}

# serve REPLICAS [JQ]: all on $NODE. The server takes 2 s to start, and stops at once when told to.
serve() {
    set_cordon true node-2 && set_cordon true node-3
    # shellcheck disable=SC2016 # It is jq's and the container's to expand.
    deploy web "$1" '.spec.template.spec.containers[0] += {
        image: "example.com/busybox:1",
        command: ["sh", "-c",
            "trap exit TERM; echo ok >/tmp/index.html; sleep 2; httpd -f -p 8080 -h /tmp & wait"],
        readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 30}} | '"${2:-.}"
    set_cordon false node-2 && set_cordon false node-3
    make_service web '.spec.ports = [{port: 8080}]'
    eventually holds nodes 'all(.items[]; .spec.taints == null)'
}

# under_traffic COMMAND...: it must move the server. Leaves the requests' tally as the JSON output.
under_traffic() {
    start_traffic
    capture "$@"
    assert_drained
    eventually has_pods_left 0
    stop_traffic "$*"
}

start_traffic() {
    spawn python3 -B "$BATS_TEST_DIRNAME/traffic.py" "http://$(field services/web .spec.clusterIP):8080/"
    eventually has_said sending
}

# stop_traffic TITLE
stop_traffic() {
    eventually is_available deployments/web
    kill -TERM "$SPAWNED"
    finish
    assert_status 0
    echo "# $1: $output" >&3
}

@test "a single replica that surges loses no request" {
    serve 1
    under_traffic kubectl safedrain "$NODE" --surge
    assert_json '.sent > 100 and .failed == 0'
}

@test "three replicas lose no request" {
    serve 3
    under_traffic kubectl safedrain "$NODE"
    assert_json '.sent > 100 and .failed == 0'
}

@test "the control, kubectl drain, loses requests of a single replica" {
    serve 1
    under_traffic kubectl drain "$NODE"
    assert_json '.failed > 0'
}

@test "the control, kubectl drain, loses requests of three replicas" {
    serve 3
    under_traffic kubectl drain "$NODE"
    assert_json '.failed > 0'
}

@test "a pod that a killed drain took out of its Service comes back by itself" {
    serve 2
    local before
    before=$(pods_left)
    use_proxy 'hold on=write match=PATCH.*/pods/.*/status'
    start_drain
    eventually assert_fired hold 1
    kill -KILL "$SPAWNED"
    finish
    eventually runs_on web "$NODE" 2
    assert_equal "$(pods_left)" "$before"
}

@test "a roll restarts each kubelet, and loses no request" {
    serve 2
    start_traffic
    # shellcheck disable=SC2016 # It is the command's to expand.
    capture kubectl safedrain -l pool=shared --rolling --no-reboot \
        --exec 'cd "$NODES_DIR/$NODE" && echo >restart && cat restarted'
    assert_status 0
    assert_stderr node-{1,2,3}'| kubelet restarted' "Rolled 3 of 3 nodes"
    stop_traffic "a roll of three nodes"
    assert_json '.sent > 100 and .failed == 0'
}
