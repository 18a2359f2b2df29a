load ../helpers/all
load helpers
load backups
load scenes

# The server cleans up five CRDs at a time, and other files' cases hold theirs.
setup_file() { use_private_cluster; }

retire() { crdorphans retire --yes "$@"; }

# The test has just written the status, as a controller would have.
STRIP=(--strip-finalizers --allow status-recent)

# make_secret NAME [JQ]
make_secret() { create secrets '{"metadata": {"name": "'"$1"'"}, "data": {"key": "aHVzaA=="}}' "${2:-}"; }

has_no_owner() { holds "$1" '.metadata.ownerReferences == null and .metadata.deletionTimestamp == null'; }

# hold_after N ARGUMENT...: starts retire, and returns once it has made its Nth write to a Druid.
hold_after() {
    start_proxy "hold match=(DELETE|PATCH).*/druids/ on=write at=$1"
    KUBECONFIG=$PWD/proxy.kubeconfig spawn kubectl-crdorphans retire --yes "${@:2}"
    eventually assert_fired hold
}

go_on() { clear_faults && finish; }

# What a restore must give back: all but what the server sets anew.
druids() {
    field "$(resource_path Druid)" '[.items[] | {spec, status, metadata: (.metadata
        | {name, labels, annotations, finalizers, owners: [.ownerReferences[]?.name]})}] | tojson'
}

# bats test_tags=helm,smoke
@test "a release is retired while its operator runs, and the helm uninstall is then safe" {
    install_operator
    install_operator --set resource=true --set "hookRuns=kubectl delete pvc --all"
    make_database
    make_secret password "$(owned_by statefulsets/main)"
    eventually is_available deployments/druid-operator

    retire --release op -n "$NS" --strip-finalizers --allow operator-running,status-recent
    assert_status 1
    assert_finding strip-refused error deployment/druid-operator
    retire "druids.$GROUP" --run-finalizers
    assert_finding release-stranded error "$NS/op" charted
    retire --release op -n "$NS"
    assert_status 1
    assert_finding finalizers-undecided error "$FINALIZER"
    assert_last_line "Nothing was changed" "retire --release=op -n $NS --run-finalizers"
    database_is_intact

    spawn kubectl-crdorphans retire --release op -n "$NS" --run-finalizers --yes -o json
    eventually has_said "druid.$GROUP/main -n $NS ($FINALIZER)"
    operator_returns
    finish
    assert_status 0
    assert_finding volume-retained note "$ID-data-main-0"
    bash -ec "$(jq -er '.next[-1].command | select(startswith("helm uninstall op"))' <<<"$output")"
    eventually is_gone "$(druid_crd)"
    eventually holds "persistentvolumes/$ID-data-main-0" '.status.phase == "Released"'
    is_retained data-main-0
    has_no_owner secrets/password
    refute grep -q aHVzaA crdorphans-retire-*
}

