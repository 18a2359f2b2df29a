load ../helpers/all
load helpers

managers() { field "$1" '[.metadata.managedFields[] | [.manager, .operation, .subresource]] | sort'; }

# To validate, kubectl would have the server build its OpenAPI document for every case's CRDs.
apply() { kubectl apply --server-side --validate=false "$@"; }

apply_as_gitops() {
    apply --field-manager gitops -f - <<<"
        apiVersion: $GROUP/v1
        kind: Druid
        metadata: {name: big, labels: {tier: gold}, finalizers: [$FINALIZER]}
        spec: {id: 9223372036854775807, size: $1, text: \"a\\0b é <&>\"}"
}

@test "everything survives, one operator's CRDs go as a set, and a second run changes nothing" {
    make_druid_crd '.spec.versions += [.spec.versions[0] + {name: "v2", storage: false}]'
    api PATCH "$(druid_crd)/status" '{"status": {"storedVersions": ["v2", "v1"]}}' >/dev/null
    make_crd Task
    apply_as_gitops 1
    api PATCH "$(druid big)/status" '{"status": {"phase": "Ready"}}' >/dev/null
    make_resource Task child "$(owned_by "$(druid big)") | .status.n = 1 | .metadata.finalizers = [\"$FINALIZER\"]"
    make_config_map anchor
    make_config_map shared "$(owned_by "$(druid big)" configmaps/anchor)
        | .metadata.ownerReferences[0] += {controller: true, blockOwnerDeletion: true}"
    local content='{spec, status, labels: .metadata.labels, finalizers: .metadata.finalizers}' before
    before=$(field "$(druid big)" "$content" && managers "$(druid big)" && managers configmaps/shared)
    delete_druid_crd
    api DELETE "crds/tasks.$GROUP" >/dev/null

    rescue "druids.$GROUP" --backup backup.json
    assert_status 0
    assert_finding rescue-widened warning "tasks.$GROUP"
    assert_finding operator-unknown warning
    refute_finding not-restored
    assert_equal "$(field "$(druid big)" "$content" && managers "$(druid big)" && managers configmaps/shared)" "$before"
    api GET "$(druid big)" | grep -q 9223372036854775807
    is_alive "crds/tasks.$GROUP"
    is_owned_by "$(resource_path Task child)" "$(druid big)"
    is_owned_by configmaps/shared "$(druid big)"
    holds configmaps/shared '.metadata.ownerReferences | length == 2 and .[0].controller and .[0].blockOwnerDeletion'
    holds "$(druid_crd)" '.status.storedVersions == ["v2", "v1"] and .metadata.annotations == null'
    apply_as_gitops 2
    apply --dry-run=server --force-conflicts -f backup.json

    use_account again
    rescue --resume backup.json
    assert_status 0
    assert_stdout "is finished"
    assert_no_writes again
}

@test "--resume does not undo what was done after the rescue had finished, unless told to" {
    make_druid_crd
    make_druid main
    make_config_map owned "$(owned_by "$(druid)")"
    delete_druids
    RESCUE_TIMEOUT=2s rescue "druids.$GROUP" --backup backup.json
    assert_status 0
    api PATCH configmaps/owned '{"metadata": {"ownerReferences": null}}' >/dev/null

    use_account again
    rescue --resume backup.json
    assert_stdout "had finished" "$HOME/.local/state/kubectl-crdorphans/finished-"
    assert_no_writes again

    rm "$HOME"/.local/state/kubectl-crdorphans/finished-*
    RESCUE_TIMEOUT=2s rescue --resume backup.json
    assert_status 0
    is_owned_by configmaps/owned "$(druid)"
}

@test "resources that change after the backup add a line each, and are created as they last were" {
    make_druid_crd
    make_druid first
    make_druid second
    delete_druids
    use_proxy 'hold at=1'
    spawn kubectl-crdorphans rescue "druids.$GROUP" --yes --timeout 2s --backup backup.json
    eventually assert_fired hold
    api PATCH "$(druid first)" '{"spec": {"nodes": 7}}' >/dev/null
    api PATCH "$(druid second)" '{"spec": {"nodes": 8}}' >/dev/null
    clear_faults
    finish
    assert_status 0
    assert_equal "$(echo backup.json*)" "backup.json backup.json.changes"
    assert_equal "$(jq -cs 'map(.items[].spec.nodes)' backup.json.changes)" "[7,8]"
    holds "$(druid second)" '.spec.nodes == 8 and .metadata.deletionTimestamp == null'
}

is_let_go() { holds "$(resource_path Druid)" "all(.items[]; .metadata.uid != \"$1\")"; }

# The quota controller can take minutes to learn of a new type, so write its status too.
allow_druids() {
    local key=\"count/druids.$GROUP\"
    api PATCH resourcequotas/one "{\"spec\": {\"hard\": {$key: $1}}}" >/dev/null &&
        api PATCH resourcequotas/one/status "{\"status\": {\"hard\": {$key: $1}, \"used\": {$key: 0}}}" >/dev/null
}

lock_as_other_rescue() {
    api PATCH "$(druid_crd)" '{"metadata": {"annotations": {"kubectl-crdorphans.rescue": "0 /other.json"}}}' >/dev/null
}

@test "a full quota stops it unless allowed, and another rescue's lock stays" {
    make_druid_crd
    make_druid main
    make_config_map owned "$(owned_by "$(druid)")"
    create resourcequotas '{"metadata": {"name": "one"}}'
    allow_druids 0
    eventually dry_run_says "$(resource_path Druid)" "$(resource_json Druid other)" "exceeded quota"
    delete_druids
    local old
    old=$(uid_of "$(druid)")
    rescue "druids.$GROUP"
    assert_status 1
    assert_finding quota-exceeded error "--allow quota-exceeded"
    is_terminating "$(druid)"

    spawn kubectl-crdorphans rescue "druids.$GROUP" --yes --timeout 20s --allow quota-exceeded
    eventually is_let_go "$old"
    lock_as_other_rescue
    allow_druids 1
    finish
    assert_status 1
    assert_finding rescue-unfinished error "--resume /other.json"
    holds "$(druid_crd)" '.metadata.annotations["kubectl-crdorphans.rescue"] == "0 /other.json"'
    is_alive "$(druid)"
    is_owned_by configmaps/owned "$(druid)"
}

@test "under a healthy CRD, --name leaves alone what others have deleted" {
    make_druid_crd
    make_database
    make_druid theirs
    delete_druids
    local crd
    crd=$(uid_of "$(druid_crd)")
    rescue "druids.$GROUP" -n "$NS" --name mian
    assert_status 2
    rescue "druids.$GROUP" -n "${NS}x"
    assert_status 2
    assert_stderr "did you mean '$NS'"
    RESCUE_TIMEOUT=2s rescue "druids.$GROUP" -n "$NS" --name main
    assert_status 0
    assert_finding resource-terminating warning theirs
    database_is_intact
    is_terminating "$(druid theirs)"
    assert_equal "$(uid_of "$(druid_crd)")" "$crd"
}

@test "a missing permission or a bad backup path stops it before the first write" {
    make_druid_crd
    make_database
    delete_druid_crd
    use_account limited 'get,list,create,update,delete:*.*' "patch:*.$GROUP,*.apiextensions.k8s.io"
    rescue "druids.$GROUP"
    assert_status 2
    assert_finding right-missing error "patch on persistentvolumes" "patch on statefulsets.apps"
    assert_no_writes limited

    use_account full
    rescue "druids.$GROUP" --backup no/such/directory.json
    assert_status 2
    echo precious >taken.json
    rescue "druids.$GROUP" --backup taken.json
    assert_status 2
    assert_equal "$(<taken.json)" precious
    assert_no_writes full
}

@test "a hook whose caBundle holds no certificate stops it before the first write" {
    make_druid_crd
    make_druid main
    make_webhook hook
    make_hook validating checks hook /allow \
        ".rules[0].operations = [\"CREATE\"] | .clientConfig.caBundle = (\"placeholder\" | @base64)"
    eventually dry_run_says "$(resource_path Druid)" "$(resource_json Druid other)" "root certificates"
    delete_druid_crd
    use_account full
    rescue "druids.$GROUP" --dry-run
    assert_status 1
    assert_finding webhook-in-the-way error "checks.$GROUP" "holds no certificate"
    rescue "druids.$GROUP"
    assert_status 1
    assert_finding webhook-in-the-way error
    assert_no_writes full

    api PATCH "validatingwebhookconfigurations/$ID-checks" '[{"op": "replace",
        "path": "/webhooks/0/clientConfig", "value": '"$(client_config hook /allow)"'}]' >/dev/null
    rescue "druids.$GROUP" --dry-run
    assert_status 0
}

