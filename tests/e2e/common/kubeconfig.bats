#!/usr/bin/env bats
# kubectl and a plugin get the same kubeconfig, flags and environment. Both must reach the same
# server by the same route as the same user, or both reach none.
#
# A row is: outcome | the cluster's fields | the user's fields | environment and flags
# The outcome is whom the API server saw, then the gateways that were used; `-` is neither.
# Where the two differ on purpose, it is `KUBECTL'S but THE PLUGIN'S`.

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
    NO_CA="certificate-authority: ''"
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

write_fixtures() {
    local name
    "$ROOT/tests/cluster/pki.py" other-ca
    "$ROOT/tests/cluster/pki.py" expired --ca "$PKI/ca" --subject /CN=late --expired
    mkdir -p sub/dir home/.kube bin
    printf ' %s\r\n' "$BOB" >sub/bob
    cp "$PKI"/{ca.crt,admin.crt,admin.key} sub
    cat other-ca.crt "$CLUSTER_CA" >bundle.crt
    write_config home/.kube/config '' "token: $BOB"
    write_config bob '' "token: $BOB"
    write_config sub/relative 'certificate-authority: ca.crt' \
        'client-certificate: ./admin.crt, client-key: ../sub/admin.key'
    write_config sub/dir/up '' 'tokenFile: ../bob'
    ln -s sub/relative link
    ln -s sub/dir linked-dir
    echo "users: [{name: u, user: {token: $BOB}}]" >only-user
    echo 'users: [{name: u}, {name: u}]' >twice
    echo 'clusters: [' >broken
    : >empty
    cat >extra <<END
clusters: [{name: plain, cluster: {server: "http://$HTTP"}}]
users: [{name: bob, user: {token: $BOB, unknown: field}}]
contexts:
- {name: bob, context: {cluster: c, user: bob}}
- {name: no-user, context: {cluster: c, user: absent}}
- {name: no-cluster, context: {cluster: absent, user: bob}}
current-context: bob
END
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' bob; } >windows
    iconv -t UTF-16 bob >utf16
    { cat bob && echo --- && cat extra; } >two-documents
    kubectl config view --raw --kubeconfig bob -o json >as-json

    # shellcheck disable=SC2016 # The plugin expands them.
    write_login bin/login 'echo "\"token\": \"${1:-$TOKEN}\"$EXTRA"'
    jq -nj --rawfile c "$PKI/admin.crt" --rawfile k "$PKI/admin.key" \
        '{clientCertificateData: $c, clientKeyData: $k} | tojson[1:-1]' >certificate
    write_login bin/certify 'cat certificate'
    write_config sub/exec '' "exec: {$V1, command: ../bin/login, args: [$BOB]}"
}

