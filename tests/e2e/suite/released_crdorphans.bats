#!/usr/bin/env bats
# The JSON fields, exit codes and stored formats that crdorphans was released with.

load ../helpers/all
load ../crdorphans/helpers
load ../crdorphans/backups
load released

# shellcheck disable=SC2034 # rescue reads it.
RESCUE_TIMEOUT=2m
BACKUP=$ROOT/tests/unit/crdorphans/model/backup-v1.json
CHANGES=$SAMPLES/backup-v1.json.changes

# Labels and annotations by which Flux, Argo CD and kapp all claim a CRD.
INSTALLERS='{"metadata": {
    "labels": {"kustomize.toolkit.fluxcd.io/name": "apps", "kapp.k14s.io/app": "1"},
    "annotations": {"argocd.argoproj.io/tracking-id": "db:x/y:z/w",
                    "argocd.argoproj.io/sync-options": "Replace=true",
                    "kustomize.toolkit.fluxcd.io/prune": "enabled"}}}'

# transplant SAMPLE JQ: prints it on one line, with this case's names. JQ edits its record.
transplant() {
    sed "s/shop\.example\.com/$GROUP/g; s/\"shop/\"$NS/g" "$1" |
        jq ".crdorphansRescue |= (.cluster = \"$(uid_of namespaces/kube-system)\" | $2)" | signed
}

# Prints the released backup as if it were of this cluster and this case's objects.
transplanted_backup() {
    transplant "$BACKUP" ".dependents[0].uid = \"$(uid_of statefulsets/main)\"
        | .volumes[0].uid = \"$(uid_of "persistentvolumes/$ID-data-main-0")\"" | jq .
}

# bats test_tags=helm
@test "protect, unprotect and handover have their released JSON fields, exit codes and record" {
    need_kubernetes 1.30
    install_operator
    record 'crdorphans handover' dry-run --release op --to "$NS/new" --dry-run
    api_succeeds PATCH "$(druid_crd)" "$INSTALLERS"
    record 'crdorphans protect' no-consent --release op </dev/null
    record 'crdorphans protect' protected --release op --yes
    assert_stored_like protect-record-v1.json "$(druid_crd)" kubectl-crdorphans.added
    exists /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/kubectl-crdorphans-guard
    record 'crdorphans unprotect' unprotected --release op --yes
    record 'crdorphans handover' handed-over --release op --to "$NS/new" --yes
    assert_as_released 'crdorphans protect'
    assert_as_released 'crdorphans unprotect'
    assert_as_released 'crdorphans handover'
}

@test "unprotect takes back what a released record says that protect added" {
    make_druid_crd "$(with_sample kubectl-crdorphans.added protect-record-v1.json) * ."' |
        .metadata.annotations += {
            "helm.sh/resource-policy": "keep", "kapp.k14s.io/delete-strategy": "orphan",
            "argocd.argoproj.io/sync-options": "Replace=true,Prune=false,Delete=false",
            "kustomize.toolkit.fluxcd.io/prune": "disabled"}'
    crdorphans unprotect "druids.$GROUP" --yes
    assert_status 0
    holds "$(druid_crd)" '.metadata.annotations == {"kustomize.toolkit.fluxcd.io/prune": "enabled",
        "argocd.argoproj.io/sync-options": "Replace=true"}'
}

@test "scan, impact and rescue have their released JSON fields, exit codes and backup" {
    local crd=druids.$GROUP
    make_druid_crd
    make_database
    make_config_map anchor
    make_config_map shared "$(owned_by "$(druid)" configmaps/anchor)"
    make_druid owned "$(owned_by configmaps/anchor)"
    record 'crdorphans scan' healthy "$crd"
    crdorphans "$crd" -o json
    assert_json .scanned
    record 'crdorphans impact' loses-data "$crd"
    make_crd Gadget
    record 'crdorphans impact' loses-nothing "gadgets.$GROUP"
    crd_json Druid '.spec.versions[0].schema.openAPIV3Schema = {type: "object"}' >closed.json
    record 'crdorphans impact' upgrade-loses-field --upgrade-to closed.json
    record 'crdorphans impact' upgrade-proved --upgrade-to <(crd_json Druid) --prove --yes
    delete_druid_crd
    record 'crdorphans scan' terminating "$crd"
    record 'crdorphans rescue' no-consent "$crd" </dev/null
    record 'crdorphans rescue' rescued "$crd" --yes --timeout 2m --backup backup.json
    released stored "$BACKUP" backup.json
    jq -e 'any(.crdorphansRescue.originals[].ownerReferences[]?; .name == "anchor")' backup.json
    [ -f "$HOME/.local/state/kubectl-crdorphans/finished-$(jq -r .crdorphansRescue.id backup.json)" ]
    assert_as_released 'crdorphans scan'
    assert_as_released 'crdorphans impact'
    assert_as_released 'crdorphans rescue'
}

# bats test_tags=helm
@test "list has its released JSON fields and exit codes" {
    install_operator
    make_druid main
    record 'crdorphans list' listed --group "$GROUP"
    use_account limited list:customresourcedefinitions.apiextensions.k8s.io
    record 'crdorphans list' forbidden --group "$GROUP"
    assert_as_released 'crdorphans list'
}