@test "what an operator has left is stripped only when asked, and restore gives it all back" {
    make_druid_crd '.metadata.labels["kustomize.toolkit.fluxcd.io/name"] = "apps"'
    make_crd Monitor
    make_database
    make_druid child "$(owned_by "$(druid)") | .metadata.labels.tier = \"cold\""
    make_resource Monitor watch "$(owned_by "$(druid)")"
    make_secret password "$(owned_by "$(druid child)")"
    make_claim owned Delete "$(owned_by "$(druid)")"
    local before
    before=$(druids)

    use_account tidy '*:*.*'
    retire "druids.$GROUP"
    assert_status 1
    retire "druids.$GROUP" --strip-finalizers
    assert_status 1
    assert_finding status-recent error "--allow status-recent"
    retire "druids.$GROUP" "${STRIP[@]}" --dry-run
    assert_status 0
    assert_finding may-be-put-back warning "Flux Kustomization apps"
    assert_stdout "$FINALIZER: whatever it guards outside the cluster is left behind"
    assert_no_writes tidy
    refute compgen -G 'crdorphans-*'

    retire "druids.$GROUP" "${STRIP[@]}" --backup backup.json
    assert_status 0
    assert_stdout "Retired 1 CRD and 3 resources"
    is_gone "$(druid_crd)"
    is_gone statefulsets/main
    eventually is_gone persistentvolumeclaims/owned
    has_no_owner secrets/password
    # The backup explains a CRD that is gone, but excuses no other mistake.
    retire "druids.$GROUP" --backup backup.json
    assert_status 0
    retire "druids.$GROUP" --group "typo.$GROUP" --backup backup.json
    assert_status 2
    assert_stderr "typo.$GROUP"
    retire "druids.$GROUP" -l tier=cold --backup backup.json
    assert_status 2
    assert_stderr "but not both"

    crdorphans restore backup.json --yes
    assert_status 0
    assert_equal "$(druids)" "$before"
    is_owned_by secrets/password "$(druid child)"
    is_owned_by "$(resource_path Monitor watch)" "$(druid)"
    eventually is_bound owned
    holds "$(druid_crd)" '.metadata.annotations == null'
}

@test "a CRD that is terminating is finished, and leaves nothing that its plan said would go" {
    make_druid_crd
    make_druid main
    make_config_map settings "$(owned_by "$(druid)")"
    delete_druid_crd
    hold_after 1 "druids.$GROUP" --strip-finalizers
    eventually is_gone "$(druid_crd)"
    go_on
    assert_status 0
    is_gone configmaps/settings
}

@test "dead hooks lose only their dangling rules" {
    make_druid_crd
    make_crd Other
    make_druid main
    make_hook mutating own absent /allow '.rules[0] += {resources: ["druids"], operations: ["*"]}'
    make_hook validating shared absent /allow '.rules[0].resources = ["druids", "druids/status", "others"]'
    eventually dry_run_says "$(resource_path Other)" "$(resource_json Other x)" "failed calling"

    retire "druids.$GROUP" --strip-finalizers
    assert_status 0
    is_gone "$(druid_crd)"
    is_gone "mutatingwebhookconfigurations/$ID-own"
    holds "validatingwebhookconfigurations/$ID-shared" '.webhooks[0].rules[0].resources == ["others"]'
}

@test "the guard, a new resource and a new claim, each while retire is at work" {
    need_kubernetes 1.30
    make_druid_crd
    make_druid a
    make_druid b
    hold_after 1 "druids.$GROUP" --strip-finalizers --backup backup.json
    make_resource Druid late
    make_claim late Delete '.metadata.labels.druid_cr = "a"'
    go_on
    assert_status 1
    assert_finding retire-stopped error late
    is_retained late
    is_alive "$(druid late)"
    is_alive "$(druid b)"

    hold_after 1 "druids.$GROUP" --strip-finalizers
    crdorphans protect "druids.$GROUP" --yes
    go_on
    assert_status 1
    assert_finding guard-in-the-way error "unprotect druids.$GROUP"
    assert_last_line "not finished" backup.json
    is_terminating "$(druid a)"
    is_alive "$(druid late)"

    retire "druids.$GROUP" --strip-finalizers -o json
    paste_fix guard-in-the-way '.fix + " --yes"'
    retire "druids.$GROUP" --strip-finalizers
    assert_status 0
    assert_stdout "Retired 1 CRD and 3 resources"
}

@test "an operator that starts during a strip keeps the finalizers that are left" {
    make_druid_crd
    make_druid a
    make_druid b
    hold_after 3 "druids.$GROUP" --strip-finalizers
    helm template op "$CHART" -n "$NS" --set "group=$GROUP,crd=false" | kubectl create --validate=false -f -
    eventually is_available deployments/druid-operator
    go_on
    assert_status 1
    assert_finding strip-refused error deployment/druid-operator
    is_gone "$(druid a)"
    is_terminating "$(druid b)"
}