@test "kubeconfig: a plugin connects as kubectl does" {
    local V1="apiVersion: $EXEC_V1, interactiveMode: Never" a="token: $ALICE"
    local admin="token: $CLUSTER_ADMIN_TOKEN" prefixed
    # Proxy variables never apply to loopback. 0.0.0.0 is not called that, yet leads there.
    local far="server: 'https://0.0.0.0:$PORT', tls-server-name: localhost"
    write_fixtures
    start_proxy --prefix /k8s/c-1
    prefixed=$PROXY_SERVER

    compare_rows <<END
# Finding and merging files
alice | | $a |
bob   | | $a | --kubeconfig=bob
bob   | | $a | KUBECONFIG=
-     | | $a | --kubeconfig=absent
alice | | $a | KUBECONFIG=:absent:empty:config:config:bob
bob   | | $a | KUBECONFIG=extra:config
bob   | | $CERT | KUBECONFIG=only-user:config
-     | | $a | KUBECONFIG=config:broken
-     | | $a | KUBECONFIG=config:twice
-     | | $a | KUBECONFIG=empty
bob   | | | KUBECONFIG=windows
bob   | | | KUBECONFIG=utf16
bob   | | | KUBECONFIG=as-json
bob   | | | KUBECONFIG=two-documents
admin | | | KUBECONFIG=sub/relative
-     | | | KUBECONFIG=link
bob   | | | KUBECONFIG=sub/dir/up
-     | | | KUBECONFIG=$PWD/linked-dir/up

# Choosing entries
bob   | | $a | KUBECONFIG=config:extra --context=bob
bob   | | $a | KUBECONFIG=config:extra --user bob
plain | | $a | KUBECONFIG=config:extra --cluster plain
-     | | $a | KUBECONFIG=config:extra --context=no-user
bob   | | $a | KUBECONFIG=config:extra --context=no-user --token=$BOB
-     | | $a | KUBECONFIG=config:extra --context=no-cluster
-     | | $a | --context=absent
-     | | $a | --user=absent
-     | | $a | --cluster=absent
bob   | | | KUBECONFIG=empty -s $CLUSTER_SERVER --certificate-authority=$CLUSTER_CA --token=$BOB

# The server, and trust in it
alice | server: 'https://localhost:$PORT/' | $a |
alice | server: '$prefixed/' | $a |
plain | server: '$HTTP' | $a |
plain | server: 'http://$HTTP' | $CERT, username: a, password: b |
alice | $NO_CA, certificate-authority-data: $CLUSTER_CA_BUNDLE | $a |
-     | certificate-authority-data: $CLUSTER_CA_BUNDLE | $a |
alice | certificate-authority: bundle.crt | $a |
-     | certificate-authority: other-ca.crt | $a | SSL_CERT_FILE=$CLUSTER_CA SSL_CERT_DIR=$PKI
-     | $NO_CA | $a |
alice | $NO_CA | $a | SSL_CERT_FILE=$CLUSTER_CA
alice | $NO_CA, insecure-skip-tls-verify: true | $a |
-     | insecure-skip-tls-verify: true | $a |
alice | certificate-authority: other-ca.crt | $a | --insecure-skip-tls-verify
alice | $NO_CA, insecure-skip-tls-verify: true | $a | --certificate-authority=$CLUSTER_CA
alice | tls-server-name: kubernetes.default.svc | $a |
-     | tls-server-name: wrong.test | $a |
alice | tls-server-name: wrong.test | $a | --server=$CLUSTER_SERVER
alice | $far | $a | --tls-server-name=127.0.0.1 --request-timeout=90
-     | server: 'https://0.0.0.0:$PORT' | $a |

# Credentials
bob   | | $a | --token=$BOB
bob   | | tokenFile: sub/bob | --token=$ALICE
-     | | tokenFile: absent |
-     | | token: wrong |
admin | | $CERT, $a |
admin | | client-certificate-data: $(base64 -w0 "$PKI/admin.crt"), client-key-data: $(base64 -w0 "$PKI/admin.key") |
admin | | client-certificate: expired.crt, client-key: expired.key | --client-certificate=$PKI/admin.crt --client-key=$PKI/admin.key
-     | | client-certificate: $PKI/admin.crt |
-     | | client-certificate: $PKI/admin.crt, client-key: expired.key |
-     | | client-certificate: expired.crt, client-key: expired.key |
-     | | $a, username: a, password: b |
-     | | auth-provider: {name: gcp} |

# Credential plugins
bob   | | | KUBECONFIG=sub/exec
bob   | | exec: {$V1, command: login, env: [{name: TOKEN, value: $BOB}]} | PATH=$PWD/bin:$PATH TOKEN=$ALICE
bob   | | exec: {apiVersion: ${EXEC_V1}beta1, command: bin/login} | TOKEN=$BOB VERSION=${EXEC_V1}beta1
bob   | | exec: {$V1, command: bin/login} | TOKEN=$BOB EXTRA=,"expirationTimestamp":"2001-01-01T00:00:00Z"
admin | | exec: {$V1, command: bin/certify} |
alice | | exec: {$V1, command: 'false'} | --token=$ALICE
-     | | exec: {$V1, command: 'false'} |
-     | | exec: {$V1, command: ./absent} |
-     | | exec: {$V1, command: bin/login} | TOKEN=$BOB VERSION=${EXEC_V1}beta1
-     | | exec: {apiVersion: $EXEC_V1, command: bin/login} | TOKEN=$BOB
-     | | exec: {$V1, command: bin/login, interactiveMode: Always} | TOKEN=$BOB

# Impersonation
admin,bob,7,g,h        | | $admin | --as=bob --as-uid=7 --as-group=g --as-group=h
admin,bob,g,a.io/b%=c  | | $admin, as: bob, as-groups: [g], as-user-extra: {a.io/b%: [c]} |
admin,carol,h          | | $admin, as: bob, as-groups: [g] | --as=carol --as-group=h
-                      | | $admin | --as-group=g

# Proxies
alice http-proxy       | proxy-url: 'http://$HTTP' | $a | NO_PROXY=* HTTPS_PROXY=$CLOSED
alice http-proxy+login | proxy-url: 'http://me:p%40ss@$HTTP' | $a |
-                      | proxy-url: 'http://you:p%40ss@$HTTP' | $a |
alice https-proxy      | proxy-url: 'https://$HTTPS' | $a |
-                      | proxy-url: 'https://$HTTPS', certificate-authority: other-ca.crt | $a |
alice socks+name       | proxy-url: 'socks5://$SOCKS', server: 'https://localhost:$PORT' | $a |
-                      | proxy-url: 'ftp://$HTTP' | $a |
alice                  | | $a | HTTPS_PROXY=$HTTP
alice http-proxy       | $far | $a | HTTPS_PROXY=$HTTP https_proxy=$CLOSED
alice http-proxy       | $far | $a | https_proxy=http://$HTTP NO_PROXY=localhost,0.0.0.0:1 no_proxy=*
alice                  | $far | $a | HTTPS_PROXY=$HTTP NO_PROXY=a.test,0.0.0.0/8
alice                  | $far | $a | ALL_PROXY=$HTTP HTTP_PROXY=$HTTP
plain-by-proxy         | server: 'http://0.0.0.0:${HTTP#*:}' | $a | HTTP_PROXY=$HTTP
END
}