@test "the commands that it prints get it past two dead hooks with one name" {
    make_druid_crd
    make_druid main
    delete_druids
    make_hook mutating checks absent /allow
    make_hook validating checks absent /allow
    eventually dry_run_says "$(resource_path Druid)" "$(resource_json Druid other)" "failed calling"
    rescue "druids.$GROUP" --dry-run -o json
    assert_json '[.findings[] | select(.code == "webhook-in-the-way")] | length == 2'
    eval "$(jq -r '.findings[] | select(.code == "webhook-in-the-way") | .fix' <<<"$output")"
    eventually kubectl-crdorphans rescue "druids.$GROUP" --dry-run
}

@test "a hook that would refuse the removal of a finalizer stops it before the first write" {
    make_druid_crd
    make_druid main
    delete_druids
    make_webhook hook
    route_webhook hook /guard require metadata.finalizers
    make_hook mutating guard hook /guard
    eventually dry_run_says "$(resource_path Druid)" "$(resource_json Druid other)" "is required"
    use_account full
    rescue "druids.$GROUP"
    assert_status 1
    assert_finding write-refused error "finalizers is required"
    assert_no_writes full
    is_terminating "$(druid)"
}

dry_run_keeps() { api PATCH "$1?dryRun=All" "$2" | grep -q "$3"; }

