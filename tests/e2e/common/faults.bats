#!/usr/bin/env bats
# The client outlasts a transient fault, and gives a true account of one that lasts.

load ../helpers/all
load client

setup() {
    need_probe
    begin_test
}

start_following() {
    make_config_maps first
    spawn probe follow
    eventually has_said 'added first'
    make_config_maps watched
    eventually has_said 'added watched'
}

# The watch cache must see what changes from here on.
finish_following() {
    api DELETE configmaps/first >/dev/null
    make_config_maps last
    finish
    assert_status 0
    assert_stdout 'removed first' 'added last'
}

# bats test_tags=smoke
@test "faults: a paged list outlasts each transient fault, and gives each object once" {
    make_config_maps a b c d e
    use_proxy 'reset at=1' 'cut at=3' '429 at=4' '429 at=6 retry-after=1' '503 at=7' 'html at=9' \
        'gone on=page at=9' 'reset|cut|html|503|429 at=12-14'
    capture probe list --page-size 1
    assert_status 0
    assert_lines a b c d e
    assert_fired gone
    assert_equal "$(proxy_requests '.number | IN(6, 7)' | jq -s '.[1].time - .[0].time >= 1')" true
}

@test "faults: a list whose pages always expire fails" {
    make_config_maps a b
    use_proxy 'gone on=page times=always'
    capture probe list --page-size 1
    assert_status 2
    assert_said 'too old'
}

@test "faults: a write whose reply was lost is known to be repeated" {
    use_proxy 'lost-reply on=write'
    capture probe create on-a-new-connection
    assert_stdout '409 repeated'
    add_fault 'lost-reply on=write at=2'
    capture probe create a on-a-used-connection
    assert_stdout $'201\n409 repeated'
}

# bats test_tags=slow
@test "faults: a fault that lasts ends the run at its timeout, with the cause" {
    local fault
    for fault in 'html/HTTP 502' 'silence/no answer'; do
        use_proxy "${fault%/*} times=always"
        time_out_at "${fault#*/}" capture probe list
        assert_status 2
    done
}

@test "faults: a server that answers is not blamed for the timeout" {
    capture probe list-late
    assert_status 2
    assert_said 'the timeout ran out'
    refute_said 'no answer'
}

# bats test_tags=slow
@test "faults: a server that never answers ends a run that has no timeout" {
    use_proxy 'silence times=always'
    spawn probe list
    finish
    assert_status 2
    assert_said 'no answer in time'
}

# bats test_tags=slow
@test "faults: a reply that stalls is asked for again" {
    make_config_maps a
    use_proxy stall
    capture probe list
    assert_lines a
    assert_fired stall
}

# bats test_tags=smoke
@test "faults: a watch outlasts cuts, errors and 410" {
    use_proxy
    start_following
    add_fault 'cut on=watch' '429 on=watch at=2' 'html on=watch at=3' 'gone on=watch at=4' \
        '410 on=watch at=5'
    reset_connections
    eventually assert_fired 410
    finish_following
}

@test "faults: what was deleted while a watch was expired is noticed" {
    use_proxy
    start_following
    add_fault 'gone on=watch times=always'
    reset_connections
    finish_following
    assert_fired gone
}

# bats test_tags=slow
@test "faults: a silent HTTP/2 connection is replaced" {
    use_proxy --relay
    start_following
    silence_connections
    finish_following
    assert_fired silence
}

# bats test_tags=slow
@test "faults: a silent HTTP/1.1 watch is replaced" {
    use_proxy
    start_following
    silence_connections
    finish_following
    assert_fired silence
}

@test "faults: without permission to watch, it polls" {
    use_account lister list:configmaps
    start_following
    finish_following
}

@test "faults: requests that meet an expired token share one login" {
    make_account old '*:configmaps'
    make_account new '*:configmaps'
    sed -n 's/.*token: \(.*\)/"token": "\1"/p' old.kubeconfig new.kubeconfig >tokens
    # shellcheck disable=SC2016 # The plugin expands it.
    write_login login 'sed -n "$(wc -l <runs)p" tokens'
    start_proxy --latency 0.1 'expired at=2'
    write_config config "server: '$PROXY_SERVER'" \
        "exec: {apiVersion: $EXEC_V1, command: ./login, interactiveMode: Never}"
    KUBECONFIG=config capture probe create map-{1..9}
    assert_status 0
    assert_fired expired 2
    assert_equal "$(wc -l <runs) $(count_writes old) $(count_writes new)" '2 1 8'
}

@test "faults: a renewed certificate gets a connection of its own" {
    local name
    make_user new list:configmaps
    "$ROOT/tests/cluster/pki.py" old --ca "$CLUSTER_DIR/pki/ca" --expired
    for name in old new; do
        jq -nr --rawfile c "$name.crt" --rawfile k "$name.key" \
            '{clientCertificateData: $c, clientKeyData: $k} | tojson[1:-1]'
    done >certificates
    # shellcheck disable=SC2016 # The plugin expands it.
    write_login login 'sed -n "$(wc -l <runs)p" certificates'
    write_config config '' "exec: {apiVersion: $EXEC_V1, command: ./login, interactiveMode: Never}"
    KUBECONFIG=config capture probe list
    assert_status 0
    assert_equal "$(wc -l <runs) $(count_requests new)" '2 1'
}

@test "faults: a watch takes up a token file that was replaced" {
    make_account new list,watch:configmaps
    echo "$CLUSTER_ADMIN_TOKEN" >token
    start_proxy
    write_config config "server: '$PROXY_SERVER'" 'tokenFile: token'
    KUBECONFIG=config start_following
    sed -n 's/.*token: //p' new.kubeconfig >token
    add_fault expired
    reset_connections
    finish_following
    assert_fired expired
}

@test "faults: a watch outlasts a restart of the API server" {
    use_private_cluster --bare
    use_account limited list,watch:configmaps
    start_following
    apiserver stop
    eventually has_said 'still trying'
    apiserver start
    finish_following
}

@test "faults: a signal or a full disk gives its exit code" {
    start_following
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    capture sh -c 'probe list >/dev/full'
    assert_status 2
    assert_stderr 'No space left on device'
}
