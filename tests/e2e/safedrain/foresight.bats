# What a replacement depends on besides room. Variations are in tests/unit/safedrain/judge/.

load helpers

# run_advised LEAD: runs the first command that the findings give after these words.
run_advised() {
    local command
    command=$(sed -n "s/^  $1[^:]*: \(kubectl .*\)/\1/p" <<<"${stderr:?}" | head -n 1)
    [[ $command ]] || fail "no command follows '$1'"
    capture bash -c "$command"
}

@test "a key that has gone refuses the drain, and no value of the Secret is shown" {
    create secrets '{"metadata": {"name": "login"}, "stringData": {"user": "hush", "word": "hush"}}'
    deploy db 1 '.spec.template.spec.containers[0].env = [
        {name: "WORD", valueFrom: {secretKeyRef: {name: "login", key: "word"}}}]'
    add_spare
    drain --dry-run -o json
    assert_json '.result == "ok"'

    api PATCH secrets/login '{"data": {"word": null}}' >/dev/null
    refuses -v 9
    assert_told dependency-missing error "the Secret login has no key word"
    refute grep -e hush -e "$(printf hush | base64)" <<<"$output$stderr"

    run_advised "to accept"
    assert_drained
}

@test "without the permission to read a Secret, the result is incomplete and --strict passes" {
    deploy web 2 '.spec.template.spec.containers[0].envFrom = [{secretRef: {name: "login"}}]'
    add_spare
    refuses
    assert_told dependency-missing error "the Secret login does not exist"

    use_account no-secrets '*:*.apps' '*:*.policy' '*:*.admissionregistration.k8s.io' \
        '*:nodes' '*:pods' create:pods/eviction list:namespaces list:resourcequotas
    drain --dry-run --strict -o json
    assert_status 0
    assert_json '.result == "incomplete"'
    assert_finding dependency-not-checked note "get on secrets"
}

@test "a custom owner's scale is read, and its stopped operator is started by the fix" {
    make_crd Cluster '.spec.versions[0].subresources.scale = {
        specReplicasPath: ".spec.size", statusReplicasPath: ".status.size"}'
    make_resource Cluster db '.spec.size = 1'
    run_pod db-0 "$(owned_by Cluster db '.controller = true')"
    make_account operator "watch:clusters.$GROUP" create:pods
    make_deployment operator 0 '.spec.template.spec.serviceAccountName = "operator"'
    add_spare
    refuses --strict
    assert_told single-replica error pod/db-0
    assert_told operator-stopped error pod/db-0 "deployment/operator" "scaled to 0"

    run_advised fix
    eventually is_available deployments/operator
    drain --dry-run
    refute_told operator-stopped
}

@test "a dead node's pod is forecast, and its replacement is awaited" {
    deploy web 1 "$(requesting 3)"
    add_spare '.status.capacity.cpu = "1"'
    steer "nodes/$NODE" dead true
    eventually has_condition "pods/$(pod_of web)" Ready False
    refuses
    assert_told no-room error "needs 3 cpu"

    make_node "$THIRD" "$(steered start 1)"
    drain --grace-period=1 --skip-wait-for-delete-timeout=1 -o json
    assert_status 0
    assert_json '.pods[0].replacement.node == "'"$THIRD"'"'
}

@test "the command for a closed budget surges past it" {
    deploy web
    make_budget web web '{"minAvailable": 1}'
    add_spare
    refuses --strict --allow single-replica
    assert_told budget-closed error "pdb/web" --surge
    run_advised fix
    assert_drained
    runs_on web "$SPARE"
}

@test "a surge says that it breaks a spread, and the fix mends that once the node is back" {
    add_spare
    deploy web 2 '.spec.template.spec.topologySpreadConstraints = [{maxSkew: 1, topologyKey: "zone",
        whenUnsatisfiable: "DoNotSchedule", labelSelector: {matchLabels: {app: "web"}}}]'
    drain --surge --strict
    assert_drained
    assert_told spread-broken warning deployment/web "0 pods in a"
    runs_on web "$SPARE" 2

    set_cordon false
    run_advised fix
    eventually holds pods "any(.items[]; .spec.nodeName == \"$NODE\")"
}
