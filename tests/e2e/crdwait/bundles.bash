# Bundles for --apply. Each function prints JSON objects. tests/cluster/stand_ins.py plays operators.

STAND_INS=$ROOT/tests/cluster/stand_ins.py

play_operators() { spawn "$STAND_INS" run "$ID" && eventually has_said playing; }

# shuffled SEED: reads objects, and prints them ready for the stand-ins.
shuffled() { "$STAND_INS" prepare "$ID" "$1"; }

# apply_bundle [ARG...]: applies ./bundle.json.
apply_bundle() { capture kubectl-crdwait -f bundle.json --apply --timeout=3m "$@"; }

# object_json API_VERSION KIND NAME [JQ]
object_json() { jq -nc '{apiVersion: "'"$1"'", kind: "'"$2"'", metadata: {name: "'"$3"'"}} | '"${4:-.}"; }

# deployment_json NAME [JQ]
deployment_json() {
    object_json apps/v1 Deployment "$1" \
        ".spec = {selector: {matchLabels: {app: \"$1\"}}, template: $(pod_template "$1")} | ${2:-.}"
}

# operator_json NAME PLURALS [JQ]: the Deployment NAME, with a Service and the permissions of a
# controller. PLURALS is such as '"widgets", "gadgets"'. JQ edits the Deployment.
operator_json() {
    local rbac=rbac.authorization.k8s.io
    object_json v1 ServiceAccount "$1"
    object_json $rbac/v1 Role "$1" \
        ".rules = [{apiGroups: [\"$GROUP\"], resources: [$2 | . + \"/status\"], verbs: [\"update\"]}]"
    object_json $rbac/v1 RoleBinding "$1" ".roleRef = {apiGroup: \"$rbac\", kind: \"Role\", name: \"$1\"}
        | .subjects = [{kind: \"ServiceAccount\", name: \"$1\"}]"
    object_json v1 Service "$1" ".spec = {selector: {app: \"$1\"}, ports: [{port: $WEBHOOK_PORT}]}"
    deployment_json "$1" "$(as_account "$1") | ${3:-.}"
}

# mounting SECRET: prints a filter for a Deployment.
mounting() { echo ".spec.template.spec.volumes = [{name: \"tls\", secret: {secretName: \"$1\"}}]"; }

# marking_hook NAME SERVICE [JQ]: a mutating configuration with no CA yet. It sets the label NAME.
marking_hook() {
    hook_json mutating "$1" "$2" "/default/metadata.labels.$1/yes" "del(.clientConfig.caBundle) | ${3:-.}"
}

only() { echo ".rules[0].resources = [$1]"; }

# An issuer of certificates, and a second operator that mounts one. The second has a webhook that
# would block its own pods and the issuer's, and two that fail open. Then come their resources.
two_operators() {
    crd_json Issuer && crd_json Certificate && crd_json Widget
    operator_json issuer '"issuers", "certificates"'
    marking_hook issued issuer "$(only '"issuers", "certificates"')"
    resource_json Issuer root
    resource_json Certificate tls '.spec = {secretName: "tls", issuerRef: {name: "root"}}'

    operator_json manager '"widgets"' "$(mounting tls)"
    marking_hook defaulted manager "$(only '"widgets"') | .failurePolicy = \"Ignore\""
    marking_hook injected manager "$(on_core pods)"
    marking_hook checked manager "$(on_core configmaps) | .failurePolicy = \"Ignore\""
    resource_json Widget w
    object_json v1 ConfigMap settings
    deployment_json app
}

# The corpus's four installs, and a resource of each operator.
real_operators() {
    local name
    for name in cert-manager cloudnative-pg keda kruise; do
        zcat "$CORPUS/installs/$name.yaml.gz" | kubectl label --local -f - "of=$name" -o json
    done
    kubectl label --local -f "$ROOT/tests/e2e/crdwait/corpus-resources.yaml" of=user -o json
}

# assert_marked PATH LABEL: the object was stored through the webhook that sets the label.
assert_marked() { holds "$1" ".metadata.labels.$2 == \"yes\""; }

# The resourceVersion of each object of ./bundle.json that no controller keeps changing.
versions() {
    jq -c 'select(.kind != "Deployment")' bundle.json |
        kubectl get -f - -o 'jsonpath={.items[*].metadata.resourceVersion}'
    kubectl get deployments -o 'jsonpath={.items[*].metadata.generation}'
}
