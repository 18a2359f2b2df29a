# What the crdwait cases share. Their type is Widget, unless they say otherwise.

# check [ARG...]: one look at the Widget CRD.
check() { capture kubectl-crdwait "widgets.$GROUP" --timeout=0 "$@"; }

# waiting_for CODE [ARG...]: starts a wait, and returns once its progress names that cause.
waiting_for() {
    spawn kubectl-crdwait --timeout=5m "${@:2}"
    eventually has_said "[$1]"
}

# create_works [JQ]: keeps crdwait's promise. The create is real, and made at once.
create_works() {
    resource_json Widget "w$RANDOM" "${1:-.}" >created.json
    kubectl create -f created.json -o json --validate="${VALIDATE:-false}" >stored.json
}

# kubectl_apply ARG...: without the OpenAPI document, which the server builds anew for each new CRD.
kubectl_apply() { kubectl apply --validate=false --openapi-patch=false "$@"; }

# passes [JQ]: the wait that is running ends with 0, and the next create works.
passes() { finish && assert_status 0 && create_works "$@"; }

# hook_is_live TEXT: the server has taken up the hooks, and answers a dry run so.
hook_is_live() { eventually dry_run_says "$(resource_path Widget)" "$(resource_json Widget w)" "$1"; }

# hook_was_called SERVICE: the same, for a hook that lets the object pass.
hook_was_called() { eventually call_hook "$1"; }
call_hook() { dry_run_says "$(resource_path Widget)" "$(resource_json Widget w)" Widget && webhook_got "$1"; }

# patch_hook validating|mutating NAME PATH JSON: replaces one field of the hook.
patch_hook() {
    api PATCH "$1webhookconfigurations/$ID-$2" \
        '[{"op": "add", "path": "/webhooks/0/'"$3"'", "value": '"$4"'}]' >/dev/null
}

# assert_grade NAME GRADE, on JSON output.
assert_grade() {
    assert_json "[.targets[].webhooks[] | select(.name == \"$1.$GROUP\") | .grade] | unique == [\"$2\"]"
}

# with_spec JSON: prints a filter that gives a CRD's first version this schema for spec.
with_spec() {
    echo ".spec.versions[0].schema.openAPIV3Schema = {type: \"object\", properties: {spec: $1}}"
}

# operator_permissions ACCOUNT [VERBS:RESOURCE]: what marks a ServiceAccount as Widget's controller.
operator_permissions() { make_account "$1" "${2:-update:widgets.$GROUP/status}"; }

# An address of the case's own, on which nothing listens.
unanswered_url() {
    make_service unanswered && echo "https://$(field services/unanswered .spec.clusterIP):$WEBHOOK_PORT"
}

as_account() { echo ".spec.template.spec.serviceAccountName = \"$1\""; }

# The permissions of docs/reference/crdwait.md for --for admitted, less /metrics.
admitted_permissions() {
    printf '%s\n' get,list,watch:customresourcedefinitions.apiextensions.k8s.io \
        list,watch:{mutating,validating}webhookconfigurations.admissionregistration.k8s.io \
        get,list,watch:namespaces,services,endpointslices.discovery.k8s.io
}
