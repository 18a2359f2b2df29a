# Cheap calls to the API server. They act as an administrator whom the audit log leaves out.

# fail MESSAGE...: prints each on a line, and fails.
fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# eventually [-t SECONDS] COMMAND...: repeats it until it succeeds, for 90 s unless told.
eventually() {
    local limit=${EVENTUALLY_SECONDS:-90} pauses=(0.1 0.1 0.2 0.3 0.5 0.5 0.5) attempt=0 said
    if [[ $1 == -t ]]; then
        limit=$2
        shift 2
    fi
    local deadline=$((SECONDS + limit))
    until said=$("$@" 2>&1); do
        ((SECONDS < deadline)) || fail "still failing after $limit s: $*" "$said" || return
        sleep "${pauses[attempt++]:-1}"
    done
}

# consistently SECONDS COMMAND...: it must succeed throughout that time.
consistently() {
    local deadline=$((SECONDS + $1)) said
    while said=$("${@:2}" 2>&1); do
        ((SECONDS <= deadline)) || return 0
        if ((deadline - SECONDS > 10)); then sleep 5; else sleep 0.5; fi
    done
    fail "stopped holding within $1 s: ${*:2}" "$said"
}

# Sets api_code and api_reply. A path that is not absolute is short for one in the case's namespace.
api_call() {
    local method=$1 path=$2 type=application/yaml upload=()
    case ${path%%[/?]*} in
    '') ;;
    nodes | namespaces | persistentvolumes) path=/api/v1/$path ;;
    crds) path=/apis/apiextensions.k8s.io/v1/customresourcedefinitions${path#crds} ;;
    *webhookconfigurations) path=/apis/admissionregistration.k8s.io/v1/$path ;;
    clusterroles | clusterrolebindings) path=/apis/rbac.authorization.k8s.io/v1/$path ;;
    roles | rolebindings) path=/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/$path ;;
    deployments | replicasets | statefulsets | daemonsets) path=/apis/apps/v1/namespaces/$NS/$path ;;
    jobs | cronjobs) path=/apis/batch/v1/namespaces/$NS/$path ;;
    poddisruptionbudgets) path=/apis/policy/v1/namespaces/$NS/$path ;;
    endpointslices) path=/apis/discovery.k8s.io/v1/namespaces/$NS/$path ;;
    *) path=/api/v1/namespaces/$NS/$path ;;
    esac
    case $method:${3:-} in
    PATCH:\[*) type=application/json-patch+json ;;
    PATCH:*) type=application/merge-patch+json ;;
    esac
    if (($# > 2)); then upload=(--header "Content-Type: $type" --data-binary @-); fi
    local text=${3:-}
    if [[ $text == - ]]; then text=$(cat); fi
    api_reply=$(curl --disable --silent --show-error --globoff --noproxy '*' --max-time 120 \
        --cacert "$CLUSTER_CA" --capath "$CLUSTER_DIR/pki" --request "$method" "${upload[@]}" \
        --header "Authorization: Bearer $CLUSTER_SETUP_TOKEN" --write-out '%{http_code}' \
        --user-agent test-setup "$CLUSTER_SERVER$path" <<<"$text") || true
    api_code=${api_reply: -3}
    api_reply=${api_reply%???}
}

# api METHOD PATH [BODY | -]: prints the reply, and fails unless it is 2xx. BODY is JSON or YAML;
# for PATCH it is a JSON merge patch, or a JSON patch if it is an array.
api() {
    api_call "$@"
    [[ $api_code == 2?? ]] || fail "$1 $2: $api_code $api_reply" || return
    printf '%s\n' "$api_reply"
}

# api_status METHOD PATH [BODY | -]: prints only the HTTP status; 000 if there is no reply.
api_status() {
    api_call "$@"
    echo "$api_code"
}

# create PATH BODY [JQ_FILTER]: posts BODY, which the filter edits first if it is JSON.
create() {
    local body=$2
    if [[ ${3:-} ]]; then body=$(jq -c "$3" <<<"$body") || return; fi
    api POST "$1" "$body" >/dev/null
}

# field PATH JQ_FILTER: prints part of a live object.
field() {
    local object
    object=$(api GET "$1") && jq -rc "$2" <<<"$object"
}

# holds PATH JQ_CONDITION: the live object meets it.
holds() {
    local object
    object=$(api GET "$1") || return
    jq -e "$2" <<<"$object" >/dev/null || fail "$1 does not meet: $2" \
        "$(jq -c 'del(.. | .managedFields?)' <<<"$object" | cut -c 1-4000)"
}

# has_condition PATH TYPE [STATUS]
has_condition() {
    holds "$1" "any(.status.conditions[]?; .type == \"$2\" and .status == \"${3:-True}\")"
}

exists() { api GET "$1" >/dev/null; }

is_gone() {
    api_call GET "$1"
    [[ $api_code == 404 ]] || fail "$1 is not gone: $api_code ${api_reply:0:4000}"
}

# control URL WORD...: gives a command to the test webhook or to a fault proxy.
control() {
    printf '%s\n' "${@:2}" |
        curl --disable --silent --show-error --fail-with-body --noproxy '*' --data-binary @- "$1" >&2
}
