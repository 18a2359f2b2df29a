load ../helpers/all
load helpers

@test "a terminating resource is found with no write, and -A wins over -n" {
    make_druid_crd '.metadata.labels = {"helm.toolkit.fluxcd.io/name": "db", "helm.toolkit.fluxcd.io/namespace": "flux"}'
    make_database
    delete_druids
    use_account reader 'get,list:*.*'
    crdorphans scan "druids.$GROUP" -n "$NS" -o json
    assert_status 1
    assert_finding resource-terminating error "do not start the operator" "Flux HelmRelease flux/db" \
        "kubectl crdorphans rescue druids.$GROUP -n $NS --name main"
    crdorphans scan "druids.$GROUP" -n default
    refute_finding resource-terminating
    crdorphans scan "druids.$GROUP" -A -n default
    assert_status 1
    assert_finding resource-terminating error
    assert_no_writes reader
}

@test "dead webhooks and stale stored versions are found, and the resources are still counted" {
    spare_the_collector
    make_service hook
    make_druid_crd
    make_druid main
    api PATCH "$(druid_crd)" "$(crd_json Druid "$(converted_by hook)
        | .spec.versions[0].storage = false | .spec.versions[1].storage = true | {spec}")" >/dev/null
    make_hook validating checks absent /allow
    eventually refute exists "/apis/$GROUP/v2/druids"
    eventually exists "/apis/$GROUP/v2"
    crdorphans scan "druids.$GROUP" -o json
    assert_status 1
    assert_finding conversion-webhook-down error "has no ready endpoint" "Never set"
    assert_finding admission-webhook-down error "$NS/absent does not exist"
    assert_finding stored-versions-stale warning v1 "crdorphans migrate"
    assert_json '.scanned.resources == 1'
}

@test "a headless Service is a warning, and a caBundle without a certificate an error" {
    make_druid_crd
    make_service hook '.spec.clusterIP = "None"'
    make_deployment hook
    eventually has_ready_endpoint hook
    make_hook validating headless hook /allow
    crdorphans scan "druids.$GROUP" --strict -o json
    assert_finding admission-webhook-down warning "$NS/hook is headless"

    make_hook validating placeholder hook /allow '.clientConfig.caBundle = ("none" | @base64)'
    crdorphans scan "druids.$GROUP"
    assert_status 1
    assert_finding admission-webhook-down error "caBundle holds no certificate"
}

@test "an unserved owner and a stuck namespace are found" {
    make_config_map left '.metadata.finalizers = ["example.com/hold"] | .metadata.ownerReferences =
        [{apiVersion: "'"$GROUP"'/v1", kind: "Druid", name: "a\u001b[31m\n'"'"'b", uid: "1"}]'
    crdorphans -n "$NS"
    assert_finding owner-kind-unserved error "rescue druid.$GROUP" '\x1b[31m'
    refute_said $'\e'

    api DELETE "namespaces/$NS" >/dev/null
    # The controller goes through the types of every other case.
    eventually -t 400 has_condition "namespaces/$NS" NamespaceFinalizersRemaining
    crdorphans -n "$NS"
    assert_finding namespace-stuck "" example.com/hold
}

# bats test_tags=smoke
@test "mistakes in a command get a suggestion and one JSON document" {
    crdorphans resuce druids
    assert_status 2
    assert_stderr "did you mean the command 'rescue'"
    crdorphans impact -o json
    assert_status 2
    assert_finding usage error
}

@test "the command for Released volumes gives each to the next claim of its old claim's name" {
    local claim
    for claim in data-0 data-1; do
        make_claim "$claim" Retain
        eventually holds "persistentvolumeclaims/$claim" '.status.phase == "Bound"'
        api_succeeds DELETE "persistentvolumeclaims/$claim"
        eventually holds "persistentvolumes/$ID-$claim" '.status.phase == "Released"'
    done
    crdorphans -n "$NS" --strict
    assert_finding volume-released warning "$NS/data-0" "restore FILE"
    assert_stdout "200Gi of data is in 2 Released volumes"
    bash -ec "$(sed -n 's/^  fix: \(kubectl patch pv\)/\1/p' <<<"$output")"
    for claim in data-0 data-1; do
        create persistentvolumeclaims '{"metadata": {"name": "'"$claim"'"}, "spec": '"$CLAIM_SPEC"'}'
        eventually holds "persistentvolumeclaims/$claim" ".spec.volumeName == \"$ID-$claim\""
    done
    crdorphans -n "$NS"
    refute_finding volume-released
}