# made_up_jwt SECONDS_LEFT: the API server refuses it.
made_up_jwt() { echo "e30.$(printf '{"exp":%d}' $((EPOCHSECONDS + $1)) | base64 | tr -d =).e30"; }

# oidc CONFIG_FIELDS: its issuer refuses connections, so kubectl cannot renew a token either.
oidc() {
    echo "auth-provider: {name: oidc, config: {<<: {client-id: a, idp-issuer-url: 'http://$CLOSED'}, $1}}"
}

@test "kubeconfig: the oidc provider" {
    # A client reads only a token's expiry, and this is a JWT that the server accepts.
    local jwt account=system:serviceaccount:$NS:default
    jwt=$(kubectl create token default)
    compare_rows <<END
$account | | $(oidc "id-token: $jwt") |
$account | | $(oidc "id-token: $jwt, refresh-token: r, client-secret: s") |
alice    | | $(oidc "id-token: $jwt") | --token=$ALICE
alice    | | $(oidc "id-token: $(made_up_jwt -1)"), token: $ALICE |
plain    | server: 'http://$HTTP' | $(oidc "id-token: $jwt") |
-        | | $(oidc "id-token: $jwt, client-id: ''") |
-        | | $(oidc "id-token: $jwt, idp-issuer-url: ''") |
-        | | $(oidc "id-token: $ALICE") |
admin    | | $CERT, $(oidc "id-token: $(made_up_jwt 3600)") |
-        | | $CERT, $(oidc "id-token: $(made_up_jwt 5)") |
-        | | $CERT, $(oidc "id-token: $(made_up_jwt -1), refresh-token: r") |
-        | | $CERT, $(oidc "refresh-token: r") |
END
}

