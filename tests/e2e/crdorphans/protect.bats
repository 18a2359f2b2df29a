load ../helpers/all
load helpers

annotations() { field "$(druid_crd)" '.metadata.annotations // {}'; }

@test "the guard refuses single and collection deletes, says how to lift it, and can be lifted" {
    need_kubernetes 1.30
    make_druid_crd ".metadata.labels.case = \"$ID\""
    crdorphans protect "druids.$GROUP" --yes
    assert_status 0
    capture api DELETE "$(druid_crd)"
    assert_stderr 403 "kubectl crdorphans unprotect druids.$GROUP"
    assert_equal "$(api_status DELETE "crds?labelSelector=case=$ID")" 403

    use_account again
    crdorphans protect "druids.$GROUP"
    assert_status 0
    assert_no_writes again

    crdorphans unprotect "druids.$GROUP" --yes
    assert_status 0
    api DELETE "$(druid_crd)"
}

# bats test_tags=smoke
@test "nothing is written without consent, or on a dry run" {
    make_druid_crd '.metadata.labels["kapp.k14s.io/app"] = "1"'
    use_account careful
    crdorphans protect "druids.$GROUP" </dev/null
    assert_status 2
    assert_said "kapp.k14s.io/delete-strategy" "--yes"
    crdorphans protect "druids.$GROUP" --dry-run -o json
    assert_status 0
    assert_json '.dryRun and any(.plan[]; .action == "annotate")'
    assert_no_writes careful
}

@test "people who protect at once lose no entry" {
    need_kubernetes 1.30
    local kind pid pids=()
    for kind in Ant Bee Cat Dog; do make_crd "$kind"; done
    for kind in ants bees cats dogs; do
        spawn kubectl-crdorphans protect "$kind.$GROUP" --yes
        pids+=("$SPAWNED")
    done
    for pid in "${pids[@]}"; do
        finish "$pid"
        assert_status 0
    done
    for kind in ants bees cats dogs; do refuses_deletion "crds/$kind.$GROUP"; done
}

@test "Flux, Argo CD and kapp get their opt-outs, and unprotect removes just those" {
    make_druid_crd '.metadata.labels = {"kustomize.toolkit.fluxcd.io/name": "apps", "kapp.k14s.io/app": "1"}
        | .metadata.annotations = {"argocd.argoproj.io/tracking-id": "db:x/y:z/w",
            "argocd.argoproj.io/sync-options": "Replace=true,Prune=false",
            "kustomize.toolkit.fluxcd.io/prune": "enabled"}'
    local before
    before=$(annotations)
    crdorphans protect "druids.$GROUP" --yes
    assert_status 0
    holds "$(druid_crd)" '.metadata.annotations | .["kustomize.toolkit.fluxcd.io/prune"] == "disabled"
        and .["argocd.argoproj.io/sync-options"] == "Delete=false,Replace=true,Prune=false"
        and .["kapp.k14s.io/delete-strategy"] == "orphan"'
    crdorphans unprotect "druids.$GROUP" --yes
    assert_status 0
    assert_equal "$(annotations)" "$before"
}

@test "a guard that cannot be shown to work is not called working" {
    need_kubernetes 1.30
    make_druid_crd
    use_account limited 'get,list,create,update,patch:*.*'
    crdorphans protect "druids.$GROUP" --yes
    assert_status 2
    assert_finding guard-unproven error forbidden
}

helm_record() {
    field "secrets/sh.helm.release.v1.op.v$1" .data.release | base64 -d | base64 -d | gunzip
}

# bats test_tags=helm
@test "Helm's record changes only in its manifest, and unprotect restores every byte" {
    install_operator
    local before live
    before=$(helm_record 1) live=$(annotations)
    crdorphans protect "druids.$GROUP" --yes
    assert_status 0
    assert_equal "$(helm_record 1 | jq 'del(.manifest)')" "$(jq 'del(.manifest)' <<<"$before")"
    stored_manifest | grep -q 'helm.sh/resource-policy: keep'

    crdorphans unprotect --release op --yes
    assert_status 0
    assert_equal "$(helm_record 1 | jq .)" "$(jq . <<<"$before")"
    assert_equal "$(annotations)" "$live"
}

# bats test_tags=helm
@test "get, upgrade, rollback and uninstall work afterwards, and scan notices a dropped keep" {
    need_kubernetes 1.30
    export HELM_DRIVER=configmap
    install_operator
    make_druid main
    crdorphans scan "druids.$GROUP"
    assert_finding crd-exposed warning "$NS/op" "protect --release op -n $NS"
    crdorphans protect --release op --yes
    assert_status 0
    helm get all op -n "$NS" >/dev/null

    install_operator --set hook=true
    crdorphans scan "druids.$GROUP"
    assert_finding guard-without-keep warning
    crdorphans protect --release op --yes
    assert_status 0
    helm rollback op 1 -n "$NS"
    crdorphans scan "druids.$GROUP"
    refute_finding guard-without-keep

    install_operator
    refute helm uninstall op -n "$NS"
    crdorphans scan "druids.$GROUP"
    assert_finding guard-without-keep warning "stops at the guard" "revision 4"
    crdorphans protect --release op --yes
    helm uninstall op -n "$NS"
    is_alive "$(druid_crd)"
    crdorphans unprotect --release op --yes
    assert_stdout "No longer protected: druids.$GROUP"
    crdorphans protect --release po --yes
    assert_status 2
}

# bats test_tags=helm
@test "a pending release is left alone, and a release that holds a resource is not handed over" {
    install_operator
    install_operator --set resource=true
    use_account mover
    crdorphans handover --release op --to other/op --yes
    assert_status 1
    assert_finding resource-lost error charted
    assert_no_writes mover

    local record=secrets/sh.helm.release.v1.op.v2 before
    api PATCH "$record" '{"metadata": {"labels": {"status": "pending-upgrade"}}}' >/dev/null
    before=$(field "$record" .metadata.resourceVersion)
    crdorphans protect --release op --yes
    assert_finding release-pending
    assert_equal "$(field "$record" .metadata.resourceVersion)" "$before"
}

# bats test_tags=helm
@test "handover knows a release whose record is stored in another namespace, as Flux can" {
    install_operator --set keep=keep
    install_operator --set crd=false # so that only its annotations tie the CRD to the release
    local record=secrets/sh.helm.release.v1.op.v2
    make_namespace "$NS-flux"
    create "namespaces/$NS-flux/secrets" "$(field "$record" '.metadata |= {name, labels}')"
    api DELETE "secrets?labelSelector=owner=helm" >/dev/null
    crdorphans handover --release op -n "$NS-flux" --to "$NS/next" --dry-run
    assert_status 0
    assert_stdout "make $NS/next the owner of"
    crdorphans handover --release op -n "$NS-flux" --to "$NS/op" --dry-run
    assert_status 2
    assert_stderr "names the release itself"
}