@test "a Secret stays although its operator adopts it again" {
    make_druid_crd
    make_resource Druid main
    make_secret password "$(owned_by "$(druid)")"
    local owned
    owned=$(field secrets/password '{metadata: (.metadata | {ownerReferences})} | tojson')
    # The roles are read after the Secrets, so this delays a round that has seen the Secret detached.
    start_proxy 'latency seconds=10 match=GET.*/roles[?] at=4'
    KUBECONFIG=$PWD/proxy.kubeconfig spawn kubectl-crdorphans retire "druids.$GROUP" --yes
    eventually assert_fired latency
    has_no_owner secrets/password
    api PATCH secrets/password "$owned" >/dev/null
    finish
    assert_status 0
    holds secrets/password '[.metadata.ownerReferences[].kind] == ["Namespace"]'
}

# bats test_tags=helm
@test "a CRD that Helm needs and keeps goes by the second printed command" {
    install_operator --set keep=keep
    install_operator --set keep=keep --set resource=true
    retire --release op -n "$NS" -o json
    assert_status 0
    is_gone "$(druid charted)"
    bash -ec "$(jq -er '.next[1].command, .next[2].command + " --yes"' <<<"$output")"
    is_gone "$(druid_crd)"
}

@test "a signal and a timeout end the wait, with the command that goes on" {
    make_druid_crd
    make_druid main
    local flags=("druids.$GROUP" --run-finalizers --allow finalizer-unattended)
    spawn kubectl-crdorphans retire "${flags[@]}" --yes -o json
    eventually has_said Waiting
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    assert_finding retire-stopped error crdorphans-retire- "--run-finalizers"

    retire "${flags[@]}" --timeout 1s
    assert_status 1
    assert_finding retire-stopped error "druid.$GROUP/main -n $NS ($FINALIZER)"
    is_alive "$(druid_crd)"
    assert_equal "$(compgen -G 'crdorphans-retire-*.json' | wc -l)" 1
}

@test "a stuck namespace is freed, its volume stays, and what else holds it is named" {
    make_druid_crd
    make_druid main
    make_claim data Delete "$(owned_by "$(druid)") | .metadata.finalizers = [\"example.com/claim\"]"
    make_secret password '.metadata.finalizers = ["example.com/secret"]'
    NS=default make_druid "$ID"
    retire --terminating -n "$NS"
    assert_status 2
    api DELETE "namespaces/$NS" >/dev/null
    eventually is_terminating "$(druid)"

    retire --terminating -n "$NS" --strip-finalizers --timeout 1s
    assert_status 1
    assert_finding secret-lost warning secret/password
    assert_finding namespace-stuck error "secret/password -n $NS has the finalizer example.com/secret"
    is_gone "$(druid)"
    holds "namespaces/$NS" '.spec.finalizers == ["kubernetes"]'

    api PATCH secrets/password '{"metadata": {"finalizers": null}}' >/dev/null
    api PATCH persistentvolumeclaims/data '{"metadata": {"finalizers": null}}' >/dev/null
    eventually is_gone "namespaces/$NS"
    is_retained data
    is_alive "$(NS=default druid "$ID")"
    crdorphans restore crdorphans-retire-*.json --yes
    assert_status 0
    is_alive "$(druid)"
}

@test "in a living namespace only what is terminating goes, and --delete-volumes lets a volume go" {
    make_druid_crd
    make_druid stuck
    make_druid well
    make_claim data Delete "$(owned_by "$(druid stuck)")"
    api DELETE "$(druid stuck)" >/dev/null
    retire --terminating -n "$NS" --strip-finalizers --delete-volumes -o json
    assert_status 0
    assert_json "any(.plan[]; .action == \"lose\" and .object.name == \"$ID-data\")"
    is_gone "$(druid stuck)"
    is_alive "$(druid well)"
    eventually is_gone "persistentvolumes/$ID-data"
}

