#!/usr/bin/env bats
# kubectl and a plugin get the same kubeconfig, flags and environment. Both must reach the same
# server by the same route as the same user, or both reach none.
#
# A row is: outcome | the cluster's fields | the user's fields | environment and flags
# The outcome is whom the API server saw, then the gateways that were used; `-` is neither.
# Where the two differ on purpose, it is `KUBECTL'S but THE PLUGIN'S`.
#
# The rows here need TLS, a proxy or a server. tests/unit/common/ has the variations that do not.

load ../helpers/all
load client

setup() {
    begin_test
    start_gateways
    # With no configuration, kubectl would otherwise try port 8080 of this machine.
    export KUBERNETES_MASTER=http://$CLOSED
    PKI=$CLUSTER_DIR/pki PORT=${CLUSTER_SERVER##*:}
    ALICE=$(<"$CLUSTER_DIR/users/alice.token") BOB=$(<"$CLUSTER_DIR/users/bob.token")
    CERT="client-certificate: $PKI/admin.crt, client-key: $PKI/admin.key"
    NO_CA="certificate-authority: ''" AS_ALICE="token: $ALICE"
    # Proxy variables never apply to loopback. 0.0.0.0 is not called that, yet leads there.
    FAR="server: 'https://0.0.0.0:$PORT', tls-server-name: localhost"
    launcher=()
}

# audit_says NAME STAGE: who asked about NAME, and as whom.
audit_says() {
    { grep -F "$1" "$CLUSTER_DIR/audit.log" || true; } | jq -rR --arg stage "$2" '
        fromjson? | select(.stage == $stage)
        | [.user.username, (.impersonatedUser // {} | .username, .uid, .groups[]?,
            (.extra // {} | to_entries[] | "\(.key)=\(.value[])"))]
        | map(select(. and . != "system:authenticated")) | join(",")' | sort -u
}

audit_is_complete() { [[ $(audit_says "$1" ResponseComplete) ]]; }

# outcome_of NAME COMMAND...
outcome_of() {
    local user=''
    : >routes
    capture "${launcher[@]}" env "${@:2}" </dev/null || return
    if grep -qF "$1" "$CLUSTER_DIR/audit.log"; then
        user=$(audit_says "$1" ResponseComplete)
        [[ $user ]] || { eventually audit_is_complete "$1" && user=$(audit_says "$1" ResponseComplete); }
    fi
    outcome=$({ echo "$user" && sort -u routes; } | xargs)
    outcome=${outcome:--}
}

compare_rows() {
    local expected cluster user words word name outcome row=0 wrong=0 variables flags
    while IFS='|' read -r expected cluster user words; do
        [[ $expected && $expected != '#'* ]] || continue
        write_config config "$cluster" "$user"
        read -r expected <<<"$expected"
        variables=(KUBECONFIG=config) flags=() name=$ID-$((++row))
        for word in $words; do
            if [[ $word == [A-Za-z]*=* ]]; then variables+=("$word"); else flags+=("$word"); fi
        done
        # This kubectl command needs no discovery, so its one request holds the name.
        outcome_of "$name-k" "${variables[@]}" kubectl create token "$name-k" "${flags[@]}"
        judge_row kubectl "${expected% but *}"
        outcome_of "$name-p" "${variables[@]}" kubectl-crdwait "$name-p.$GROUP" --for established \
            --timeout=0 "${flags[@]}"
        judge_row plugin "${expected#* but }"
        refute_said "$ALICE" "$BOB" "$CLUSTER_ADMIN_TOKEN" p%40ss
        [[ $outcome != - ]] || assert_status 2
    done
    ((row > 0 && wrong == 0))
}

judge_row() {
    [[ $outcome != "$2" ]] || return 0
    printf '%s\n' "$1 gave '$outcome' for: $expected |$cluster|$user|$words" "$output${stderr:-}"
    wrong=$((wrong + 1))
}

@test "kubeconfig: files are found and merged as in kubectl" {
    mkdir sub
    cp "$PKI"/{ca.crt,admin.crt,admin.key} sub
    write_config sub/relative 'certificate-authority: ca.crt' \
        'client-certificate: ./admin.crt, client-key: ../sub/admin.key'
    echo "users: [{name: u, user: {token: $BOB}}]" | iconv -t UTF-16 >only-user
    echo 'clusters: [' >broken
    : >empty
    compare_rows <<END
bob   | | $CERT | KUBECONFIG=:absent:empty:only-user:config
-     | | $AS_ALICE | KUBECONFIG=config:broken
admin | | | KUBECONFIG=sub/relative
bob   | | | KUBECONFIG=empty -s $CLUSTER_SERVER --certificate-authority=$CLUSTER_CA --token=$BOB
END
}

@test "kubeconfig: the server is reached and trusted as in kubectl" {
    "$ROOT/tests/cluster/pki.py" other-ca
    cat other-ca.crt "$CLUSTER_CA" >bundle.crt
    start_proxy --prefix /k8s/c-1
    compare_rows <<END
alice | server: '$PROXY_SERVER/' | $AS_ALICE |
plain | server: '$HTTP' | $AS_ALICE, $CERT |
alice | $NO_CA, certificate-authority-data: $(base64 -w0 bundle.crt) | $AS_ALICE |
-     | certificate-authority: other-ca.crt | $AS_ALICE | SSL_CERT_FILE=$CLUSTER_CA SSL_CERT_DIR=$PKI
-     | $NO_CA | $AS_ALICE |
alice | $NO_CA | $AS_ALICE | SSL_CERT_FILE=$CLUSTER_CA
alice | certificate-authority: other-ca.crt | $AS_ALICE | --insecure-skip-tls-verify
alice | tls-server-name: kubernetes.default.svc | $AS_ALICE |
-     | tls-server-name: wrong.test | $AS_ALICE |
alice | $FAR | $AS_ALICE | --tls-server-name=127.0.0.1 --request-timeout=90
-     | server: 'https://0.0.0.0:$PORT' | $AS_ALICE |
END
}

@test "kubeconfig: credentials name the same user as in kubectl" {
    local v1="apiVersion: $EXEC_V1, interactiveMode: Never" admin="token: $CLUSTER_ADMIN_TOKEN"
    "$ROOT/tests/cluster/pki.py" expired --ca "$PKI/ca" --subject /CN=late --expired
    printf ' %s\r\n' "$BOB" >bob.token
    # shellcheck disable=SC2016 # The plugin expands it.
    write_login login 'echo "\"token\": \"$1\""'
    jq -nj --rawfile c "$PKI/admin.crt" --rawfile k "$PKI/admin.key" \
        '{clientCertificateData: $c, clientKeyData: $k} | tojson[1:-1]' >certificate
    write_login certify 'cat certificate'
    compare_rows <<END
bob   | | tokenFile: bob.token | --token=$ALICE
-     | | token: wrong |
admin | | $CERT, $AS_ALICE |
-     | | client-certificate: $PKI/admin.crt, client-key: expired.key |
-     | | client-certificate: expired.crt, client-key: expired.key |

bob   | | exec: {$v1, command: ./login, args: [$BOB]} |
admin | | exec: {$v1, command: ./certify} |
-     | | exec: {$v1, command: 'false'} |

admin,bob,7,g,h       | | $admin | --as=bob --as-uid=7 --as-group=g --as-group=h
admin,bob,g,a.io/b%=c | | $admin, as: bob, as-groups: [g], as-user-extra: {a.io/b%: [c]} |
END
}

@test "kubeconfig: a proxy is used as in kubectl" {
    "$ROOT/tests/cluster/pki.py" other-ca
    compare_rows <<END
alice http-proxy       | proxy-url: 'http://$HTTP' | $AS_ALICE | NO_PROXY=* HTTPS_PROXY=$CLOSED
alice http-proxy+login | proxy-url: 'http://me:p%40ss@$HTTP' | $AS_ALICE |
-                      | proxy-url: 'http://you:p%40ss@$HTTP' | $AS_ALICE |
alice https-proxy      | proxy-url: 'https://$HTTPS' | $AS_ALICE |
-                      | proxy-url: 'https://$HTTPS', certificate-authority: other-ca.crt | $AS_ALICE |
alice socks+name       | proxy-url: 'socks5://$SOCKS', server: 'https://localhost:$PORT' | $AS_ALICE |

# libcurl would read these variables by other rules.
alice http-proxy | $FAR | $AS_ALICE | HTTPS_PROXY=$HTTP https_proxy=$CLOSED NO_PROXY=localhost no_proxy=*
alice            | $FAR | $AS_ALICE | ALL_PROXY=$HTTP HTTP_PROXY=$HTTP
plain-by-proxy   | server: 'http://0.0.0.0:${HTTP#*:}' | $AS_ALICE | HTTP_PROXY=$HTTP
END
}

# unsigned_jwt SECONDS_LEFT: the API server refuses it.
unsigned_jwt() { echo "e30.$(printf '{"exp":%d}' $((EPOCHSECONDS + $1)) | base64 | tr -d =).e30"; }

# oidc TOKEN: its issuer refuses connections, so kubectl cannot renew the token either.
oidc() {
    echo "auth-provider: {name: oidc, config: {client-id: a, idp-issuer-url: 'http://$CLOSED', id-token: $1}}"
}

@test "kubeconfig: the oidc provider" {
    # A client reads only a token's expiry, and a service account's is a JWT that the server accepts.
    compare_rows <<END
system:serviceaccount:$NS:default | | $(oidc "$(kubectl create token default)") |
admin | | $CERT, $(oidc "$(unsigned_jwt 3600)") |
-     | | $CERT, $(oidc "$(unsigned_jwt 5)") |
END
}

@test "kubeconfig: host names in NO_PROXY" {
    # Proxy variables never apply to localhost, so these names lead there by a private /etc/hosts.
    echo '127.0.0.1 api.corp.test' >hosts
    echo 'hosts: files' >nsswitch.conf
    # shellcheck disable=SC2016 # The inner shell expands it.
    launcher=(unshare --map-root-user --mount sh -c 'mount --bind hosts /etc/hosts &&
        mount --bind nsswitch.conf /etc/nsswitch.conf && exec "$@"' sh)
    "${launcher[@]}" true || skip "mount namespaces are not permitted"
    at() { echo "server: 'https://$1:$PORT', tls-server-name: localhost | token: $ALICE | HTTPS_PROXY=$HTTP"; }
    compare_rows <<END
alice            | $(at api.corp.test) NO_PROXY=other.test,corp.test
# Neither the address that a name resolves to counts, nor tls-server-name.
alice http-proxy | $(at api.corp.test) NO_PROXY=127.0.0.0/8,localhost
END
}

# write_kuberc FILE COMMAND: only COMMAND may be a credential plugin.
write_kuberc() {
    cat >"$1" <<END
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
credentialPluginPolicy: Allowlist
credentialPluginAllowlist: [{name: $2}]
END
}

@test "kubeconfig: a kuberc's policy on credential plugins" {
    local minor denied=-
    local exec="exec: {apiVersion: $EXEC_V1, interactiveMode: Never, command: login}"
    minor=$(kubectl version --client -o json | jq -r .clientVersion.minor)
    ((${minor%+} >= 34)) || skip "needs kubectl 1.34"
    ((${minor%+} >= 35)) || denied='bob but -'
    mkdir bin other
    write_login bin/login "echo '\"token\": \"$BOB\"'"
    cp bin/login other/login
    PATH=$PWD/bin:$PATH
    write_kuberc by-name login
    write_kuberc same-name "$PWD/other/login"
    compare_rows <<END
bob     | | $exec | KUBERC=same-name --kuberc=by-name
$denied | | $exec | KUBERC=same-name
END
}

# bats test_tags=smoke
@test "kubeconfig: a server on IPv6" {
    grep -q '^0\{31\}1 ' /proc/net/if_inet6 || skip "no IPv6 on loopback"
    start_proxy --listen ::1 --relay
    compare_rows <<END
admin | server: '$PROXY_SERVER' | $CERT |
admin | server: '$PROXY_SERVER', tls-server-name: localhost | $CERT |
END
}

@test "kubeconfig: in a pod, the service account is the last resort" {
    # shellcheck disable=SC2016 # The inner shell expands it.
    launcher=(unshare --map-root-user --mount sh -c 'mount --bind run /var/run && exec "$@"' sh)
    local account=run/secrets/kubernetes.io/serviceaccount
    mkdir -p "$account"
    "${launcher[@]}" true || skip "mount namespaces are not permitted"
    cp "$CLUSTER_CA" "$account/ca.crt"
    echo "$BOB" >"$account/token"
    echo "$NS" >"$account/namespace"
    export KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=$PORT
    compare_rows <<END
bob   | | | KUBECONFIG=
alice | | | KUBECONFIG= --token=$ALICE
alice | | token: $ALICE |
-     | | | KUBECONFIG= KUBERNETES_SERVICE_PORT=
END
    need_probe
    KUBECONFIG='' capture "${launcher[@]}" probe list --request-timeout 90
    assert_said 'User "bob"' "in the namespace \"$NS\""
    KUBECONFIG='' POD_NAMESPACE=other capture "${launcher[@]}" probe list
    assert_said 'in the namespace "other"'
}
