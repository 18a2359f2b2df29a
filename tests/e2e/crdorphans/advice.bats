# Each case pastes what a finding suggests, and then looks at the cluster.

load ../helpers/all
load helpers

HELD='.metadata.finalizers = ["example.com/hold"]'

make_owner() { create clusterroles '{"metadata": {"name": "'"$ID"'"}}'; }
in_phase() { holds "persistentvolumes/$ID-$1" ".status.phase == \"$2\""; }

# at_prompt ARGUMENT...: starts the plugin on a terminal, and returns once it asks.
at_prompt() {
    mkfifo answer
    exec {ANSWER}<>answer
    spawn bash -c "script --quiet --return --command 'kubectl-crdorphans $*' /dev/null <answer"
    eventually has_said "Go ahead?"
}

say_yes() { echo y >&"$ANSWER" && finish; }

@test "unprotect is refused if the CRD loses its owner at the prompt, and the fix makes it safe" {
    need_kubernetes 1.30
    make_owner
    make_druid_crd "$(owned_by "clusterroles/$ID")"
    make_druid main
    crdorphans protect "druids.$GROUP" --yes
    at_prompt unprotect "druids.$GROUP"
    api DELETE "clusterroles/$ID" >/dev/null
    say_yes
    assert_status 1
    assert_said owner-missing "Nothing was changed"
    refuses_deletion

    crdorphans unprotect "druids.$GROUP" --yes
    assert_status 1
    assert_finding owner-missing error "1 Druid" "--allow owner-missing"
    crdorphans scan "druids.$GROUP" -o json
    assert_finding owner-missing error "do not unprotect"
    paste_fix owner-missing
    holds "$(druid_crd)" '.metadata.ownerReferences == null'
    crdorphans unprotect "druids.$GROUP" --yes
    assert_status 0
    is_alive "$(druid)"
}

@test "the command that accepts the loss unprotects only the CRD that has lost its owner" {
    need_kubernetes 1.30
    make_owner
    make_druid_crd "$(owned_by "clusterroles/$ID")"
    make_crd Gadget
    make_resource Druid main
    crdorphans protect "druids.$GROUP" "gadgets.$GROUP" --yes
    api DELETE "clusterroles/$ID" >/dev/null
    crdorphans unprotect "druids.$GROUP" "gadgets.$GROUP" --yes -o json
    assert_status 1
    paste_fix owner-missing '.accept.command + " --yes"'
    refute refuses_deletion
    refuses_deletion "crds/gadgets.$GROUP"
}

@test "the command that gives up a dead API deletes its APIService, and no other" {
    use_private_cluster --bare
    make_druid_crd
    local services=/apis/apiregistration.k8s.io/v1/apiservices
    create "$services" '{"metadata": {"name": "v1.dead.'"$GROUP"'"}, "spec": {"group": "dead.'"$GROUP"'",
        "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": {"namespace": "'"$NS"'", "name": "absent"}}}'
    eventually holds "$services/v1.dead.$GROUP" '.status.conditions[0].reason == "ServiceNotFound"'
    crdorphans scan -o json
    paste_fix apiservice-unavailable .accept.command
    is_gone "$services/v1.dead.$GROUP"
    exists "$services/v1.$GROUP"
}

# bats test_tags=helm
@test "handover changes nothing if the release comes to own a resource at the prompt" {
    install_operator
    make_druid main
    at_prompt handover --release op -n "$NS" --to "$NS/next"
    make_druid owned "$(owned_by serviceaccounts/druid-operator)"
    say_yes
    assert_status 1
    assert_said resource-lost "came up at the prompt"
    holds "$(druid_crd)" '.metadata.annotations | .["meta.helm.sh/release-name"] == "op"
        and (has("helm.sh/resource-policy") | not)'
}

