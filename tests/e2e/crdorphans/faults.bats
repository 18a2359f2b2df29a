load ../helpers/all
load helpers

@test "impact outlasts resets, cut bodies, load shedding and error pages" {
    make_druid_crd
    make_druid main
    make_config_map owned "$(owned_by "$(druid)")"
    use_proxy --latency 0.1 'reset|cut at=1-10' 'html|503 at=11-25 times=2' '429 at=26-40 retry-after=1'
    crdorphans impact "druids.$GROUP" -o json
    assert_status 1
    assert_json '.summary.deleted == 3 and all(.findings[]; .code == "resource-lost")'
    assert_fired 429
}

@test "a server that sheds load is sent few requests at once" {
    use_proxy 'shed match=limit= times=32' 'silence match=limit= times=always'
    spawn kubectl-crdorphans
    eventually assert_fired silence
    consistently 2 refute assert_fired silence 8
}

@test "a list that keeps failing makes impact incomplete" {
    make_druid_crd
    use_proxy '500 match=GET./api/v1/persistentvolumeclaims times=always'
    crdorphans impact "druids.$GROUP"
    assert_status 2
    assert_finding not-listed error persistentvolumeclaims
}

@test "protect and rescue finish although every other reply to a write is lost" {
    make_druid_crd '.metadata.labels["kapp.k14s.io/app"] = "1"'
    make_database
    delete_druid_crd
    use_proxy 'lost-reply on=write chance=0.5' 'lost-reply on=write match=POST times=2' 'reset|cut|html at=60-120'
    rescue "druids.$GROUP"
    assert_status 0
    assert_fired lost-reply 3
    database_is_intact
    holds "$(druid)" '.status.phase == "Ready"'

    crdorphans protect "druids.$GROUP" --yes
    assert_status 0
    crdorphans unprotect "druids.$GROUP" --yes
    assert_status 0
    holds "$(druid_crd)" '.metadata.annotations == null'
}

@test "a signal ends a rescue with the command that finishes it" {
    make_druid_crd
    make_database
    delete_druid_crd
    spawn kubectl-crdorphans rescue "druids.$GROUP" --yes --backup backup.json
    eventually has_said "Dependents: detached"
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    assert_finding rescue-stopped error "do not start the operator" "--resume backup.json"
    rescue --resume backup.json
    assert_status 0
    database_is_intact
}

@test "a rescue goes on when its token expires between two writes" {
    make_druid_crd
    make_druid main
    make_config_map owned "$(owned_by "$(druid)")"
    delete_druids
    use_renewing_login old new
    use_proxy 'expired on=write at=3'
    RESCUE_TIMEOUT=5s rescue "druids.$GROUP"
    assert_status 0
    assert_fired expired
    (($(count_writes new) > 0))
    is_alive "$(druid)"
    is_owned_by configmaps/owned "$(druid)"
}

@test "a list that expires between pages is read again, and nothing counts twice" {
    use_private_cluster --bare
    local number crd
    crd=$(crd_json Druid)
    for number in {1..51}; do create crds "${crd//$GROUP/n$number.$GROUP}"; done
    eventually holds crds 'all(.items[]; any(.status.conditions[]?; .type == "Established"))'
    use_proxy 'gone on=page'
    crdorphans -o json
    assert_status 0
    assert_fired gone
    assert_json '.scanned.crds == 51'
}

@test "a full disk on output never passes" {
    make_druid_crd
    capture bash -c "kubectl-crdorphans impact druids.$GROUP >/dev/full"
    assert_status 2
    assert_stderr "could not write"
}

# These would disturb every other case, so they share a server of their own.
@test "a healthy cluster, a restart of the API server, --all, and an aggregated API that is down" {
    use_private_cluster --bare
    make_druid_crd
    make_crd Unused '.spec.versions += [.spec.versions[0] + {name: "v2", storage: false}]'
    api PATCH "crds/unuseds.$GROUP/status" '{"status": {"storedVersions": ["v2", "v1"]}}' >/dev/null
    make_druid main
    crdorphans -o json
    assert_status 0
    assert_finding crd-unused note "unuseds.$GROUP"
    assert_finding stored-versions-stale warning "crdorphans migrate"
    paste_fix stored-versions-stale '.fix + " --yes"'
    holds "crds/unuseds.$GROUP" '.status.storedVersions == ["v1"]'

    make_crd Application '.metadata.name = "applications.argoproj.io" | .spec.group = "argoproj.io"'
    local listed="[{kind: \"CustomResourceDefinition\", name: \"unuseds.$GROUP\"}]"
    GROUP=argoproj.io make_resource Application shop ".status.resources = $listed"
    crdorphans
    assert_finding crd-unused note "unuseds.$GROUP" "Argo CD Application $NS/shop"

    make_config_map owned "$(owned_by "$(druid)")"
    make_config_map dangling "$(owned_by "$(druid)") | .metadata.ownerReferences[0].uid = \"0\""
    crdorphans
    assert_finding owner-missing warning configmap/dangling

    delete_druid_crd
    spawn kubectl-crdorphans rescue "druids.$GROUP" --yes --timeout 3m
    eventually has_said "Dependents: detached"
    apiserver restart
    finish
    assert_status 0
    is_owned_by configmaps/owned "$(druid)"

    if exists /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies; then
        crdorphans protect --all --yes
        assert_status 0
        refuses_deletion "crds/unuseds.$GROUP"
        crdorphans unprotect --all --yes
        assert_status 0
        holds /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies '.items | length == 0'
    else
        crdorphans protect --all --yes
        assert_status 1
        assert_finding guard-unavailable warning
    fi

    local services=/apis/apiregistration.k8s.io/v1/apiservices
    create "$services" '{"metadata": {"name": "v1.down.example.com"}, "spec": {"group": "down.example.com",
        "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1, "insecureSkipTLSVerify": true,
        "service": {"namespace": "'"$NS"'", "name": "absent"}}}'
    eventually has_condition "$services/v1.down.example.com" Available False
    eventually refute kubectl-crdorphans impact "unuseds.$GROUP"
    crdorphans impact "unuseds.$GROUP"
    assert_status 2
    assert_finding api-unavailable error down.example.com
    crdorphans
    assert_finding apiservice-unavailable error ServiceNotFound "kubectl delete"

    make_service absent '.spec.ports[0].port = 443'
    eventually holds "$services/v1.down.example.com" '.status.conditions[0].reason != "ServiceNotFound"'
    crdorphans
    assert_finding apiservice-unavailable error "kubectl describe"
}
