#!/usr/bin/env bats
# The fault proxy injects what it says. curl is the client, because it retries nothing.

load ../helpers/all

CURL=(curl --disable --silent --show-error --include --cacert "$CLUSTER_CA"
    --header "Authorization: Bearer $CLUSTER_ADMIN_TOKEN")
readonly CUT_SHORT=18 RESET=56

config_maps() { echo "$PROXY_SERVER/api/v1/namespaces/$NS/configmaps${1:-}"; }
get() { capture "${CURL[@]}" "${@:2}" "$(config_maps "${1:-}")"; }
post() {
    get "${2:-}" --header 'Content-Type: application/json' --data '{"metadata": {"name": "'"$1"'"}}'
}

# Without a version, a watch fails if the server's cache is behind for a moment.
readonly WATCH='?watch=true&resourceVersion=0'

start_watch() { spawn "${CURL[@]}" --no-buffer "$(config_maps "$WATCH")"; }

watch_until_it_reports() {
    start_watch
    create configmaps '{"metadata": {"name": "'"$1"'"}}'
    eventually has_said "\"name\":\"$1\""
}

@test "fault proxy: error replies come at the chosen requests" {
    start_proxy '429 at=2 retry-after=3' '503 at=3' 'html at=4' 'redirect at=5' 'expired at=7'
    local expected
    for expected in '200 OK' 'Retry-After: 3' ServiceUnavailable '<h1>502' 'Location: /api/v1/' \
        '200 OK' Unauthorized Unauthorized; do
        get
        assert_stdout "$expected"
    done
    assert_fired expired 2
    refute assert_fired 503 2
}

@test "fault proxy: a reset loses the write, and a lost reply does not" {
    start_proxy 'reset on=write' 'lost-reply on=write at=2'
    post unreal '?dryRun=All'
    assert_stdout '201 Created'
    post first
    assert_status "$RESET"
    is_gone configmaps/first
    post second
    assert_status "$RESET"
    exists configmaps/second
}

@test "fault proxy: a held reply arrives once the faults are cleared" {
    start_proxy hold
    spawn "${CURL[@]}" --request DELETE "$(config_maps)"
    eventually assert_fired hold
    consistently 1 is_running
    clear_faults
    finish
    assert_stdout '200 OK'
}

@test "fault proxy: bodies and watches are cut short, stall or expire" {
    start_proxy 'cut times=2' 'stall at=3' 'silence at=4'
    get
    assert_status "$CUT_SHORT"
    get "$WATCH"
    assert_status "$CUT_SHORT"
    start_watch
    eventually has_said MODIFIED
    spawn "${CURL[@]}" "$(config_maps)"
    eventually assert_fired silence
    consistently 1 is_running

    add_fault 'gone times=2'
    get
    assert_stdout '200 OK' ConfigMapList
    get "$WATCH"
    assert_stdout '200 OK' '"ERROR"' 410
    get '?continue=abc'
    assert_stdout '410 Gone'
}

@test "fault proxy: open watches go silent or are reset, in both modes" {
    local mode
    for mode in --legacy-discovery --relay; do
        start_proxy "$mode" --latency 0.02
        watch_until_it_reports "before$mode"
        local silenced=$SPAWNED
        silence_connections
        watch_until_it_reports "after$mode"
        consistently 1 refute has_said "after$mode" "$silenced"
        is_running "$silenced"
        reset_connections
        finish
        assert_status "$RESET"
    done
    assert_stdout HTTP/2
}

@test "fault proxy: kubectl works under a prefix, with legacy discovery" {
    use_proxy --prefix /k8s/one --legacy-discovery
    kubectl get serviceaccount default
    proxy_got '.path | startswith("/apis/apps/v1?")'
}

@test "fault proxy: the same seed gives the same faults" {
    local seed plans=()
    for seed in 1 1 2; do
        start_proxy --seed "$seed" '429|500|503 chance=0.5'
        get '?limit=[1-20]'
        plans+=("$(proxy_requests | jq -cs 'map(.fault)')")
    done
    assert_equal "${plans[1]}" "${plans[0]}"
    refute assert_equal "${plans[2]}" "${plans[0]}"
}

@test "fault proxy: a mistyped rule is refused" {
    capture "$ROOT/tests/cluster/faultproxy.py" proxy 'reset tiems=2'
    assert_status 1
    assert_stderr "unknown word 'tiems'"
}

@test "fault proxy: a program is killed right after a write" {
    printf '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "%s"}}\n' a b c >maps.json
    kill_after_write 2 kubectl create --validate=false -f maps.json
    assert_status 137
    exists configmaps/b
    is_gone configmaps/c

    kill_after_write 2 kubectl create configmap d
    assert_status 0
}
