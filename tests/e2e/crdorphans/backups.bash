# For the cases of backup and restore.

# back_up [ARGUMENT]...: the Druids, to backup.json.
back_up() { crdorphans backup "druids.$GROUP" --file backup.json "$@" && assert_status 0; }
restore() { crdorphans restore backup.json --yes "$@"; }

# signed: prints the backup on stdin with the checksum that fits it.
signed() {
    local unsigned summed
    unsigned=$(jq -c 'del(.crdorphansRescue.sha256)') || return
    summed=$(jq -cS 'select(.crdorphansRescue.formatVersion > 1) | [.items, del(.items)]' <<<"$unsigned")
    jq -c --arg sum "$(printf %s "${summed:-$unsigned}" | sha256sum)" '.crdorphansRescue.sha256 = $sum[:64]' \
        <<<"$unsigned"
}

volume() { echo "persistentvolumes/$ID-$1"; }
retain() { api_succeeds PATCH "$(volume "$1")" '{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}'; }

# is_bound CLAIM [VOLUME]: to the volume that make_claim made for it.
is_bound() {
    holds "persistentvolumeclaims/$1" ".status.phase == \"Bound\" and .spec.volumeName == \"$ID-${2:-$1}\""
}

# lose_claim CLAIM: its volume must be retained.
lose_claim() {
    api_succeeds DELETE "persistentvolumeclaims/$1" &&
        eventually holds "$(volume "$1")" '.status.phase == "Released"'
}

# lose PATH: whatever its finalizers say.
lose() {
    api_succeeds PATCH "$1" '{"metadata": {"finalizers": null}}' && api_succeeds DELETE "$1" &&
        eventually is_gone "$1"
}

# make_stored_druid NAME: with a status, and a claim of the same name whose volume is retained.
make_stored_druid() {
    make_druid "$1" '.spec.nodes = 1' &&
        api_succeeds PATCH "$(druid "$1")/status" '{"status": {"phase": "Ready"}}' &&
        make_claim "$1" Retain ".metadata.labels.druid_cr = \"$1\"" &&
        eventually is_bound "$1"
}

# lasting_part PATH: prints all of an object that a restore must give back.
lasting_part() {
    field "$1" '.metadata |= (del(.uid, .resourceVersion, .creationTimestamp, .generation)
        | .managedFields |= (map(del(.time)) | sort_by(.manager, .subresource)))' | jq -S .
}