@test "migrate has its released JSON fields, exit codes and backup" {
    make_druid_crd
    make_druid main
    api_succeeds PATCH "$(druid_crd)" "$(field "$(druid_crd)" \
        '.spec.versions |= [.[0] + {storage: false}, .[0] + {name: "v2"}] | {spec}')"
    record 'crdorphans migrate' no-consent "druids.$GROUP" </dev/null
    record 'crdorphans migrate' migrated "druids.$GROUP" --yes --backup backup.json
    jq -e '.crdorphansRescue | .formatVersion == 1 and .command == "migrate"' backup.json
    assert_as_released 'crdorphans migrate'
    lose "$(druid)"
    restore
    assert_status 0
    exists "$(druid)"
}

@test "the backup names a CRD that was gone as it did when it was released" {
    make_config_map left ".metadata.ownerReferences = [
        {apiVersion: \"$GROUP/v1\", kind: \"Druid\", name: \"main\", uid: \"$ID\"}]"
    rescue "druids.$GROUP" --backup backup.json
    jq -e ".crdorphansRescue.missingCrds == [\"druids.$GROUP\"]" backup.json
}

@test "--resume restores all that a released backup holds, unless a released receipt says it is done" {
    make_claim data-main-0
    make_statefulset main 0
    transplanted_backup >backup.json

    XDG_STATE_HOME=$SAMPLES/receipt rescue --resume backup.json
    is_gone "$(druid_crd)"

    rescue --resume backup.json
    assert_status 0
    holds "$(druid_crd)" '.spec.versions[0].subresources.status'
    holds "$(druid)" '.spec == {nodes: 1} and .status == {phase: "Ready"}
        and .metadata.finalizers == ["example.com/delete-volumes"]
        and all(.metadata.managedFields[]; .manager == "test-setup")'
    is_owned_by statefulsets/main "$(druid)"
    holds "persistentvolumes/$ID-data-main-0" '.spec.persistentVolumeReclaimPolicy == "Retain"'
    diff -r "$SAMPLES/receipt" "$HOME/.local/state"
}

@test "retire has its released JSON fields and exit codes" {
    local crd=druids.$GROUP
    # Other cases' workloads may have broad roles.
    local strip=(--strip-finalizers --allow operator-unknown)
    make_druid_crd
    make_druid main
    make_claim data Delete '.metadata.labels.druid_cr = "main"'
    create secrets '{"metadata": {"name": "password"}}' "$(owned_by "$(druid)")"
    make_hook validating shared absent /allow '.failurePolicy = "Ignore" | .rules[0].apiGroups += [.name]'
    record 'crdorphans retire' undecided "$crd"
    record 'crdorphans retire' no-consent "$crd" "${strip[@]}" </dev/null
    record 'crdorphans retire' dry-run "$crd" --run-finalizers --allow finalizer-unattended --dry-run
    record 'crdorphans retire' retired "$crd" "${strip[@]}" --yes
    assert_as_released 'crdorphans retire'
}

@test "--resume takes a released change over its backup" {
    make_claim data-main-0
    make_statefulset main 0
    transplanted_backup >backup.json
    transplant "$CHANGES" ".id = $(jq .crdorphansRescue.id backup.json)
        | .originals[0].uid = $(jq '.crdorphansRescue.originals[1].uid' backup.json)" >backup.json.changes
    rescue --resume backup.json
    assert_status 0
    holds "$(druid)" '.spec == {nodes: 7} and .status == {phase: "Ready"}'
    is_owned_by statefulsets/main "$(druid)"
}

@test "a change to a backup is written as it was released" {
    make_druid_crd
    make_druid main '.spec.nodes = 1'
    api_succeeds PATCH "$(druid)/status" '{"status": {"phase": "Ready"}}'
    delete_druids
    use_proxy 'hold at=1'
    spawn kubectl-crdorphans rescue "druids.$GROUP" --yes --timeout 2s --backup backup.json
    eventually assert_fired hold
    api_succeeds PATCH "$(druid)" '{"spec": {"nodes": 7}}'
    clear_faults
    finish
    released stored "$CHANGES" backup.json.changes
}

@test "restore brings back what a rescue's released backup and its changes hold, and binds its volume" {
    make_claim data-main-0 Retain
    make_statefulset main 0
    transplanted_backup >backup.json
    transplant "$CHANGES" ".id = $(jq .crdorphansRescue.id backup.json)
        | .originals[0].uid = $(jq '.crdorphansRescue.originals[1].uid' backup.json)" >backup.json.changes
    eventually is_bound data-main-0
    lose_claim data-main-0
    restore --timeout 2m
    assert_status 0
    holds "$(druid)" '.spec == {nodes: 7} and .status == {phase: "Ready"}'
    is_owned_by statefulsets/main "$(druid)"
    is_bound data-main-0
}

@test "backup and restore have their released JSON fields, exit codes and file" {
    make_druid_crd
    make_database
    create secrets '{"metadata": {"name": "password"}}' "$(owned_by "$(druid)")"
    eventually is_bound data-main-0
    record 'crdorphans backup' backed-up "druids.$GROUP" --file backup.json
    released stored "$SAMPLES/backup-v2.json" backup.json
    record 'crdorphans restore' nothing-missing backup.json
    assert_as_released 'crdorphans backup'

    # The sample, in names whose CRD, claim and volume this cluster has never had.
    ID=$ID-new NS=$NS-new GROUP=new.$GROUP
    transplant "$SAMPLES/backup-v2.json" . >backup.json
    record 'crdorphans restore' volume-gone backup.json --yes
    record 'crdorphans restore' no-consent backup.json --recreate-volumes </dev/null
    record 'crdorphans restore' restored backup.json --recreate-volumes --yes --timeout 2m
    holds "$(druid)" '.spec == {nodes: 1} and .status == {phase: "Ready"}'
    is_bound data-main-0
    assert_as_released 'crdorphans restore'
}
