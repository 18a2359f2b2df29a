# Makers of objects. The last argument of each is a jq filter that edits the object first.

# scene [NAME]: sets ID, a name that nothing else in the cluster has; NS, a new namespace; GROUP, an
# API group; POOL, the label of the nodes for the pods made here; and an admin's KUBECONFIG for NS.
scene() {
    printf -v ID 't%04x%04x' "$RANDOM" "$RANDOM"
    ID=${1:-$ID}
    export ID NS=$ID GROUP=$ID.example.com POOL=shared KUBECONFIG=$PWD/admin.kubeconfig
    (umask 077 && sed "s/namespace: default/namespace: $NS/" "$CLUSTER_DIR/kubeconfig" >"$KUBECONFIG")
    make_namespace "$NS"
}

# make_namespace NAME [JQ]: pods can be made in it at once.
make_namespace() {
    create namespaces '{"metadata": {"name": "'"$1"'"}}' "${2:-}" || return
    # The controller manager, if there is one, races us for this account.
    api_status POST "namespaces/$1/serviceaccounts" '{"metadata": {"name": "default"}}' >/dev/null
}

# make_node NAME [JQ]: waits until it is usable. Later pods run only on this case's nodes.
make_node() {
    POOL=$ID
    create nodes '{"metadata": {"name": "'"$1"'", "labels": {"pool": "'"$POOL"'"}}}' "${2:-}" &&
        eventually holds "nodes/$1" 'all(.spec.taints[]?; .key != "node.kubernetes.io/not-ready")'
}

# pod_template APP: prints the metadata and spec of a pod with the label app=APP.
pod_template() {
    echo '{"metadata": {"labels": {"app": "'"$1"'"}},
           "spec": {"nodeSelector": {"pool": "'"$POOL"'"},
                    "containers": [{"name": "main", "image": "example.com/'"$1"':1"}]}}'
}

# make_pod NAME [JQ]
make_pod() { create pods "$(pod_template "$1")" ".metadata.name = \"$1\" | ${2:-.}"; }

# make_deployment NAME [REPLICAS [JQ]], and likewise make_statefulset. Neither waits.
make_deployment() { make_workload deployments "$1" "${2:-1}" "${3:-}"; }
make_statefulset() {
    make_workload statefulsets "$1" "${2:-1}" ".spec.serviceName = \"$1\" | ${3:-.}"
}

make_workload() {
    create "$1" '{
        "metadata": {"name": "'"$2"'", "labels": {"app": "'"$2"'"}},
        "spec": {"replicas": '"$3"', "selector": {"matchLabels": {"app": "'"$2"'"}},
                 "template": '"$(pod_template "$2")"'}}' "$4"
}

# is_available deployments/NAME | statefulsets/NAME: all its replicas are.
is_available() {
    holds "$1" '.status.observedGeneration == .metadata.generation
        and (.status.availableReplicas // 0) == .spec.replicas'
}

# steer PATH SETTING VALUE: tells the simulated kubelet about a pod or node. No VALUE unsets it.
steer() {
    local value=${3:+\"$3\"}
    api PATCH "$1" '{"metadata": {"annotations": {"kubelet.test/'"$2"'": '"${value:-null}"'}}}' \
        >/dev/null
}

# steered SETTING VALUE: prints a jq filter that does the same to a pod, node or workload.
steered() {
    echo "(if .spec.template then .spec.template else . end)" \
        ".metadata.annotations[\"kubelet.test/$1\"] = \"$2\""
}

# make_service NAME [JQ]: selects the pods with the label app=NAME, on WEBHOOK_PORT.
make_service() {
    create services '{
        "metadata": {"name": "'"$1"'"},
        "spec": {"selector": {"app": "'"$1"'"}, "ports": [{"port": '"$WEBHOOK_PORT"'}]}}' "${2:-}"
}

# has_ready_endpoint SERVICE
has_ready_endpoint() {
    holds "endpointslices?labelSelector=kubernetes.io/service-name=$1" \
        'any(.items[].endpoints[]?; .conditions.ready)'
}

# crd_json KIND [JQ]: prints a namespaced CRD in GROUP, whose version v1 takes any fields.
# The CRD of Widget is named widgets.$GROUP.
crd_json() {
    jq "${2:-.}" <<<'{
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "'"${1,,}s.$GROUP"'"},
        "spec": {"group": "'"$GROUP"'", "scope": "Namespaced",
                 "names": {"kind": "'"$1"'", "plural": "'"${1,,}s"'"},
                 "versions": [{"name": "v1", "served": true, "storage": true, "schema": {
                     "openAPIV3Schema": {"type": "object",
                                         "x-kubernetes-preserve-unknown-fields": true}}}]}}'
}

# make_crd KIND [JQ]: waits until it is established.
make_crd() {
    local name
    name=$(api POST crds "$(crd_json "$@")" | jq -r .metadata.name)
    [[ $name ]] && eventually has_condition "crds/$name" Established
}

# resource_json KIND NAME [JQ]: prints a custom resource.
resource_json() {
    jq "${3:-.}" <<<'{"apiVersion": "'"$GROUP"'/v1", "kind": "'"$1"'",
                      "metadata": {"name": "'"$2"'"}, "spec": {}}'
}

# resource_path KIND [NAME]: prints the API path of custom resources in NS.
resource_path() { echo "/apis/$GROUP/v1/namespaces/$NS/${1,,}s${2:+/$2}"; }

# make_resource KIND NAME [JQ]
make_resource() { create "$(resource_path "$1")" "$(resource_json "$@")"; }
