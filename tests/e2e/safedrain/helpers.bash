# Each case has its own nodes: its pods start on $NODE, and `add_spare` then makes $SPARE.

source "${BASH_SOURCE[0]%/*}/../helpers/all.bash"

setup() {
    begin_test
    NODE=$ID-a SPARE=$ID-b
    # shellcheck disable=SC2034 # The cases use it.
    THIRD=$ID-c
    make_node "$NODE" '.metadata.labels.zone = "a"'
}

# add_spare [JQ]: once every pod so far is placed.
add_spare() {
    eventually holds pods 'all(.items[]; .spec.nodeName)'
    make_node "$SPARE" '.metadata.labels.zone = "b" | '"${1:-.}"
}

# deploy NAME [REPLICAS [JQ]], and likewise deploy_set: waits until all are Ready.
deploy() { make_deployment "$@" && eventually has_ready "deployments/$1"; }
deploy_set() { make_statefulset "$@" && eventually has_ready "statefulsets/$1"; }
has_ready() { holds "$1" '.status.readyReplicas == .spec.replicas'; }

# run_pod NAME [JQ]: a pod without a workload, once it is Ready.
run_pod() { make_pod "$@" && eventually has_condition "pods/$1" Ready; }

# run_job NAME [JQ]
run_job() {
    create jobs '{"metadata": {"name": "'"$1"'"}, "spec": {"template": '"$(pod_template "$1")"'}}' \
        '.spec.template.spec.restartPolicy = "Never" | '"${2:-.}"
    eventually runs_on "$1" "$NODE"
}

run_daemon_set() {
    create daemonsets '{"metadata": {"name": "'"$1"'"}, "spec": {
        "selector": {"matchLabels": {"app": "'"$1"'"}}, "template": '"$(pod_template "$1")"'}}'
    eventually runs_on "$1" "$NODE"
}

# make_budget NAME APP SPEC_JSON: waits until its controller has seen it.
make_budget() {
    create poddisruptionbudgets '{"metadata": {"name": "'"$1"'"}, "spec": '"$3"'}' \
        ".spec.selector.matchLabels.app = \"$2\""
    eventually holds "poddisruptionbudgets/$1" '.status.conditions | length > 0'
}

# make_quota NAME HARD_JSON
make_quota() {
    create resourcequotas '{"metadata": {"name": "'"$1"'"}, "spec": {"hard": '"$2"'}}'
    eventually holds "resourcequotas/$1" '.status.used | length > 0'
}

# make_claim NAME [JQ_FOR_THE_VOLUME]: bound to the volume $ID-NAME.
make_claim() {
    create persistentvolumes '{"metadata": {"name": "'"$ID-$1"'"}, "spec": {
        "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
        "claimRef": {"namespace": "'"$NS"'", "name": "'"$1"'"},
        "csi": {"driver": "disk.example.com", "volumeHandle": "'"$ID-$1"'"}}}' "${2:-}"
    create persistentvolumeclaims '{"metadata": {"name": "'"$1"'"}, "spec": {
        "volumeName": "'"$ID-$1"'", "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}}}}'
    eventually holds "persistentvolumeclaims/$1" '.status.phase == "Bound"'
}

# These print jq filters.
mounting() {
    echo '(.spec.template // .).spec.volumes += [{name: "'"$1"'",
        persistentVolumeClaim: {claimName: "'"$1"'"}}]'
}
requesting() { echo '(.spec.template // .).spec.containers[0].resources.requests.cpu = "'"$1"'"'; }
# owned_by KIND NAME [JQ_FOR_THE_REFERENCE]: a custom resource that exists.
owned_by() {
    field "$(resource_path "$1" "$2")" '".metadata.ownerReferences = \([{apiVersion, kind,
        name: .metadata.name, uid: .metadata.uid} | '"${3:-.}"'])"'
}

