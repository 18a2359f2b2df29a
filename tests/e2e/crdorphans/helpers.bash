# The Druid incident: an operator's chart, a database that it runs, and a stand-in for the operator.
# The demo uses these too.

FINALIZER=example.com/delete-volumes
CHART=$ROOT/tests/e2e/crdorphans/chart

crdorphans() { capture kubectl-crdorphans "$@"; }

druid_crd() { echo "crds/druids.$GROUP"; }
druid() { resource_path Druid "${1:-main}"; }
uid_of() { field "$1" .metadata.uid; }

# make_druid_crd [JQ]: the chart's CRD, without Helm.
make_druid_crd() { make_crd Druid ".spec.versions[0].subresources.status = {} | ${1:-.}"; }

# install_operator [HELM_ARGUMENT]...: the release `op` in NS. To validate it, the server would have
# to build its OpenAPI document again after every case's CRDs.
install_operator() {
    helm upgrade --install op "$CHART" -n "$NS" --set "group=$GROUP" --disable-openapi-validation \
        "$@" >/dev/null &&
        eventually has_condition "$(druid_crd)" Established
}

# owned_by PATH...: prints a jq filter that adds these owners.
owned_by() {
    local path
    for path; do
        field "$path" '".metadata.ownerReferences += "
            + ([{apiVersion, kind, name: .metadata.name, uid: .metadata.uid}] | tojson) + " | "'
    done
    echo .
}

# make_config_map NAME [JQ]
make_config_map() { create configmaps '{"metadata": {"name": "'"$1"'"}}' "${2:-}"; }

# make_volume CLAIM [POLICY]: the volume $ID-CLAIM. Only one under /tmp can be deleted by the
# controller manager, which finds nothing there.
make_volume() {
    create persistentvolumes '{"metadata": {"name": "'"$ID-$1"'"},
        "spec": {"capacity": {"storage": "100Gi"}, "accessModes": ["ReadWriteOnce"],
                 "persistentVolumeReclaimPolicy": "'"${2:-Delete}"'",
                 "hostPath": {"path": "/tmp/no-such-volume-'"$ID-$1"'"},
                 "claimRef": {"namespace": "'"$NS"'", "name": "'"$1"'"}}}'
}

CLAIM_SPEC='{"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "100Gi"}}}'

# make_claim NAME [POLICY [JQ]]: with its volume.
make_claim() {
    make_volume "$1" "${2:-}" &&
        create persistentvolumeclaims '{"metadata": {"name": "'"$1"'"}, "spec": '"$CLAIM_SPEC"'}' \
            ".spec.volumeName = \"$ID-$1\" | ${3:-.}"
}

# make_druid NAME [JQ]: held by the operator's finalizer.
make_druid() { make_resource Druid "$1" ".metadata.finalizers = [\"$FINALIZER\"] | ${2:-.}"; }

# What the operator makes of the Druid `main`: a StatefulSet that it owns, and a claim that nothing
# owns, but that carries its name in a label.
make_database() {
    make_druid main '.spec.nodes = 1' &&
        api PATCH "$(druid)/status" '{"status": {"phase": "Ready"}}' >/dev/null &&
        make_claim data-main-0 Delete '.metadata.labels.druid_cr = "main"' &&
        make_statefulset main 1 "$(owned_by "$(druid)") | .metadata.labels.druid_cr = \"main\"
            | .spec.volumeClaimTemplates = [{metadata: {name: \"data\"}, spec: $CLAIM_SPEC}]" &&
        eventually is_available statefulsets/main &&
        DATABASE=$(database_uids)
}

database_uids() {
    uid_of statefulsets/main && uid_of pods/main-0 && uid_of persistentvolumeclaims/data-main-0 &&
        uid_of "persistentvolumes/$ID-data-main-0"
}

# The very same StatefulSet, pod, claim and volume, none of them terminating, under a living Druid.
database_is_intact() {
    local path
    [[ $(database_uids) == "$DATABASE" ]] || fail "the database was replaced or is gone" || return
    for path in "$(druid_crd)" "$(druid)" statefulsets/main pods/main-0 \
        persistentvolumeclaims/data-main-0; do
        is_alive "$path" || return
    done
    is_owned_by statefulsets/main "$(druid)"
}

is_alive() { holds "$1" '.metadata.deletionTimestamp == null'; }
is_terminating() { holds "$1" '.metadata.deletionTimestamp != null'; }
is_owned_by() { holds "$1" "any(.metadata.ownerReferences[]?; .uid == \"$(uid_of "$2")\")"; }

# The server cleans up five CRDs at a time and other cases hold theirs, so do its first step here.
delete_druids() { api_status DELETE "$(resource_path Druid)" >/dev/null; }
delete_druid_crd() { api DELETE "$(druid_crd)" >/dev/null && delete_druids; }

# The operator's first pass: it deletes by label what each terminating Druid had, and lets it go.
operator_returns() {
    local name names
    names=$(field "$(resource_path Druid)" \
        '.items[].metadata | select(.deletionTimestamp) | .name') || return
    for name in $names; do
        api DELETE "statefulsets?labelSelector=druid_cr=$name" >/dev/null &&
            api DELETE "persistentvolumeclaims?labelSelector=druid_cr=$name" >/dev/null &&
            api PATCH "$(druid "$name")" '{"metadata": {"finalizers": null}}' >/dev/null || return
    done
}

has_no_operator_pod() { holds "pods?labelSelector=app=druid-operator" '.items == []'; }

# uninstall_operator: and waits until its pod has ended.
uninstall_operator() { helm uninstall op -n "$NS" >/dev/null && eventually has_no_operator_pod; }

# rescue ARGUMENT...: the garbage collector learns of a new CRD late, so do not wait long for it.
rescue() { crdorphans rescue --yes --timeout "${RESCUE_TIMEOUT:-20s}" "$@"; }

refuses_deletion() {
    [[ $(api_status DELETE "${1:-$(druid_crd)}?dryRun=All") == 403 ]] || fail "it can be deleted"
}

stored_manifest() { helm get manifest op -n "$NS"; }

# Before 1.32, one dead conversion webhook stops the garbage collector for every other case.
spare_the_collector() { is_kubernetes 1.32 || use_private_cluster; }

# paste_fix CODE [PATH]: runs the command of each finding with this code, from the JSON in $output.
paste_fix() {
    local commands
    # shellcheck disable=SC2154 # capture sets it.
    commands=$(jq -er ".findings[] | select(.code == \"$1\") | ${2:-.fix}" <<<"$output") &&
        bash -ec "$commands"
}

# assert_last_line TEXT...
assert_last_line() {
    local text
    for text; do [[ ${output##*$'\n'} == *"$text"* ]] || fail "the last line lacks: $text" "$output" || return; done
}

is_retained() { holds "persistentvolumes/$ID-$1" '.spec.persistentVolumeReclaimPolicy == "Retain"'; }