@test "a hook that undoes the detaching or the policy Retain stops it, even if it spares dry runs" {
    local volume=persistentvolumes/$ID-data hook
    make_druid_crd
    make_druid main
    make_claim data Delete '.metadata.labels.druid_cr = "main"'
    api PATCH "$volume" '{"metadata": {"labels": {"case": "'"$ID"'"}}}' >/dev/null
    make_config_map owned "$(owned_by "$(druid)")"
    delete_druids
    make_webhook hook
    route_webhook hook /owners default metadata.ownerReferences \
        "$(field configmaps/owned '.metadata.ownerReferences | tojson')"
    # A field that is spelled as a JSON pointer counts as absent, so it is overwritten.
    route_webhook hook /policy default spec/persistentVolumeReclaimPolicy Delete
    make_hook mutating owners hook /owners "$(on_core configmaps UPDATE)"
    make_hook mutating policy hook /policy \
        "$(on_core persistentvolumes UPDATE) | .objectSelector.matchLabels.case = \"$ID\""
    eventually dry_run_keeps configmaps/owned '{"metadata": {"ownerReferences": null}}' Druid
    eventually dry_run_keeps "$volume" '{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}' '"Delete"'
    rescue "druids.$GROUP" --dry-run
    assert_status 1
    assert_finding write-refused error undid metadata.ownerReferences
    assert_finding write-refused error undid spec.persistentVolumeReclaimPolicy

    need_kubernetes 1.30 # for matchConditions
    for hook in owners policy; do
        api PATCH "mutatingwebhookconfigurations/$ID-$hook" '[{"op": "add", "path": "/webhooks/0/matchConditions",
            "value": [{"name": "real", "expression": "!request.dryRun"}]}]' >/dev/null
    done
    eventually kubectl-crdorphans rescue "druids.$GROUP" --dry-run
    rescue "druids.$GROUP" --backup backup.json
    assert_status 1
    assert_finding write-refused error "Could not retain" undid
    route_webhook hook /policy allow
    rescue --resume backup.json
    assert_status 1
    assert_finding write-refused error "Could not detach" undid
    is_terminating "$(druid)"
    is_owned_by configmaps/owned "$(druid)"
}

@test "a schema that is stricter than a resource stops it with nothing lost, and an edit is kept" {
    make_druid_crd
    make_database
    api PATCH "$(druid_crd)" '[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/properties",
        "value": {"spec": {"type": "object", "properties": {"nodes": {"type": "integer", "minimum": 2}}}}}]' >/dev/null
    delete_druid_crd
    rescue "druids.$GROUP" --backup backup.json
    assert_status 1
    assert_finding write-refused error spec.nodes
    is_terminating "$(druid)"
    need_kubernetes 1.30 # an older server refuses any change to it, so the rescue never starts
    assert_finding rescue-stopped error "--resume backup.json"

    crdorphans scan "druids.$GROUP"
    assert_finding rescue-unfinished error "--resume $PWD/backup.json"

    api PATCH "$(druid)" '{"spec": {"nodes": 3}}' >/dev/null
    lock_as_other_rescue
    rescue --resume backup.json
    assert_finding rescue-unfinished error "--resume /other.json"
    RESCUE_TIMEOUT=5s rescue --resume backup.json --allow rescue-unfinished
    assert_status 0
    database_is_intact
    holds "$(druid_crd)" '.metadata.annotations == null'
    holds "$(druid)" '.spec.nodes == 3'
    exists_with() { jq -e ".items[1].spec.nodes == $2" "$1"; }
    exists_with backup.json 1
    exists_with backup.json.2 3
}