# runs_on APP NODE [COUNT]: exactly so many pods have the label, and all are Ready on that node.
runs_on() {
    holds "pods?labelSelector=app=$1" "(.items | length) == ${3:-1} and all(.items[];
        .spec.nodeName == \"$2\" and .metadata.deletionTimestamp == null
        and any(.status.conditions[]; .type == \"Ready\" and .status == \"True\"))"
}

pod_of() { field "pods?labelSelector=app=$1" '.items[0].metadata.name'; }

# Prints the UIDs of the namespace's pods on $NODE that are not terminating.
pods_left() {
    field "pods?fieldSelector=spec.nodeName=$NODE" \
        '[.items[].metadata | select(.deletionTimestamp == null) | .uid] | sort | .[]'
}
has_pods_left() { assert_equal "$(pods_left | wc -l)" "$1"; }
is_terminating() { holds "pods/$1" .metadata.deletionTimestamp; }

is_cordoned() { holds "nodes/$NODE" .spec.unschedulable; }
is_open() { holds "nodes/$NODE" '.spec.unschedulable | not'; }
set_cordon() { api PATCH "nodes/${2:-$NODE}" '{"spec": {"unschedulable": '"$1"'}}' >/dev/null; }

drain() { capture kubectl-safedrain "$NODE" --timeout=150s "$@"; }
start_drain() { spawn kubectl-safedrain "$NODE" --timeout=150s "$@"; }

assert_drained() {
    assert_status 0 && assert_stdout "node/$NODE drained" && is_cordoned
}

assert_not_drained() {
    assert_status 1 && refute_stdout "node/$NODE drained" &&
        assert_told node-not-drained warning "${1:-is still cordoned}"
}

# refuses [FLAG...]: the drain exits 1, and has touched neither the node nor a pod.
refuses() {
    local before
    before=$(pods_left)
    drain "$@"
    assert_status 1 && assert_stderr "Nothing was changed" && is_open &&
        assert_equal "$(pods_left)" "$before"
}

# As assert_finding and refute_finding, for findings on stderr.
# shellcheck disable=SC2154 # capture sets stderr.
assert_told() { output=$stderr assert_finding "$@"; }
refute_told() { output=$stderr refute_finding "$@"; }

# watch_endpoints SERVICE READY [JQ]: makes it, and records each change of its endpoints.
watch_endpoints() {
    make_service "$1" "${3:-}"
    eventually holds "endpointslices?labelSelector=kubernetes.io/service-name=$1" \
        "[.items[].endpoints[]? | select(.conditions.ready)] | length == $2"
    field "endpointslices?labelSelector=kubernetes.io/service-name=$1" '{object: .items[0]}' \
        >endpoints.first
    local query
    query="watch=1&resourceVersion=$(jq -r .object.metadata.resourceVersion endpoints.first)"
    query+="&labelSelector=kubernetes.io/service-name=$1"
    spawn curl --disable --silent --no-buffer --noproxy '*' --cacert "$CLUSTER_CA" \
        --header "Authorization: Bearer $CLUSTER_SETUP_TOKEN" --output endpoints.log \
        "$CLUSTER_SERVER/apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices?$query"
}

# Prints the fewest ready endpoints that watch_endpoints has seen, once it shows none on $NODE.
fewest_ready() {
    eventually endpoints_have_left || return
    jq --slurp 'map([.object.endpoints[]? | select(.conditions.ready)] | length) | min' \
        endpoints.first endpoints.log
}

endpoints_have_left() {
    jq -e --slurp "last.object.endpoints | length > 0 and all(.nodeName != \"$NODE\")" endpoints.log
}

# guard_evictions PATH: a webhook on evictions, with the route /hook.
guard_evictions() {
    make_service guard && start_webhook guard && route_webhook guard /hook "$@"
    make_hook validating guard guard /hook "$(on_core pods/eviction)"
    eventually dry_run_says pods/none/eviction \
        '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "none"}}' webhook
}

# The permissions of `kubectl drain`.
# shellcheck disable=SC2034 # The cases use it.
DRAIN_PERMISSIONS=('get,patch:nodes' 'get,list:pods' create:pods/eviction get:daemonsets.apps)
