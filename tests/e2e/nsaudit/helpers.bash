# Charts and manifests with faults. Names hold $ID, since objects of the same name count across the cluster.

# make_chart DIRECTORY: an operator whose CRD, under crds/, looks for its webhook in kube-system.
make_chart() {
    mkdir -p "$1/crds" "$1/templates"
    printf 'apiVersion: v2\nname: edge\nversion: 1.0.0\n' >"$1/Chart.yaml"
    cat >"$1/crds/pools.yaml" <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.$GROUP
spec:
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service:
          name: $ID-webhook
          namespace: kube-system # where the operator runs
          port: $WEBHOOK_PORT
          path: /convert
        caBundle: $CLUSTER_CA_BUNDLE
  group: $GROUP
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object}}}
    - {name: v2, served: true, storage: false, schema: *any}
END
    cat >"$1/templates/service.yaml" <<END
apiVersion: v1
kind: Service
metadata:
  name: $ID-webhook
  namespace: {{ .Release.Namespace }}
spec:
  ports: [{port: $WEBHOOK_PORT}]
END
}

# add_binding DIRECTORY: gives the chart an account, and a binding that looks for it in default.
add_binding() {
    cat >"$1/templates/rbac.yaml" <<END
apiVersion: v1
kind: ServiceAccount
metadata:
  name: $ID-operator
---
$(binding_yaml default)
END
}

# binding_yaml NAMESPACE: prints a binding of the account $ID-operator in that namespace.
binding_yaml() {
    cat <<END
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: $ID-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
  - kind: ServiceAccount
    name: $ID-operator
    namespace: $1
END
}

# manifest_yaml NAMESPACE: prints that account in shop, and its binding. Line 14 has NAMESPACE.
manifest_yaml() {
    printf 'apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: %s, namespace: shop}\n' \
        "$ID-operator"
    printf '# kept as it is\n---\n'
    binding_yaml "$1"
}

# make_broken_binding [APP]: the account in NS, and a binding that looks for it in default. Both are
# labelled as the application edge, unless APP gives the account another.
make_broken_binding() {
    create serviceaccounts "{\"metadata\": {\"name\": \"$ID-operator\"}}" \
        ".metadata.labels.app = \"${1:-edge}\"" &&
        create clusterrolebindings "$(binding_yaml default | sed '/^metadata:/a\  labels: {app: edge}')"
}

bound_namespace() { field "clusterrolebindings/$ID-operator" '.subjects[0].namespace'; }

# make_pool: starts the chart's webhook, and stores a Pool at v1.
make_pool() {
    start_webhook "$ID-webhook" &&
        eventually has_condition "crds/pools.$GROUP" Established &&
        eventually create "$(resource_path Pool)" "$(resource_json Pool east 'del(.spec)')"
}

read_converted() { api GET "/apis/$GROUP/v2/namespaces/$NS/pools/east"; }
