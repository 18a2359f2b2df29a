# Real operators' CRDs and installs, each set in a cluster of its own.

# bats file_tags=slow

load ../helpers/all
load helpers

setup_file() { run_serially; }

apply() { kubectl apply --server-side --force-conflicts -f "$1" >/dev/null; }

@test "a synthetic object reaches a validating webhook for 98% of real CRDs, and the rest are not called proved" {
    need_corpus
    need_kubernetes 1.31
    use_private_cluster --bare
    local file
    mkdir crds
    for file in "$CORPUS"/crds/*.yaml.gz; do zcat "$file" >"crds/$(basename "$file" .gz)"; done
    apply crds
    capture kubectl-crdwait -f crds --for served --timeout=5m -o json
    assert_status 0

    make_service hook
    start_webhook hook
    create endpointslices '{"metadata": {"name": "hook", "labels": {"kubernetes.io/service-name": "hook"}},
        "addressType": "IPv4", "ports": [{"name": ""}], "endpoints": [{"addresses": ["198.18.0.1"]}]}'
    make_hook validating checks hook /deny \
        ".rules[0].apiGroups = $(jq -c '[.targets[].name | sub("^[^.]*."; "")] | unique' <<<"$output")"
    # Without /metrics, whose counters cannot tell one CRD's calls from another's.
    use_account waiter '*:*.*'
    capture kubectl-crdwait --all --for admitted --timeout=5m -o json
    assert_status 0
    assert_json '[.targets[].webhooks[].grade] | length >= 77 and (map(select(. == "proved")) | length) >= 0.98 * length'
    assert_equal "$(jq '[.targets[].webhooks[] | select(.grade == "proved")] | length' <<<"$output")" \
        "$(webhook_requests hook | jq -s '[.[].object | [.apiVersion, .kind]] | unique | length')"
}

@test "each real install, with no operator running, is not ready for its true cause" {
    need_corpus
    need_kubernetes 1.31
    use_private_cluster
    steer nodes/node-1 state ImagePullBackOff
    api PATCH nodes/node-1 '{"metadata": {"labels": {"kubernetes.io/os": "linux"}}}' >/dev/null
    make_namespace cert-manager
    local name
    # Kruise comes last, since its pod webhook refuses other pods while it is down.
    for name in cert-manager cloudnative-pg keda kruise; do
        zcat "$CORPUS/installs/$name.yaml.gz" >"$name.yaml"
        refute grep -E '^ +url: +"?https?://' "$name.yaml"
        apply "$name.yaml"
        eventually is_held_by_its_image "$name"
    done
}

is_held_by_its_image() {
    capture kubectl-crdwait -f "$1.yaml" --timeout=0 -o json
    assert_status 1 &&
        assert_json '.targets[].met == false' &&
        assert_json '.findings[] | select(.severity == "error") | .details | any(contains("ImagePullBackOff"))' &&
        assert_finding webhook-no-endpoints error caBundle
}
