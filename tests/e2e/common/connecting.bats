#!/usr/bin/env bats
# Front ends, discovery, logins, and what each way of failing to connect says.

load ../helpers/all
load client

setup() {
    need_probe
    begin_test
}

# bats test_tags=smoke
@test "connecting: both forms of discovery give the types that kubectl sees" {
    # Other cases add and remove groups of their own meanwhile.
    local others='example\.com|^stale ' expected
    expected=$({ kubectl api-resources -o name || true; } | grep -vE "$others" | sort)
    assert_equal "$(probe types | grep -vE "$others" | sort)" "$expected"
    use_proxy --legacy-discovery '404 times=always match=/apis/batch/v1$'
    capture probe types
    assert_status 0
    assert_stdout 'stale batch/v1'
    assert_equal "$(grep -vE "$others" <<<"$output" | sort)" "$(grep -v '\.batch$' <<<"$expected")"
}

@test "connecting: an aggregated API that is down is stale, and holds nothing up" {
    local services=/apis/apiregistration.k8s.io/v1/apiservices
    use_private_cluster --bare
    create "$services" '{"metadata": {"name": "v1.'"$GROUP"'"}, "spec": {"group": "'"$GROUP"'",
        "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
        "service": {"namespace": "'"$NS"'", "name": "absent"}}}'
    is_stale() { probe types | grep -x "stale $GROUP/v1"; }
    eventually is_stale
    use_proxy --legacy-discovery
    eventually is_stale
}

@test "connecting: a large reply is compressed, unless that is turned off" {
    create configmaps '{"metadata": {"name": "large"}}' '.data.text = "x" * 200000'
    use_proxy
    capture probe list --disable-compression
    assert_lines large
    refute proxy_got '.headers["accept-encoding"]'
    capture probe list
    assert_lines large
    proxy_got '.headers["accept-encoding"] == "gzip"'
}

@test "connecting: a server's warning is printed once, as text" {
    make_webhook hook
    make_hook validating warns hook /note "$(on_core configmaps)"
    route_webhook hook /note warn 'mind "this"'
    eventually dry_run_warns
    capture probe create a b
    assert_status 0
    assert_equal "$(grep Warning <<<"${stderr:-}")" 'Warning: mind "this"'
}

dry_run_warns() { kubectl create configmap a --dry-run=server 2>&1 | grep Warning; }

@test "connecting: a redirect is not followed" {
    start_gateways
    use_proxy "redirect to=http://$HTTP"
    capture probe list
    assert_status 2
    assert_said redirects
    assert_equal "$(<routes)" ''
}

@test "connecting: a login gets the terminal only if there is one" {
    # shellcheck disable=SC2016 # The plugin expands them.
    write_login login 'read -r typed; echo "$KUBERNETES_EXEC_INFO" >info; echo "\"token\": \"$typed\""'
    write_config config '' "exec: {apiVersion: $EXEC_V1, command: ./login, interactiveMode: IfAvailable}"
    export KUBECONFIG=config
    capture script --quiet --return --command 'probe list' /dev/null <<<"$CLUSTER_ADMIN_TOKEN"
    assert_status 0
    jq -e .spec.interactive info
    capture probe list <<<"$CLUSTER_ADMIN_TOKEN"
    assert_status 2
    jq -e '.spec.interactive == false' info
}

@test "connecting: each failure names its cause and what to check, and no secret" {
    local cluster user message
    start_gateways
    "$ROOT/tests/cluster/pki.py" other
    printf -- '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n' |
        cat - "$CLUSTER_CA" >damaged.crt
    while IFS='|' read -r cluster user message; do
        write_config config "$cluster" "token: secret, $user"
        KUBECONFIG=config capture probe list --retry-for 0 -v 9
        assert_status 2
        assert_said "${message# }"
        refute_said secret
    done <<END
| | rejected the credentials
server: 'https://$CLOSED' | | Connection refused; check that the server
server: 'https://$HTTP' | | speaks TLS on this port
server: '${CLUSTER_SERVER#https://}' | | starts with https://
server: 'http://$HTTP' | | HTTP 404 with a web page
certificate-authority: other.crt | | check the cluster's certificate-authority
tls-server-name: wrong.test | | wrong.test
| client-certificate: other.crt, client-key: $CLUSTER_DIR/pki/admin.key | check the user's client-certificate
proxy-url: 'http://me:secret@$CLOSED' | | cannot connect to the proxy $CLOSED (from proxy-url
proxy-url: 'http://me@a.test:secret@$CLOSED' | | cannot connect to the proxy $CLOSED (from proxy-url
server: 'https://127.0.0.1:1/secret@$CLOSED' | | percent-encode its password
certificate-authority: damaged.crt | | rejected the credentials
proxy-url: 'http://me:secret@$HTTP' | | HTTP 407; check the user and password
END
}
