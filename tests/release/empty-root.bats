#!/usr/bin/env bats
# The static binaries reach a real API server from a root that has no libraries, /dev or /proc.
# The plugins share their client, so crdwait stands for all.

load helpers

# The server's certificate has this name. libcurl would resolve localhost by itself.
HOST=kubernetes.default.svc

setup_file() {
    [[ " $PLUGIN_NAMES " == *' crdwait '* ]] || skip "crdwait is not among the plugins"
    "$CHECKOUT/tests/cluster/cluster" up --bare --owner $$ "$BATS_FILE_TMPDIR/cluster"
    # shellcheck source=/dev/null
    source "$BATS_FILE_TMPDIR/cluster/env"
    DNS_PID=$("$CHECKOUT/tests/release/dns.py" "$HOST")
}

teardown_file() {
    [[ ! ${DNS_PID:-} ]] || kill "$DNS_PID"
    "$CHECKOUT/tests/cluster/cluster" down "$BATS_FILE_TMPDIR/cluster"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    for arch in "${ARCHITECTURE_LIST[@]}"; do
        mkdir "$arch"
        tar -xzf "$(archive_of crdwait "$arch")" -C "$arch" kubectl-crdwait
    done
    cp "$(command -v qemu-aarch64-static)" qemu
    put etc/resolv.conf <<<'nameserver 127.0.0.1'
    put etc/ssl/certs/ca-certificates.crt <"$CLUSTER_CA"
    use_host "$HOST"
}

put() { install -D -m 644 /dev/stdin "$1"; }

# The kubeconfig names no CA.
use_host() {
    put kubeconfig <<END
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters:
- name: test
  cluster: {server: "${CLUSTER_SERVER/127.0.0.1/$1}", tls-server-name: $HOST}
users: [{name: test, user: {token: $CLUSTER_ADMIN_TOKEN}}]
END
}

# expect STATUS [PATTERN]: what both architectures answer when asked whether a CRD is gone.
expect() {
    local command
    for command in /amd64/kubectl-crdwait '/qemu /arm64/kubectl-crdwait'; do
        # shellcheck disable=SC2086 # The command may be two words.
        run env -i "$(command -v chroot)" . $command --kubeconfig /kubeconfig \
            --for deleted --timeout 0 widgets.example.com
        echo "$command: $output"
        [ "$status" -eq "$1" ]
        [[ $output =~ ${2:-} ]]
    done
}

@test "resolves a name by DNS, and trusts Debian's CA bundle" {
    expect 0
}

@test "resolves a name by /etc/hosts" {
    use_host api.test
    expect 2 'resolve'
    put etc/hosts <<<'127.0.0.1 api.test'
    expect 0
}

@test "trusts nobody without a CA bundle, and finds Fedora's, openSUSE's and Alpine's" {
    rm etc/ssl/certs/ca-certificates.crt
    expect 2 'certificate'
    for bundle in etc/pki/tls/certs/ca-bundle.crt etc/ssl/ca-bundle.pem etc/ssl/cert.pem; do
        put "$bundle" <"$CLUSTER_CA"
        expect 0
        rm "$bundle"
    done
}

@test "needs none of the modules that nsswitch.conf names" {
    put etc/nsswitch.conf <<<'hosts: mdns4_minimal resolve myhostname'
    expect 0
}

@test "needs none of the modules that openssl.cnf names" {
    put usr/lib/ssl/openssl.cnf <<END
openssl_conf = settings
[settings]
providers = providers
alg_section = algorithms
[providers]
fips = fips
[fips]
activate = 1
[algorithms]
default_properties = fips=yes
END
    expect 0
}
