#!/usr/bin/env bats
# The JSON fields and exit codes that crdwait was released with.

load ../helpers/all
load ../crdwait/helpers
load released

# What --for admitted needed when it was released, less /metrics and the resource itself.
RELEASED_PERMISSIONS=(
    'get,list,watch:customresourcedefinitions.apiextensions.k8s.io'
    'list,watch:mutatingwebhookconfigurations.admissionregistration.k8s.io'
    'list,watch:validatingwebhookconfigurations.admissionregistration.k8s.io'
    'get,list,watch:namespaces,services,endpointslices.discovery.k8s.io'
)

record_look() { record crdwait "$1" --timeout=0 "${@:2}"; }

@test "crdwait's JSON fields and exit codes are as released" {
    local crd=widgets.$GROUP stage path context
    make_webhook hook
    make_crd Widget "$(converted_by hook)"
    create serviceaccounts '{metadata: {name: operator}}'
    create clusterroles "{metadata: {name: $ID},
        rules: [{apiGroups: [$GROUP], resources: [widgets/status], verbs: [update]}]}"
    create clusterrolebindings "{metadata: {name: $ID}, roleRef: {kind: ClusterRole, name: $ID},
        subjects: [{kind: ServiceAccount, name: operator, namespace: $NS}]}"
    make_deployment operator 1 "$(as_account operator)"
    make_hook validating checks hook /allow
    hook_was_called hook
    for stage in established served admitted ready; do
        record crdwait "$stage" "crd/$crd" --for "$stage" --timeout=5m
    done
    record_look deleted "absent.$GROUP" --for deleted
    record_look named-controller "$crd" --controller deployment/operator
    {
        crd_json Widget "$(converted_by hook)"
        for path in deployments/operator "clusterroles/$ID" "clusterrolebindings/$ID"; do
            field "$path" 'del(.status) | .metadata |= {name}'
        done
    } >install.json
    record_look shipped-controller -f install.json
    crd_json Gadget >missing.json
    record_look missing-crd -f missing.json

    make_hook validating settings hook /allow "$(on_core configmaps)"
    echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}' >settings.json
    hook_json validating settings hook /allow "$(on_core configmaps)" >rest.json
    echo '{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
           "metadata": {"name": "v1.absent.'"$GROUP"'"}}' >>rest.json
    record_look whole-file -f settings.json -f rest.json

    { crd_json Part && resource_json Part p '.spec.size = 1'; } >bundle.json
    record crdwait apply-dry-run -f bundle.json --apply --dry-run
    record crdwait apply-crds -f bundle.json --apply=crds --timeout=5m
    record crdwait applied -f bundle.json --apply --for served --timeout=5m
    resource_json Part p '.spec.size = 2' >changed.json
    record crdwait apply-conflict -f changed.json --apply --field-manager other --for served --timeout=5m

    context=$(sed -n 's/^current-context: //p' "$KUBECONFIG")
    kubectl config view -o json --raw | jq '.contexts += [.contexts[0] | .name = "other"]' >two.kubeconfig
    record_look two-contexts "absent.$GROUP" --kubeconfig two.kubeconfig \
        --context "$context" --context other

    # Without the server's metrics, no dry run proves a webhook whose failures are ignored.
    local ignored='.failurePolicy = "Ignore"'
    make_hook mutating defaults hook /allow "$ignored"
    make_hook validating remote none /allow "$ignored | .clientConfig = {url: \"$(unanswered_url)\"}"
    use_account limited "${RELEASED_PERMISSIONS[@]}" "create,list:$crd"
    record_look unchecked-webhook "$crd" --for admitted
    record_look object-not-tried -f settings.json --for admitted
    make_hook validating dead unanswered /allow "$ignored"
    record_look dead-webhook "$crd" --for admitted
    assert_as_released crdwait
}
