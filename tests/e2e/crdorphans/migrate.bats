#!/usr/bin/env bats
# migrate, on a server whose etcd really holds the old version.

load ../helpers/all
load helpers
load versions

STORE_AS_V2='.spec.versions[0].storage = false | .spec.versions[1].storage = true'
SPEC_OF=schema.openAPIV3Schema.properties.spec.properties

migrate() { crdorphans migrate "dbs.$GROUP" --yes -o json "$@"; }
stores() { holds "crds/${2:-db}s.$GROUP" ".status.storedVersions == $1"; }

# make_old_crd KIND: two resources in v1, with a manager that has written in both versions.
make_old_crd() {
    make_crd "$1" "$(with_versions "$(version v1 true true size backup)" \
        "$(version v2 true false size backup)")"
    apply_as gitops v1 "$1" main '{"size": "5"}'
    make_resource "$1" spare '.spec.size = "1"'
    api_succeeds PATCH "$(path_at v2 "$1" spare)" '{"spec": {"backup": "weekly"}}'
    change_crd "$1" "$STORE_AS_V2
        | .spec.versions[1].$SPEC_OF.tier = {type: \"string\", default: \"gold\"}"
}

# is_migrated KIND: with v1 gone from the CRD, a resource that etcd holds in v1 cannot be read.
is_migrated() {
    stores '["v2"]' "${1,,}" && change_crd "$1" 'del(.spec.versions[0])' &&
        eventually refute exists "$(path_at v1 "$1")" &&
        eventually holds "$(path_at v2 "$1")" '[.items[].spec]
            == [{size: "5", tier: "gold"}, {size: "1", backup: "weekly", tier: "gold"}]' &&
        holds "$(path_at v2 "$1")" "[.items[].metadata.managedFields[] | [.manager, .apiVersion]]
            == [[\"gitops\", \"$GROUP/v2\"], [\"test-setup\", \"$GROUP/v2\"]]"
}

# bats test_tags=smoke
@test "scan's fix migrates a CRD, keeps who owns what, and then has nothing to do" {
    make_old_crd Db
    use_account planner
    crdorphans migrate "dbs.$GROUP" --dry-run
    assert_status 0
    assert_stdout "2 resources" storedVersions
    crdorphans migrate "dbs.$GROUP" </dev/null
    assert_status 2
    assert_no_writes planner

    crdorphans scan "dbs.$GROUP" -o json
    follow_fix stored-versions-stale
    assert_status 0
    assert_json '.migrations[0] | .done and .rewrites == 2'
    jq -e '[.items[1:][].spec.size] == ["5", "1"]' crdorphans-migrate-*.json
    is_migrated Db
    refute apply_as intruder v2 Db main '{"size": "6"}'
    refute apply_as intruder v2 Db spare '{"size": "6"}'
    apply_as gitops v2 Db main '{"size": "6", "tier": "silver"}'

    use_account again
    migrate
    assert_status 0
    assert_no_writes again
    crdorphans rescue --resume crdorphans-migrate-*.json --yes
    assert_status 2
    assert_stderr "no rescue to resume"
}

@test "managedFields in a version that has gone break server-side apply until migrate has run" {
    make_crd Db "$(with_versions "$(version v1 true false size)" "$(version v2 true true size)")"
    apply_as gitops v1 Db main '{"size": "5"}'
    change_crd Db 'del(.spec.versions[0])'
    eventually refute exists "$(path_at v1 Db)"
    refute apply_as other v2 Db main '{"size": "5"}'
    migrate
    assert_status 0
    apply_as other v2 Db main '{"size": "5"}'
    refute apply_as other v2 Db main '{"size": "6"}'
}

@test "killed after any of its writes, migrate has lost nothing and finishes when run again" {
    local write writes=5
    for ((write = 1; write <= writes + 1; write++)); do make_old_crd "Db$write"; done
    for ((write = 1; write <= writes; write++)); do
        kill_after_write "$write" kubectl-crdorphans migrate "db${write}s.$GROUP" --yes
        assert_status 137
        if ((write < writes)); then stores '["v1", "v2"]' "db$write"; fi
        crdorphans migrate "db${write}s.$GROUP" --yes
        assert_status 0
        is_migrated "Db$write"
    done
    kill_after_write "$write" kubectl-crdorphans migrate "db${write}s.$GROUP" --yes
    assert_status 0
}

@test "a field that the old schema hides stops the migration, and the fix brings it back" {
    make_old_crd Db
    change_crd Db "del(.spec.versions[0].$SPEC_OF.backup)"
    eventually holds "$(path_at v2 Db spare)" '.spec.backup == null'
    use_account migrator
    migrate
    assert_status 1
    assert_finding field-hidden error spare spec.backup
    assert_no_writes migrator

    paste_fix field-hidden
    migrate
    assert_status 0
    holds "$(path_at v2 Db spare)" '.spec.backup == "weekly"'
}

@test "a field that the storage version lacks is refused, served or not, and backed up if it may go" {
    make_old_crd Db
    change_crd Db "del(.spec.versions[1].$SPEC_OF.backup) | .spec.versions[0].served = false"
    migrate
    assert_status 1
    assert_finding field-may-be-hidden error spec.backup "not served"
    paste_fix field-may-be-hidden
    migrate
    assert_status 1
    assert_finding field-pruned error spare spec.backup
    refute_finding field-hidden
    migrate -o text
    assert_stdout "--allow field-pruned:$NS/spare"
    stores '["v1", "v2"]'

    bash -ec "$(sed -n 's/^To accept that these fields.*: kubectl/kubectl/p' <<<"$output") --yes --backup kept.json"
    jq -e 'any(.items[]; .spec.backup == "weekly")' kept.json
    holds "$(path_at v1 Db spare)" '.spec.backup == null'
}

@test "a conversion webhook that loses a field, and a webhook that refuses a write, change nothing" {
    make_webhook hook
    make_old_crd Db
    change_crd Db "del(.spec.versions[1].$SPEC_OF.backup) | .spec.conversion = {strategy: \"Webhook\",
        webhook: {conversionReviewVersions: [\"v1\"], clientConfig: $(client_config hook /convert)}}"
    make_hook validating veto hook /require/spec.backup
    eventually dry_run_says "$(path_at v1 Db)" "$(resource_json Db x)" denied
    use_account migrator
    migrate
    assert_status 1
    assert_finding field-pruned error spare spec.backup
    assert_finding migration-refused error main denied
    assert_no_writes migrator
    # A dead conversion webhook would hold up the garbage collector for every other case.
    change_crd Db '.spec.conversion = {strategy: "None", webhook: null}'
}

@test "a rule against writes at the old version does not stop the migration away from it" {
    make_old_crd Db
    make_hook validating retired absent /allow '.matchPolicy = "Exact" | .rules[0].apiVersions = ["v1"]'
    eventually dry_run_says "$(path_at v1 Db)" "$(resource_json Db x)" "failed calling webhook"
    migrate
    assert_status 0
    is_migrated Db
}

@test "a migration does not trim a CRD that has changed meanwhile" {
    make_old_crd Db
    use_proxy 'hold at=1'
    spawn kubectl-crdorphans migrate "dbs.$GROUP" --yes -o json
    eventually assert_fired hold
    change_crd Db ".spec.versions[1].$SPEC_OF.zone.type = \"string\""
    clear_faults
    finish
    assert_status 1
    assert_finding migration-stopped error "has changed"
    stores '["v1", "v2"]'
}

@test "a resource that changes between its backup and its write keeps the change" {
    make_old_crd Db
    use_proxy 'hold at=1'
    spawn kubectl-crdorphans migrate "dbs.$GROUP" --yes -o json
    eventually assert_fired hold
    api_succeeds PATCH "$(path_at v1 Db spare)" '{"spec": {"size": "9"}}'
    apply_as gitops v1 Db main '{"size": "9"}'
    clear_faults
    finish
    assert_status 0
    stores '["v2"]'
    holds "$(path_at v2 Db)" "all(.items[]; .spec.size == \"9\"
        and all(.metadata.managedFields[]; .apiVersion == \"$GROUP/v2\"))"
}
