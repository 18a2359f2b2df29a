# --check, and the dry run of a roll. Variations are in tests/unit/safedrain/judge/.

load roll

check() { capture kubectl-safedrain --check -l "pool=$ID" "$@"; }
assert_row() { grep -Eq "^$1 +[0-9]+ +$2( |$)" <<<"$output" || fail "no row '$1 $2' in:" "$output"; }

@test "--check has a row for each node and each blocker once, and writes nothing" {
    api PATCH "namespaces/$NS" '{"metadata": {"labels": {"team": "platform"}}}' >/dev/null
    add_spare
    deploy_set db 2 '.metadata.labels.team = "storage" | .spec.template.spec.affinity.podAntiAffinity
        .requiredDuringSchedulingIgnoredDuringExecution = [
            {topologyKey: "zone", labelSelector: {matchLabels: {app: "db"}}}]'
    make_node "$THIRD" '.metadata.labels.zone = "c"'
    deploy web 1 '.spec.template.spec.nodeSelector.zone = "c"'
    make_node "$ID-d" '.metadata.labels.zone = "c"'
    make_budget db db '{"minAvailable": 2}'
    make_budget web web '{"maxUnavailable": 0}'
    use_account checker

    check --group-by team
    assert_status 1
    assert_row "$NODE" "blocked: budget-closed"
    assert_row "$THIRD" "needs --surge"
    assert_row "$ID-d" ok
    assert_finding budget-closed error pdb/db "blocks 2 nodes: $NODE, $SPARE"
    assert_equal "$(grep -Eo '^team=.*|^error.* pdb/[a-z]*' <<<"$output" | xargs)" \
        "team=platform error[budget-closed] pdb/web team=storage error[budget-closed] pdb/db"
    assert_stdout "1 of 4 nodes can be drained"

    local fix
    fix=$(sed -n 's/^  fix: \(kubectl safedrain .*\)/\1/p' <<<"$output")
    api_succeeds DELETE poddisruptionbudgets/db
    capture bash -c "$fix -o json"
    assert_status 0
    assert_json '[.nodes[].verdict] == ["ok", "ok", "ok", "ok"]'
    assert_no_writes checker
}

@test "an account that only reads gets an answer from a few lists, which says what it lacks" {
    local number
    for number in {1..66}; do
        make_workload replicasets "app$number" 1 \
            '.spec.template.spec.containers[0].envFrom = [{secretRef: {name: .metadata.name}}]'
    done
    eventually holds replicasets 'all(.items[]; .status.readyReplicas == 1)'
    add_spare
    use_account cron get,list:nodes,pods,namespaces,resourcequotas,configmaps,services \
        'get,list:*.apps' 'list:*.policy' 'list:*.admissionregistration.k8s.io' \
        list:networkpolicies.networking.k8s.io
    check -o json
    assert_status 0
    assert_json '.result == "incomplete" and .nodes[0].evictions == 66'
    assert_finding not-checked warning "create on pods"
    assert_finding dependency-not-checked note "get on secrets"
    (($(count_requests cron) < 25)) || fail "too many requests:" "$(requests_of cron)"

    # A list of Secrets shows which are absent, and a get stands in for a list that is forbidden.
    create secrets '{"metadata": {"name": "app1"}}'
    use_account other list:nodes,pods,secrets get:replicasets.apps
    check -o json
    assert_status 1
    assert_json '[.findings[] | select(.code == "dependency-missing") | .workload.name]
        | length == 65 and all(. != "app1")'
}

@test "--check shows a drain and a roll that are under way" {
    add_spare
    make_node "$THIRD"
    drain --reason "new kernel"
    prepare_roll
    capture kubectl-safedrain "$SPARE" "$THIRD" --rolling --exec false --no-reboot
    assert_status 1
    check
    assert_status 0
    assert_finding drain-under-way note "node/$NODE" "new kernel"
    assert_finding roll-under-way note "$SPARE, $THIRD" "0 of 2 nodes done"
    assert_row "$SPARE" "ok +cordoned by a roll"
    assert_row "$THIRD" "ok +awaits a roll"
}

@test "the dry run of a roll moves each pod on from where an earlier turn put it" {
    deploy web 1 "$(requesting 1)"
    add_spare
    make_node "$THIRD" '.status.capacity.cpu = "500m"'
    run_pod bare ".spec.nodeName = \"$THIRD\""
    use_account roller
    roll --no-reboot --dry-run -o json
    assert_status 1
    assert_json "[.pods[] | [.node, .forecastNode]] == [[\"$NODE\", \"$SPARE\"], [\"$SPARE\", \"$NODE\"]]"
    assert_json '[.nodes[].state] == ["done", "done", "skipped"]'
    assert_finding pod-not-recreated error
    assert_no_writes roller
    has_worked_on
}

@test "--check refuses flags that contradict it" {
    local flags
    for flags in '--check --undo' '--check --rolling' '--check --group-by=a=b' '--check --selector=' \
        "$NODE --group-by=team"; do
        # shellcheck disable=SC2086 # These are several words.
        capture kubectl-safedrain $flags -o json
        assert_status 2
        assert_finding usage error
    done
}
