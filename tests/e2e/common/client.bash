# What the tests of the client library share.

EXEC_V1=client.authentication.k8s.io/v1

need_probe() { [[ -x $BIN_DIR/probe ]] || skip "only 'make sanitized' builds the probe"; }

# Sets HTTP, HTTPS, SOCKS and CLOSED, each to an address and port.
start_gateways() {
    spawn "$BATS_TEST_DIRNAME/gateways.py"
    eventually test -f ports
    # shellcheck source=/dev/null
    source ports
}

# write_config FILE CLUSTER_FIELDS USER_FIELDS: in flow style. They override the server and its CA.
write_config() {
    cat >"$1" <<END
clusters:
- name: c
  cluster: {<<: {server: "$CLUSTER_SERVER", certificate-authority: "$CLUSTER_CA"}, $2}
users: [{name: u, user: {$3}}]
contexts: [{name: x, context: {cluster: c, user: u, namespace: $NS}}]
current-context: x
END
}

# write_login FILE SCRIPT: a credential plugin that counts its runs in ./runs. SCRIPT prints the
# members of the credential's status.
write_login() {
    cat >"$1" <<END
#!/bin/sh
echo >>'$PWD/runs'
printf '{"kind": "ExecCredential", "apiVersion": "%s", "status": {%s}}' \
    "\${VERSION:-$EXEC_V1}" "\$($2)"
END
    chmod +x "$1"
}

make_config_maps() {
    local name
    for name; do create configmaps '{"metadata": {"name": "'"$name"'"}}'; done
}

# assert_lines LINE...: stdout is these. The ConfigMap that a controller adds does not count.
assert_lines() {
    [[ $(grep -v kube-root-ca.crt <<<"${output:-}") == "$(printf '%s\n' "$@")" ]] ||
        fail_with_result "expected the lines: $*"
}
