# The wrong cluster. The case's own is "user"; "meta" is a second one, with no CRDs.

load ../helpers/all
load helpers

setup_file() {
    export META=$E2E_CLUSTERS/private-meta-$$
    "$ROOT/tests/cluster/cluster" up "$META" --bare --owner $$ --owner "$E2E_RUNNER"
}

add_context() {
    jq --arg name "$1" --arg server "$2" --arg ca "$3/pki/ca.crt" --arg token "$(<"$3/users/admin.token")" '
        .clusters += [{$name, cluster: {$server, "certificate-authority": $ca}}]
        | .users += [{$name, user: {$token}}]
        | .contexts += [{$name, context: {cluster: $name, user: $name}}]' "$KUBECONFIG" >next.json
    mv next.json "$KUBECONFIG"
}

setup() {
    begin_test
    make_crd Widget
    export KUBECONFIG=$PWD/contexts.json
    echo '{"current-context": "meta"}' >"$KUBECONFIG"
    add_context meta "$(sed -n 's/ *server: //p' "$META/kubeconfig")" "$META"
    add_context user "$CLUSTER_SERVER" "$CLUSTER_DIR"
}

@test "--search-contexts says where the CRD is, and which contexts did not answer" {
    add_context gone "$(unanswered_url)" "$META"
    eventually exists "/apis/$GROUP/v1"
    check --search-contexts --cluster meta --kubeconfig "$KUBECONFIG" -o json
    assert_status 1
    assert_finding crd-missing error "not in 'meta'; it is in 'user'" "context 'gone' could not be searched"
    # The command leads to another context, so it must leave this context's --cluster behind.
    assert_json ".findings[0].fix ==
        \"kubectl crdwait widgets.$GROUP --context user --kubeconfig $KUBECONFIG\""
}

@test "no other context is touched without the flag, and --token never goes to one" {
    jq '.users[1].user = {exec: {apiVersion: "client.authentication.k8s.io/v1beta1", command: "touch", args: ["ran"]}}' \
        "$KUBECONFIG" >next.json
    mv next.json "$KUBECONFIG"
    check
    assert_status 1
    assert_finding crd-missing error --search-contexts
    [[ ! -e ran ]]

    # With --token, the plugin would not be run.
    check --search-contexts --token "$(<"$META/users/admin.token")"
    assert_status 1
    [[ -e ran ]]
}

@test "several contexts are all awaited, with a result for each" {
    check --context user --context meta -o json
    assert_status 1
    assert_json '[.contexts[] | [.context, .result]] == [["user", "ok"], ["meta", "failed"]]'
    assert_json '.findings[0] | .code == "crd-missing" and .context == "meta"'

    waiting_for crd-missing "widgets.$GROUP" --context user --context meta
    crd_json Widget | kubectl create --validate=false --context meta -f -
    passes
    assert_stdout "context user: ready" "context meta: ready"
}

@test "a context that cannot be reached is exit 2, beside one that is ready" {
    add_context gone "$(unanswered_url)" "$META"
    check --context user --context gone
    assert_status 2
    assert_stdout "context user: ready" "context gone: not fully checked"
    assert_finding no-connection error "Connection refused"
}

@test "a context that passed early is looked at again before exit 0" {
    jq --arg ns "$NS" '.contexts += [{name: "early", context: {cluster: "user", user: "user", namespace: "\($ns)-early"}},
        {name: "late", context: {cluster: "user", user: "user", namespace: "\($ns)-late"}}]' "$KUBECONFIG" >next.json
    mv next.json "$KUBECONFIG"
    make_namespace "$NS-early"
    waiting_for namespace-missing "widgets.$GROUP" --for admitted --context early --context late
    consistently 2 is_running
    api DELETE "namespaces/$NS-early" >/dev/null

    make_namespace "$NS-late"
    eventually has_said "in 'early': [namespace-"
    is_running
}

@test "--controller-context awaits the controller in the other cluster, and sends it no --token" {
    crd_json Gadget | kubectl create --validate=false --context meta -f -
    spawn kubectl-crdwait "gadgets.$GROUP" --controller-context user --controller "$NS/deployment/manager" \
        --token "$(<"$META/users/admin.token")" --timeout=5m
    eventually has_said "deployment/manager -n $NS does not exist"
    make_deployment manager
    finish
    assert_status 0
    assert_stdout "controller deployment/manager -n $NS in context user"
}

@test "--apply holds a resource until its controller is up in the other cluster" {
    { crd_json Gizmo && resource_json Gizmo first '.metadata.namespace = "default"'; } >bundle.json
    spawn kubectl-crdwait -f bundle.json --apply --timeout=5m \
        --controller-context user --controller "$NS/deployment/manager"
    eventually has_said "deployment/manager -n $NS does not exist"
    assert_equal "$(kubectl get "gizmos.$GROUP" -n default -o name)" ''
    make_deployment manager
    finish
    assert_status 0
    assert_stdout "controller deployment/manager -n $NS in context user"
    kubectl get "gizmos.$GROUP/first" -n default
    is_gone "crds/gizmos.$GROUP"
}
