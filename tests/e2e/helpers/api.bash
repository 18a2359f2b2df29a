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

# http_call PORT METHOD PATH BODY [HEADER...]: on loopback. Sets http_code and http_reply.
# The shell speaks for itself, since curl costs over 10 ms to start and there are thousands of calls.
http_call() {
    local LC_ALL=C socket head
    http_code=000 http_reply=''
    exec {socket}<>"/dev/tcp/127.0.0.1/$1" || return 0
    printf -v head '%s\r\n' "$2 $3 HTTP/1.0" "Host: 127.0.0.1" "Content-Length: ${#4}" "${@:5}" ''
    printf %s "$head$4" >&"$socket"
    # In HTTP/1.0 the reply ends with the connection, which `read` calls a failure.
    read -r -t 120 -N 100000000 -u "$socket" http_reply || true
    exec {socket}>&-
    if [[ $http_reply ]]; then http_code=${http_reply:9:3}; fi
    http_reply=${http_reply#*$'\r\n\r\n'}
}

# Sets http_code and http_reply. A path that is not absolute is short for one in NS.
api_call() {
    local method=$1 path=$2 body=${3:-} type=application/yaml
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
    case $method:$body in
    PATCH:\[*) type=application/json-patch+json ;;
    PATCH:*) type=application/merge-patch+json ;;
    esac
    if [[ $body == - ]]; then body=$(cat); fi
    http_call "$CLUSTER_HTTP_PORT" "$method" "$path" "$body" "User-Agent: test-setup" \
        "Authorization: Bearer $CLUSTER_SETUP_TOKEN" ${body:+"Content-Type: $type"}
}

# api_succeeds METHOD PATH [BODY | -]: the same, and fails unless the reply is 2xx.
api_succeeds() {
    api_call "$@"
    [[ $http_code == 2?? ]] || fail "$1 $2: $http_code $http_reply"
}

# api METHOD PATH [BODY | -]: prints the reply, and fails unless it is 2xx. BODY is JSON or YAML;
# for PATCH it is a JSON merge patch, or a JSON patch if it is an array.
api() { api_succeeds "$@" && printf '%s\n' "$http_reply"; }

# api_status METHOD PATH [BODY | -]: prints only the HTTP status.
api_status() {
    api_call "$@"
    echo "$http_code"
}

# create PATH BODY [JQ_FILTER]: posts BODY, which the filter edits first if it is JSON.
create() {
    local body=$2
    if [[ ${3:-} ]]; then body=$(jq -c "$3" <<<"$body") || return; fi
    api_succeeds POST "$1" "$body"
}

# field PATH JQ_FILTER: prints part of a live object.
field() { exists "$1" && jq -rc "$2" <<<"$http_reply"; }

# holds PATH JQ_CONDITION: the live object meets it.
holds() {
    exists "$1" || return
    jq -e "$2" <<<"$http_reply" >/dev/null || fail "$1 does not meet: $2" \
        "$(jq -c 'del(.. | .managedFields?)' <<<"$http_reply" | cut -c 1-4000)"
}

# has_condition PATH TYPE [STATUS]
has_condition() {
    holds "$1" "any(.status.conditions[]?; .type == \"$2\" and .status == \"${3:-True}\")"
}

exists() { api_succeeds GET "$1"; }

is_gone() {
    api_call GET "$1"
    [[ $http_code == 404 ]] || fail "$1 is not gone: $http_code ${http_reply:0:4000}"
}

# control PORT WORD...: gives a command to the test webhook or to a fault proxy.
control() {
    local lines
    printf -v lines '%s\n' "${@:2}"
    http_call "$1" POST / "$lines"
    [[ $http_code == 200 ]] || fail "$http_code $http_reply"
}
