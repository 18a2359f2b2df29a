#!/usr/bin/env bats
# impact --upgrade-to, --rollback-to and --prove: each forecast beside what the server then does.

load ../helpers/all
load helpers
load versions

FIELDS='.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties'

# chart NAME FILE: a chart in ./NAME, whose one file holds stdin.
chart() {
    mkdir -p "$1/templates" "$1/crds"
    printf 'apiVersion: v2\nname: %s\nversion: 1.0.0\n' "$1" >"$1/Chart.yaml"
    cat >"$1/$2"
}

deploy() { helm upgrade --install "$1" "./$2" -n "$NS" --disable-openapi-validation >/dev/null; }
render() { helm template "$1" "./$2" -n "$NS" "${@:3}"; }

copies() {
    field crds ".items[].metadata
        | select(.annotations[\"kubectl-crdorphans.copy-of\"] == \"dbs.$GROUP\").name"
}

# bats test_tags=smoke
@test "a dropped field fails the check only while a stored resource has it" {
    make_crd Db "$(with_versions "$(version v1 true true size backup)")"
    make_resource Db main '.spec = {size: "5", backup: "nightly"}'
    make_resource Db spare '.spec = {size: "1"}'
    crd_json Db "$(with_versions "$(version v1 true true size)")" >new.json
    use_account checker

    crdorphans impact --upgrade-to new.json
    assert_status 1
    assert_finding field-pruned error "/main -n $NS" spec.backup
    refute_stdout spare nightly
    assert_last_line "would erase spec.backup from 1 resource"

    api_succeeds PATCH "$(resource_path Db main)" '{"spec": {"backup": null}}'
    crdorphans impact --upgrade-to new.json --strict -o json
    assert_status 0
    assert_json '.findings == [] and .crdChanges[0].resources == 2'
    crdorphans impact --upgrade-to <(field "crds/dbs.$GROUP" .) -o json
    assert_json '.result == "ok" and .crdChanges == []'
    assert_no_writes checker
}

@test "the server is asked whether it takes the CRD, and a missing permission is a gap" {
    make_crd Db
    crd_json Db '.spec.scope = "Cluster"' >new.json
    crd_json Fresh '.spec.versions[0].schema.openAPIV3Schema.type = "text"' >>new.json
    crdorphans impact --upgrade-to new.json -o json
    assert_status 1
    assert_finding crd-refused error "dbs.$GROUP" immutable
    assert_finding crd-refused error "freshs.$GROUP" text

    use_account reader list:customresourcedefinitions.apiextensions.k8s.io "list:dbs.$GROUP"
    crdorphans impact --upgrade-to new.json -o json
    assert_status 0
    assert_finding upgrade-unchecked warning "could not be asked"
    assert_json '.result == "incomplete"'

    crdorphans impact --upgrade-to <(resource_json Db main)
    assert_status 2
    assert_stderr "holds no CRD"
}

@test "the fixes for a dropped version let the upgrade and a later server-side apply through" {
    make_crd Db "$(with_versions "$(version v1beta1 true true size)" \
        "$(version v1 true false size)" "$(version v2 true false size)")"
    apply_as gitops v1beta1 Db main '{"size": "5"}'
    apply_as pioneer v2 Db next '{"size": "6"}'
    change_crd Db '.spec.versions[0].storage = false | .spec.versions[1].storage = true'
    crd_json Db "$(with_versions "$(version v1 true true size)")" >new.json

    crdorphans impact --upgrade-to new.json -o json
    assert_status 1
    refute_finding crd-refused
    follow_fix stored-version-dropped
    assert_status 0
    crdorphans impact --upgrade-to new.json -o json
    assert_finding manager-stranded error pioneer v2
    follow_fix manager-stranded
    assert_status 0
    crdorphans impact --upgrade-to new.json --strict
    assert_status 0

    api_succeeds PATCH "crds/dbs.$GROUP" "$(<new.json)"
    eventually refute exists "$(path_at v2 Db)"
    apply_as gitops v1 Db main '{"size": "7"}'
    apply_as pioneer v1 Db next '{"size": "8"}'
}

# bats test_tags=helm
@test "a version that stops being served strands another release, and an owner reference" {
    crd_json Db "$(with_versions "$(version v1 true true)" "$(version v2 true false)")" |
        chart old crds/crd.json
    crd_json Db "$(with_versions "$(version v1 false false)" "$(version v2 true true)")" |
        chart new crds/crd.json
    resource_json Db main | chart app templates/db.json
    deploy op old
    eventually exists "$(resource_path Db)"
    deploy shop app
    make_config_map settings "$(owned_by "$(resource_path Db main)")"
    echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "op"}}' \
        >new/templates/map.json

    crdorphans impact --release op --upgrade-to <(render op new --include-crds)
    assert_status 1
    assert_finding release-stranded error "$NS/shop" v2
    assert_finding owner-stranded warning configmap/settings
    assert_finding crd-not-upgraded warning
    crdorphans impact --release op --upgrade-to <(render op new) --strict -o json
    assert_status 0
    assert_finding upgrade-unchecked warning --include-crds

    api_succeeds PATCH "crds/dbs.$GROUP" "$(<new/crds/crd.json)"
    eventually holds "/apis/$GROUP" '[.versions[].version] == ["v2"]'
    KUBECACHEDIR=$PWD/fresh-cache refute deploy shop app
}

