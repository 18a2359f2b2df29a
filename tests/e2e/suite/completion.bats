#!/usr/bin/env bats
# Completion, as kubectl asks for it.

load ../helpers/all
load helpers

setup() {
    begin_test
    need_kubernetes 1.26 # for its kubectl
    PATH=$ROOT/completions:$PATH
}

# offers 'CANDIDATES :DIRECTIVE' PLUGIN WORD...
offers() {
    capture kubectl __complete "${@:2}"
    assert_status 0
    assert_equal "$(cut -f 1 <<<"$output" | paste -sd ' ')" "$1"
}

# The same for names from the cluster, with time enough for a loaded machine.
looks_up() { offers "$1" "$2" --request-timeout=2m "${@:3}"; }

# write_contexts FILE NAME...: each name is a YAML scalar.
write_contexts() {
    printf 'clusters: [{name: lab, cluster: {}}]\nusers: [{name: ann, user: {}}]\ncontexts:\n' >"$1"
    printf -- '- {name: %s, context: {}}\n' "${@:2}" >>"$1"
}

@test "subcommands, flags and values come from the tables" {
    offers 'protect :4' crdorphans -q pro
    offers 'impact :4' crdorphans help imp
    offers '--upgrade-to :4' crdorphans -n ops impact --up
    offers ':4' crdorphans scan --up
    offers '--timeout :4' crdwait --tim
    assert_stdout $'--timeout\tHow long'
    offers 'established served admitted ready deleted :4' crdwait --for ''
    offers 'text json sarif github :4' nsaudit -o ''
    offers 'json :4' safedrain --output=j
    offers 'json :4' safedrain -o=j
    offers 'server :4' safedrain --dry-run=s
    offers 'true false :4' safedrain --force=
    offers ':4' safedrain --timeout ''
    offers '--surge :4' safedrain --no-such-flag --sur
}

@test "files and directories are left to the shell" {
    offers ':0' crdwait -f ''
    offers ':0' crdwait --filename=op
    offers ':16' nsaudit -k ''
    offers ':0' nsaudit --chart x -- --values ''
    offers ':4' nsaudit ''
}

@test "--allow offers exactly the codes that it accepts, also after a comma" {
    for plugin in "${PLUGINS[@]}"; do
        capture kubectl __complete "$plugin" --allow ''
        assert_equal "$(grep -v ^: <<<"$output" | cut -f 1)" \
            "$("kubectl-$plugin" __codes | awk -F '\t' '$5 == "-" { print $2 }')"
    done
    offers 'wrong-namespace,well-known-namespace :4' nsaudit --allow wrong-namespace,we
    offers ':4' nsaudit --allow wrong-namespace,wrong-n
}

@test "contexts, clusters and users come from the kubeconfig that is named" {
    write_contexts 'my config' prod '"arn:aws:eks/prod"' '"two\nlines"' '"\e[31m"'
    offers 'arn:aws:eks/prod prod :4' crdwait --kubeconfig 'my config' --context ''
    offers 'lab :4' safedrain --kubeconfig='my config' --cluster ''
    KUBECONFIG='my config' offers 'ann :4' nsaudit --user ''
    echo '{' >broken
    offers ':4' crdwait --kubeconfig broken --context ''
}

@test "nodes, CRDs, namespaces and releases come from the cluster" {
    make_node "$ID-a"
    make_node "$ID-b"
    make_crd Widget ".metadata.name = \"${ID}s.$GROUP\" | .spec.names.plural = \"${ID}s\""
    make_namespace "$NS-other"
    record=$(echo '{"name": "db", "manifest": ""}' | gzip | base64 -w 0)
    for revision in 1 2; do
        NS=$NS-other create secrets "{metadata: {name: sh.helm.release.v1.db.v$revision,
            labels: {owner: helm, name: db, status: deployed, version: '$revision'}},
            type: helm.sh/release.v1, stringData: {release: '$record'}}"
    done
    looks_up "$ID-a $ID-b :4" safedrain "$ID"
    looks_up "$ID-b :4" safedrain "$ID-a" --force "$ID"
    looks_up "${ID}s.$GROUP :4" crdwait "$ID"
    looks_up "${ID}s.$GROUP :4" crdorphans protect "$ID"
    looks_up "node/$ID-a node/$ID-b :4" safedrain "node/$ID"
    looks_up "crd/${ID}s.$GROUP :4" crdwait "crd/$ID"
    looks_up "$GROUP :4" crdwait --group "$GROUP"
    looks_up "$NS $NS-other :4" nsaudit -n "$NS"
    looks_up "$GROUP :4" crdorphans list --group "$GROUP"
    looks_up "ns/$NS-other :4" crdorphans impact "ns/$NS-o"
    looks_up 'db :4' crdorphans impact -n "$NS-other" --release ''
    looks_up ':4' nsaudit --release ''
    looks_up ':4' safedrain --as nobody "$ID"
}

@test "a link named kubectl_complete-NAME is the completer" {
    mkdir links
    ln -s "$BIN_DIR/kubectl-crdwait" links/kubectl_complete-crdwait
    PATH=$PWD/links:$PATH offers '--stable :4' crdwait --sta
}

@test "a server that never answers gives no names, and no hang" {
    use_proxy 'silence times=always'
    capture timeout 50 kubectl-safedrain __complete ''
    assert_status 0
    assert_equal "$output" ':4'
    assert_silent
}

@test "a credential plugin cannot ask or print on the terminal" {
    cat >login <<'END'
#!/bin/sh
echo "visit this link" >&2
echo "password:" >/dev/tty && read -r answer </dev/tty
echo "$KUBERNETES_EXEC_INFO" >asked
END
    chmod +x login
    write_kubeconfig login "exec: {apiVersion: client.authentication.k8s.io/v1,
        command: $PWD/login, interactiveMode: IfAvailable}"
    open_terminal 80 sh -c \
        'kubectl-safedrain __complete --kubeconfig login.kubeconfig --request-timeout 2m ""; exit'
    eventually terminal_has_ended
    assert_equal "$(screen | grep -v -e '^$' -e '^Pane is dead')" ':4'
    assert_equal "$(jq .spec.interactive asked)" false
}