@test "kubeconfig: host names in NO_PROXY" {
    # Proxy variables never apply to localhost, so these names lead there by a private /etc/hosts.
    echo '127.0.0.1 corp.test api.corp.test notcorp.test' >hosts
    echo 'hosts: files' >nsswitch.conf
    # shellcheck disable=SC2016 # The inner shell expands it.
    launcher=(unshare --map-root-user --mount sh -c 'mount --bind hosts /etc/hosts &&
        mount --bind nsswitch.conf /etc/nsswitch.conf && exec "$@"' sh)
    "${launcher[@]}" true || skip "mount namespaces are not permitted"
    at() { echo "server: 'https://$1:$PORT', tls-server-name: localhost | token: $ALICE | HTTPS_PROXY=$HTTP"; }
    compare_rows <<END
alice http-proxy | $(at api.corp.test)
alice            | $(at corp.test) NO_PROXY=corp.test
alice            | $(at api.corp.test) NO_PROXY=other.test,,corp.test
alice http-proxy | $(at notcorp.test) NO_PROXY=corp.test
alice http-proxy | $(at corp.test) NO_PROXY=api.corp.test
alice            | $(at api.corp.test) NO_PROXY=.corp.test
alice http-proxy | $(at corp.test) NO_PROXY=.corp.test
alice            | $(at api.corp.test) NO_PROXY=*.corp.test
alice http-proxy | $(at corp.test) NO_PROXY=*.corp.test
alice            | $(at api.corp.test) NO_PROXY=other.test,*
alice            | $(at API.corp.test) no_proxy=CORP.test
alice            | $(at api.corp.test) NO_PROXY=corp.test:$PORT
alice http-proxy | $(at api.corp.test) NO_PROXY=corp.test:1
# Neither the address that a name resolves to counts, nor tls-server-name.
alice http-proxy | $(at api.corp.test) NO_PROXY=127.0.0.0/8,localhost
END
}

# write_kuberc FILE POLICY [COMMAND]: COMMAND is the allowlist.
write_kuberc() {
    cat >"$1" <<END
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
credentialPluginPolicy: $2
${3:+credentialPluginAllowlist: [{name: $3\}]}
END
}

@test "kubeconfig: a kuberc's policy on credential plugins" {
    local minor denied=-
    local exec="exec: {apiVersion: $EXEC_V1, interactiveMode: Never, command: login}"
    minor=$(kubectl version --client -o json | jq -r .clientVersion.minor)
    ((${minor%+} >= 34)) || skip "needs kubectl 1.34"
    ((${minor%+} >= 35)) || denied='bob but -'
    mkdir -p bin other strict/.kube
    write_login bin/login "echo '\"token\": \"$BOB\"'"
    cp bin/login other/login
    PATH=$PWD/bin:$PATH
    write_kuberc allow-all AllowAll
    write_kuberc strict/.kube/kuberc DenyAll
    write_kuberc by-name Allowlist login
    write_kuberc by-path Allowlist "$PWD/bin/login"
    write_kuberc namesake Allowlist "$PWD/other/login"
    write_kuberc misspelt Denyall
    compare_rows <<END
bob     | | $exec | KUBERC=allow-all
bob     | | $exec | KUBERC=by-name
bob     | | $exec | KUBERC=by-path
$denied | | $exec | KUBERC=namesake
$denied | | $exec | KUBERC=misspelt
$denied | | $exec | HOME=$PWD/strict
bob     | | $exec | HOME=$PWD/strict KUBERC=off
bob     | | $exec | HOME=$PWD/strict KUBECTL_KUBERC=false
bob     | | $exec | HOME=$PWD/strict KUBERC=by-name
alice   | | $exec | HOME=$PWD/strict --token=$ALICE
bob     | | $exec | KUBERC=namesake --kuberc=by-name
$denied | | $exec | KUBERC=by-name --kuberc=namesake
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