# bats test_tags=helm
@test "a rollback is judged by the revision's stored manifest" {
    crd_json Db "$(with_versions "$(version v1 true true size)")" | chart old templates/crd.json
    crd_json Db "$(with_versions "$(version v1 true true size backup)")" |
        chart new templates/crd.json
    crd_json Cache >new/templates/cache.json
    deploy op old
    deploy op new
    eventually exists "$(resource_path Cache)"
    eventually dry_run_says "$(resource_path Db)" "$(resource_json Db x '.spec.backup = "on"')" '"on"'
    make_resource Db main '.spec.backup = "nightly"'
    make_resource Cache hot

    crdorphans impact --release op --rollback-to 0 -o json
    assert_status 1
    assert_finding field-pruned error spec.backup
    assert_finding resource-lost error "caches.$GROUP"
    crdorphans impact --release op --rollback-to 2 --strict
    assert_status 0
    crdorphans impact --release op --rollback-to 3
    assert_status 2
    assert_stderr "has no revision 3"

    helm rollback op 1 -n "$NS"
    eventually holds "$(resource_path Db main)" '.spec == {}'
    refute is_alive "crds/caches.$GROUP"
}

make_tighter_crd() {
    make_crd Db "$(with_versions "$(version v1 true true size password)")
        | .spec.names += {shortNames: [\"$ID\"], categories: [\"$ID-all\"]}"
    make_resource Db main '.spec = {size: "huge", password: "hunter2"}'
    make_resource Db spare '.spec = {size: "small"}'
    field "crds/dbs.$GROUP" "$FIELDS"' |= (.size.enum = ["small"] | .password.minLength = 8)' >new.json
}

# bats test_tags=smoke
@test "--prove names the resources that tighter validation refuses, and removes its copy" {
    make_tighter_crd
    crdorphans impact --upgrade-to new.json --prove </dev/null
    assert_status 2
    crdorphans impact --upgrade-to new.json -o json
    assert_status 0
    assert_finding validation-untried warning "spec.size: enum"

    follow_fix validation-untried
    assert_status 1
    assert_finding resource-invalid error spec.size small
    assert_finding resource-invalid error spec.password "at least 8"
    assert_json 'all(.findings[]; .object.name == "main") and .crdChanges[0].proved'
    refute_said hunter2
    assert_equal "$(copies)" ''
}

@test "--prove removes its copy after a signal, and scan finds the copy after a kill" {
    make_tighter_crd
    start_proxy 'silence match=POST./apis/scratch times=always'
    KUBECONFIG=$PWD/proxy.kubeconfig spawn kubectl-crdorphans impact --upgrade-to new.json --prove -y
    eventually assert_fired silence
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    assert_equal "$(copies)" ''

    kill_after_write 1 kubectl-crdorphans impact --upgrade-to new.json --prove --yes
    assert_status 137
    local copy
    copy=$(copies)
    holds "crds/$copy" ".spec | .group != \"$GROUP\" and .conversion.strategy == \"None\"
        and (.names | .shortNames == null and .categories == null and .kind != \"Db\")"
    crdorphans scan "$copy" -o json
    assert_finding scratch-crd-left warning "dbs.$GROUP"
    paste_fix scratch-crd-left
    is_gone "crds/$copy"
}