@test "bad flags, names and files are refused" {
    local flags
    for flags in "" "druids -n $NS" "--terminating" "druids --terminating -n $NS" \
        "druids --run-finalizers --strip-finalizers" "druids --backup -"; do
        # shellcheck disable=SC2086 # The flags are words.
        retire $flags -o json
        assert_finding usage error
        assert_json '.server == null'
    done
    make_druid_crd
    back_up
    retire "druids.$GROUP" --backup backup.json
    assert_status 2
    assert_stderr "never overwritten"
    retire "druids.$GROUP" "typos.$GROUP"
    assert_status 2
    is_alive "$(druid_crd)"
}

living() { "$BATS_TEST_DIRNAME/owner_graph.py" living <graph.json; }
survivors_are() { assert_equal "$(living)" "$1"; }

# bats test_tags=slow
@test "in random owner graphs, retire removes exactly what its plan said" {
    echo "GRAPH_SEED=${GRAPH_SEED:=2}"
    make_crd Root
    make_crd Other
    "$BATS_TEST_DIRNAME/owner_graph.py" build "$GRAPH_SEED" >graph.json
    local secrets predicted
    secrets=$(field secrets '[.items[].metadata.uid] | tojson')

    retire "roots.$GROUP" -o json
    assert_status 0
    assert_json '.summary | .deleted > 30 and .stays > 10 and .atRisk == 0'
    assert_json '[.plan[].action] | index("detach") and index("lose")'
    predicted=$(jq -r --slurpfile graph graph.json \
        '($graph[0] | keys) - [.objects[] | select(.fate == "deleted").uid] | .[]' <<<"$output")
    eventually -t 180 survivors_are "$predicted"
    # The garbage collector has by now heard of the other CRD, so a later deletion would show.
    make_resource Other control
    make_config_map control "$(owned_by "$(resource_path Other control)")"
    api DELETE "$(resource_path Other control)" >/dev/null
    eventually -t 180 is_gone configmaps/control
    survivors_are "$predicted"
    assert_equal "$(field secrets '[.items[].metadata.uid] | tojson')" "$secrets"
}

# More than the writes of this scene, also with a conflict or two, so the last run is not killed.
# shellcheck disable=SC2034 # in_all_scenes reads it.
KILL_POINTS=11 SCENES_AT_ONCE=6

set_scene() {
    make_namespace "$NS" && make_druid_crd && make_druid main '.spec.nodes = 3' &&
        make_resource Druid plain && make_claim data Delete "$(owned_by "$(druid)")" &&
        make_secret password "$(owned_by "$(druid)")" &&
        make_hook validating own absent /allow '.failurePolicy = "Ignore"' && druids >before
}

# The second run finds the first one's backup by the flag, or by the CRD for as long as that lasts.
kill_and_run_again() {
    local command=(kubectl-crdorphans retire "druids.$GROUP" --strip-finalizers --yes)
    if (($1 % 2 || $1 > 5)); then command+=(--backup backup.json); fi
    trap 'PROXY=killer stop_proxy' EXIT
    kill_after_write $(($1 + 1)) "${command[@]}" && echo "$status" >status &&
        capture "${command[@]}" && assert_status 0 && is_gone "$(druid_crd)" &&
        is_gone "validatingwebhookconfigurations/$ID-own"
}

restore_gives_all_back() {
    eventually is_gone persistentvolumeclaims/data && is_retained data &&
        crdorphans restore ./*.json --yes && assert_status 0 &&
        assert_equal "$(druids)" "$(<before)" && is_owned_by secrets/password "$(druid)" &&
        eventually is_bound data
}

# bats test_tags=slow
@test "a retire that is killed after each of its writes, and run again, loses nothing" {
    local n
    for ((n = 0; n <= KILL_POINTS; n++)); do mkdir "scene-$n"; done
    in_all_scenes set_scene
    in_all_scenes kill_and_run_again
    assert_equal "$(<scene-0/status) $(<"scene-$KILL_POINTS/status")" "137 0"
    in_all_scenes restore_gives_all_back
}