@test "a namespace that only a dead hook keeps is saved before the hook is mended" {
    make_druid_crd
    make_druid main
    make_claim data
    make_owner
    api PATCH "namespaces/$NS" "$(jq -n "$(owned_by "clusterroles/$ID")")" >/dev/null
    make_hook validating keeper absent /allow '.rules = [{apiGroups: ["*"], apiVersions: ["*"],
        resources: ["namespaces"], operations: ["DELETE"]}]
        | .namespaceSelector = {matchLabels: {"kubernetes.io/metadata.name": "'"$NS"'"}}'
    is_held() { [[ $(api_status DELETE "namespaces/$NS?dryRun=All") == 500 ]]; }
    eventually is_held
    api DELETE "clusterroles/$ID" >/dev/null

    crdorphans scan "druids.$GROUP" -n "$NS"
    assert_status 1
    assert_finding admission-webhook-down error "Leave the hook as it is" "namespace/$NS"
    assert_last_line "namespace/$NS has lost its owner" "100Gi at risk" "Run: kubectl patch namespace/$NS"
    eval "${output##*Run: }"
    holds "namespaces/$NS" '.metadata | .ownerReferences == null and .deletionTimestamp == null'
    crdorphans scan "druids.$GROUP" -n "$NS"
    refute_said "Leave the hook"
    api DELETE "validatingwebhookconfigurations/$ID-keeper" >/dev/null
}

@test "a terminating claim's volume is retained, kept for the next claim, and bound again" {
    make_druid_crd
    make_druid main
    make_claim data Delete "$(owned_by "$(druid)") | $HELD"
    make_claim logs Delete "$(owned_by "$(druid)")"
    eventually in_phase data Bound
    eventually in_phase logs Bound
    api DELETE persistentvolumeclaims/data >/dev/null
    crdorphans scan "druids.$GROUP" -o json
    assert_finding dependent-terminating error "$NS/data"
    paste_fix dependent-terminating
    is_retained data
    refute is_retained logs

    delete_druids
    RESCUE_TIMEOUT=2s rescue "druids.$GROUP" -o json
    assert_status 0
    assert_json '.next[-1].advice | startswith("Keep the operator stopped")'
    local rebind
    rebind=$(jq -r '.next[].command | select(. and contains("claimRef"))' <<<"$output")
    refute eval "$rebind"
    api PATCH persistentvolumeclaims/data '{"metadata": {"finalizers": null}}' >/dev/null
    eventually in_phase data Released
    eval "$rebind"
    create persistentvolumeclaims '{"metadata": {"name": "data"}, "spec": '"$CLAIM_SPEC"'}'
    eventually holds persistentvolumeclaims/data ".spec.volumeName == \"$ID-data\""

    paste_fix volume-retained '.accept.command // empty'
    refute is_retained logs
    api PATCH "persistentvolumes/$ID-logs" '{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}' >/dev/null
    api DELETE persistentvolumeclaims/logs >/dev/null
    eventually in_phase logs Released
    refute paste_fix volume-retained '.accept.command // empty'
    is_retained logs
}

@test "the last line retains the volumes of all terminating claims at once" {
    make_druid_crd
    make_druid main
    make_claim first Delete "$(owned_by "$(druid)") | $HELD"
    make_claim second Delete "$(owned_by "$(druid)") | $HELD"
    api DELETE persistentvolumeclaims >/dev/null
    crdorphans scan "druids.$GROUP"
    assert_last_line "200Gi at risk"
    eval "${output##*Run: }"
    is_retained first
    is_retained second
}

@test "scan leads past a dead hook to a rescue that works" {
    make_druid_crd
    make_druid main
    delete_druids
    make_hook validating checks absent /allow
    crdorphans scan "druids.$GROUP" -o json
    assert_finding resource-terminating "" "failurePolicy"
    paste_fix resource-terminating
    eventually dry_run_says "$(resource_path Druid)" "$(resource_json Druid other)" '"other"'
    crdorphans scan "druids.$GROUP" -o json
    paste_fix resource-terminating '.fix + " --yes --timeout 2s"'
    is_alive "$(druid)"
}

