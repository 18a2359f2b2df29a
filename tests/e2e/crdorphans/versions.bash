# A CRD whose versions and schemas change, for the upgrade check and for migrate.

# version NAME SERVED STORAGE [FIELD]...: prints a version whose spec has these string fields.
version() {
    local field properties=''
    for field in "${@:4}"; do properties+="${properties:+, }\"$field\": {\"type\": \"string\"}"; done
    echo '{"name": "'"$1"'", "served": '"$2"', "storage": '"$3"', "schema": {"openAPIV3Schema": {
        "type": "object",
        "properties": {"spec": {"type": "object", "properties": {'"$properties"'}}}}}}'
}

# with_versions VERSION...: prints a filter that gives a CRD these versions.
with_versions() {
    local IFS=,
    echo ".spec.versions = [$*]"
}

# change_crd KIND JQ: changes the live CRD's spec.
change_crd() {
    api_succeeds PATCH "crds/${1,,}s.$GROUP" "$(field "crds/${1,,}s.$GROUP" "$2 | {spec}")"
}

# path_at VERSION KIND [NAME]
path_at() { echo "/apis/$GROUP/$1/namespaces/$NS/${2,,}s${3:+/$3}"; }

# apply_as MANAGER VERSION KIND NAME SPEC: a server-side apply. Sets http_code and http_reply.
apply_as() {
    http_call "$CLUSTER_HTTP_PORT" PATCH "$(path_at "$2" "$3" "$4")?fieldManager=$1" \
        '{"apiVersion": "'"$GROUP/$2"'", "kind": "'"$3"'", "metadata": {"name": "'"$4"'"},
          "spec": '"$5"'}' "User-Agent: test-setup" "Authorization: Bearer $CLUSTER_SETUP_TOKEN" \
        "Content-Type: application/apply-patch+yaml"
    # shellcheck disable=SC2154 # http_call sets both.
    [[ $http_code == 2?? ]] || fail "$http_code $http_reply"
}

# follow_fix CODE: pastes a fix that is a command of ours, agrees to it, and captures its JSON.
follow_fix() { capture bash -c "$(fix_of "$1") --yes -o json"; }

# shellcheck disable=SC2154 # capture sets output.
fix_of() { jq -r --arg code "$1" 'first(.findings[] | select(.code == $code)).fix' <<<"$output"; }