@test "a status that the schema refuses leaves it unfinished, until the schema is relaxed" {
    need_kubernetes 1.30 # an older server refuses any change to it, so the rescue never starts
    local properties=/spec/versions/0/schema/openAPIV3Schema/properties
    make_druid_crd
    make_druid main
    make_config_map owned "$(owned_by "$(druid)")"
    api PATCH "$(druid)/status" '{"status": {"disk": "vol-7"}}' >/dev/null
    api PATCH "$(druid_crd)" '[{"op": "add", "path": "'$properties'", "value": {"status":
        {"type": "object", "properties": {"disk": {"type": "string", "maxLength": 1}}}}}]' >/dev/null
    takes_status() { [[ $(api_status PATCH "$(druid)/status?dryRun=All" '{"status": {"disk": "xx"}}') == 200 ]]; }
    eventually refute takes_status
    delete_druids
    RESCUE_TIMEOUT=2s rescue "druids.$GROUP" --backup backup.json
    assert_status 1
    assert_finding status-refused error "disk: Too long"
    assert_finding rescue-stopped error "--resume backup.json"
    is_owned_by configmaps/owned "$(druid)"

    api PATCH "$(druid_crd)" '[{"op": "remove", "path": "'$properties'"}]' >/dev/null
    eventually takes_status
    rescue --resume backup.json
    assert_status 0
    holds "$(druid)" '.status.disk == "vol-7" and all(.metadata.managedFields[]; .manager | contains("rescue") | not)'
}

@test "a dead conversion webhook does not stop it, and the volume of a lost resource is retained" {
    spare_the_collector
    make_druid_crd "$(converted_by absent)"
    make_database
    make_resource Druid unheld
    make_claim left Delete "$(owned_by "$(druid unheld)") | .metadata.finalizers = [\"example.com/hold\"]"
    delete_druid_crd
    RESCUE_TIMEOUT=10s rescue "druids.$GROUP"
    assert_status 0
    assert_stdout "without a finalizer"
    holds "persistentvolumes/$ID-left" '.spec.persistentVolumeReclaimPolicy == "Retain"'
    database_is_intact
    holds "$(druid_crd)" '.spec.conversion.strategy == "Webhook"'
}

# Until the garbage collector watches a type, it keeps asking for owners of that type, and believes a
# 404. It completes a deletion that orphans only once it has that watch.
await_collector() {
    make_resource Druid canary &&
        api DELETE "$(druid canary)?propagationPolicy=Orphan" >/dev/null &&
        eventually -t 400 is_gone "$(druid canary)"
}

@test "a CRD that someone has stripped is rescued in two runs, around its installation" {
    make_druid_crd
    await_collector
    make_database
    make_druid lone
    delete_druid_crd
    api PATCH "$(druid_crd)" '{"metadata": {"finalizers": null}}' >/dev/null
    eventually is_gone "/apis/$GROUP/v1"
    rescue "druids.$GROUP" --backup backup.json
    assert_status 1
    assert_finding not-rescued error "Install the CRD alone"
    holds statefulsets/main '.metadata.ownerReferences == null'

    make_druid_crd
    eventually exists "/apis/$GROUP/v1"
    RESCUE_TIMEOUT=5s rescue --resume backup.json
    assert_status 0
    database_is_intact
    is_alive "$(druid lone)"
}

@test "in a terminating namespace, only the backup and the volumes can be saved" {
    make_druid_crd
    make_druid main
    make_claim data Delete '.metadata.labels.druid_cr = "main" | .metadata.finalizers = ["example.com/hold"]'
    api DELETE "namespaces/$NS" >/dev/null
    delete_druids
    rescue "druids.$GROUP" --allow namespace-terminating
    assert_status 1
    assert_finding namespace-terminating note
    assert_finding not-rescued error "goes with its namespace"
    holds "persistentvolumes/$ID-data" '.spec.persistentVolumeReclaimPolicy == "Retain"'
    is_terminating "$(druid)"
}

@test "--resume refuses a damaged backup, and another cluster's" {
    local fixture=$ROOT/tests/unit/crdorphans/model/backup-v1.json
    use_account careful
    head -c 1000 "$fixture" >cut.json
    rescue --resume cut.json
    assert_status 2
    assert_stderr damaged
    rescue --resume "$fixture"
    assert_status 2
    assert_stderr "another cluster"
    assert_no_writes careful
}