@test "in a terminating namespace, scan's fix retains the volume, and its rescue is not refused" {
    make_druid_crd
    make_druid main
    make_claim data Delete ".metadata.labels.druid_cr = \"main\" | $HELD"
    api DELETE "namespaces/$NS" >/dev/null
    delete_druids
    crdorphans scan "druids.$GROUP" -o json
    paste_fix resource-terminating '.accept.command + " --dry-run"'
    paste_fix resource-terminating
    is_retained data
}

@test "a mark that has gone is noticed, and protect sets it under a manager that Flux leaves alone" {
    make_druid_crd '.metadata.labels["kustomize.toolkit.fluxcd.io/name"] = "apps"'
    crdorphans protect "druids.$GROUP" --yes
    api PATCH "$(druid_crd)" "$(field "$(druid_crd)" '{metadata: {managedFields: (.metadata.managedFields
        | map(.manager |= sub("^crdorphans$"; "kubectl-crdorphans")))}}')" >/dev/null
    crdorphans scan "druids.$GROUP" --strict -o json
    assert_finding mark-missing warning "next reconcile"
    paste_fix mark-missing '.fix + " --yes"'
    holds "$(druid_crd)" '[.metadata.managedFields[] | select(tojson | contains("fluxcd.io/prune")).manager] == ["crdorphans"]'

    api PATCH "$(druid_crd)" '{"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/prune": null}}}' >/dev/null
    crdorphans scan "druids.$GROUP" -o json
    assert_finding mark-missing warning lacks
    paste_fix mark-missing '.fix + " --yes"'
    crdorphans scan "druids.$GROUP"
    refute_finding mark-missing
}

# bats test_tags=helm
@test "a HelmRelease's release is followed, with its hook, and its record is left alone" {
    use_private_cluster --bare
    install_operator --set keep=keep --set "hookRuns=kubectl delete crd/druids.$GROUP"
    make_druid main
    crdorphans impact --release op
    assert_status 1
    assert_last_line "Do not go ahead" "crd/druids.$GROUP" --no-hooks
    crdorphans impact --release op --no-hooks --strict
    assert_status 0

    install_operator
    local flux=helm.toolkit.fluxcd.io before
    GROUP=$flux make_crd HelmRelease
    GROUP=$flux make_resource HelmRelease db '.spec.releaseName = "op"'
    GROUP=$flux resource_json HelmRelease db >release.json
    crdorphans impact -f release.json
    assert_finding resource-lost error "crd/druids.$GROUP"

    before=$(stored_manifest)
    crdorphans protect --release op --yes
    assert_finding keep-not-stored "" postRenderers
    assert_last_line "will still"
    assert_equal "$(stored_manifest)" "$before"
}

@test "a permission that only some servers ask for stops the rescue before its first write" {
    use_private_cluster --bare --apiserver-flag=--enable-admission-plugins=OwnerReferencesPermissionEnforcement
    make_druid_crd
    make_druid main
    eventually make_config_map owned "$(owned_by "$(druid)") | .metadata.ownerReferences[0].blockOwnerDeletion = true"
    delete_druids
    use_account limited 'get,list:*.*' "create,patch,delete:configmaps,druids.$GROUP,customresourcedefinitions.apiextensions.k8s.io"
    rescue "druids.$GROUP"
    assert_status 2
    assert_finding right-missing error blockOwnerDeletion
    assert_no_writes limited
}

@test "the other way out that scan shows finishes only that deletion, and keeps the volume" {
    # Other cases run pods with broad roles, and the status was written just now.
    local flags='--yes --strip-finalizers --allow operator-unknown,status-recent'
    make_druid_crd
    make_database
    make_druid bystander
    api_succeeds DELETE "$(druid)"
    crdorphans "druids.$GROUP" -o json
    assert_finding resource-terminating error "crdorphans rescue"
    paste_fix resource-terminating ".accept.command + \" $flags --backup first.json\""
    is_gone "$(druid)"
    is_alive "$(druid bystander)"
    is_retained data-main-0

    delete_druid_crd
    crdorphans "druids.$GROUP" -o json
    assert_finding crd-terminating error "crdorphans rescue" "crdorphans retire druids.$GROUP"
    paste_fix crd-terminating ".accept.command + \" $flags --dry-run\""
}
