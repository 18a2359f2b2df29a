# The CRD, its versions and its group: everything before a webhook is called.

load ../helpers/all
load helpers

# Here the CRD is new or has just changed, so kubectl's validation is part of the promise.
export VALIDATE=strict

# bats test_tags=smoke
@test "a CRD that does not exist yet is awaited, and the message names the cluster" {
    make_crd Gadget
    capture kubectl-crdwait "gadgest.$GROUP" --timeout=0
    assert_status 1
    assert_finding crd-missing error "$CLUSTER_SERVER" "context '" "did you mean 'gadgets.$GROUP'" \
        --search-contexts

    waiting_for crd-missing "widgets.$GROUP"
    create crds "$(crd_json Widget)"
    passes
    assert_stdout "widgets.$GROUP: ready at v1 in namespace $NS; no webhook matches"
    assert_finding no-controller note
}

@test "a name conflict names the CRD that holds the name" {
    make_crd Gadget '.spec.names.kind = "Widget"'
    create crds "$(crd_json Widget)"
    waiting_for name-conflict "widgets.$GROUP"
    has_said "already in use by crd/gadgets.$GROUP"

    api DELETE "crds/gadgets.$GROUP" >/dev/null
    passes
}

@test "a conversion webhook with a placeholder caBundle waits for the CA" {
    need_kubernetes 1.31
    make_webhook hook
    create crds "$(crd_json Widget "$(converted_by hook) | .spec.conversion.webhook.clientConfig.caBundle = \"Cg==\"
        | .metadata.annotations[\"cert-manager.io/inject-ca-from\"] = \"$NS/serving\"")"
    spawn kubectl-crdwait "widgets.$GROUP" --timeout=5m
    eventually has_said InvalidCABundle
    check
    assert_status 1
    assert_finding crd-not-established error "cainjector" "$NS/serving"

    api PATCH "crds/widgets.$GROUP" \
        '{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": "'"$CLUSTER_CA_BUNDLE"'"}}}}}' >/dev/null
    passes ".apiVersion = \"$GROUP/v2\""
}

@test "a terminating CRD names what holds it, and is awaited until it is made again" {
    make_crd Widget
    make_resource Widget held '.metadata.finalizers = ["example.com/cleanup"]'
    api DELETE "crds/widgets.$GROUP" >/dev/null
    check
    assert_status 1
    assert_finding crd-terminating error "widget.$GROUP/held -n $NS" example.com/cleanup \
        "kubectl crdorphans scan widgets.$GROUP"

    waiting_for crd-still-present "widgets.$GROUP" --for deleted
    local deletion=$SPAWNED
    waiting_for crd-terminating "widgets.$GROUP"
    api PATCH "$(resource_path Widget held)" '{"metadata": {"finalizers": null}}' >/dev/null
    finish "$deletion"
    assert_status 0
    is_gone "crds/widgets.$GROUP"
    create crds "$(crd_json Widget)"
    passes
}

@test "a version that is not served is awaited" {
    make_crd Widget '.spec.versions += [.spec.versions[0] + {name: "v2", storage: false, served: false}]'
    waiting_for version-not-served "widgets.v2.$GROUP"
    api PATCH "crds/widgets.$GROUP" '[{"op": "replace", "path": "/spec/versions/1/served", "value": true}]' >/dev/null
    passes ".apiVersion = \"$GROUP/v2\""
}

@test "an upgrade is awaited, and what differs is named" {
    local old='{type: "object", properties: {size: {type: "integer"}}}'
    make_crd Widget "$(with_spec "$old")"
    crd_json Widget "$(with_spec "($old | .properties.new.type = \"string\")")" >new.json
    capture kubectl-crdwait -f new.json --timeout=0
    assert_status 1
    assert_finding crd-differs error "new.json:1" "widgets: adds spec.new"

    resource_json Widget w '.spec.new = "x"' >widget.json
    capture kubectl-crdwait -f widget.json --timeout=0
    assert_status 1
    assert_finding object-invalid error spec.new

    waiting_for crd-differs -f new.json -f widget.json
    kubectl apply --server-side --force-conflicts -f new.json
    passes '.spec.new = "x"'
}

@test "what the server drops or rounds in a CRD is no difference" {
    local size='{type: "integer", maximum: 42, "x-kubernetes-patch-strategy": "replace"}'
    crd_json Widget "$(with_spec "{type: \"object\", properties: {size: $size}}")"'
        | .spec.version = "v1" | .spec.versions[0].subresources = {status: null}' |
        sed -E 's/("maximum": ?)42/\19223372036854775807/' >crd.json
    kubectl create --validate=false -f crd.json
    capture kubectl-crdwait -f crd.json --for served
    assert_status 0
}

api_service() {
    create /apis/apiregistration.k8s.io/v1/apiservices '{"metadata": {"name": "v1.'"$GROUP"'"},
        "spec": {"group": "'"$GROUP"'", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
                 "insecureSkipTLSVerify": true, "service": {"namespace": "'"$NS"'", "name": "dead"}}}'
    defer api_status DELETE "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP"
    eventually has_condition "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP" Available False
}

@test "a dead APIService that shadows the CRD is named" {
    api_service
    make_crd Widget
    waiting_for api-unavailable "widgets.$GROUP"
    check
    assert_status 1
    assert_finding api-unavailable error "apiservice/v1.$GROUP" ServiceNotFound "service/dead -n $NS does not exist"

    api DELETE "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP" >/dev/null
    passes
}

@test "a kind behind an aggregated API is awaited, and nothing is sent to it but reads" {
    use_account waiter
    make_service dead '.metadata.name = "api"'
    api_service
    waiting_for api-unavailable "meters.$GROUP"

    spawn "$BATS_TEST_DIRNAME/aggregated_api.py" "$(field services/api .spec.clusterIP)" "$GROUP" \
        "$CLUSTER_DIR/pki/admin"
    local server=$SPAWNED
    eventually has_said listening
    make_deployment dead
    api PATCH services/api '{"spec": {"ports": [{"port": '"$(<port)"'}]}}' >/dev/null
    api PATCH "/apis/apiregistration.k8s.io/v1/apiservices/v1.$GROUP" \
        '{"spec": {"service": {"name": "api", "port": '"$(<port)"'}}}' >/dev/null
    capture kubectl-crdwait "meters.$GROUP" --timeout=3m
    assert_status 0
    exists "/apis/$GROUP/v1/meters"
    assert_equal "$(count_requests waiter '.verb | IN("create", "patch")')" 0
    kill "$server"
}

@test "a short name that does not exist yet is awaited through discovery" {
    waiting_for crd-missing "s$ID"
    make_crd Widget ".spec.names.shortNames = [\"s$ID\"]"
    passes
    assert_stdout "widgets.$GROUP: ready"
}

@test "--group and -l wait for a first match, and take only the CRDs that match" {
    make_crd Gadget
    waiting_for crd-missing --group "$GROUP" -l "set in ($ID)" -o json
    make_crd Widget ".metadata.labels.set = \"$ID\""
    passes
    assert_json "[.targets[].name] == [\"widgets.$GROUP\"]"
}

@test "many CRDs are awaited together, without a watch for each" {
    use_account waiter
    crd_json Widget | jq -c '. as $crd | range(30) | tostring as $n | $crd
        | .metadata.name = "k\($n)s.\(.spec.group)" | .spec.names = {kind: "K\($n)", plural: "k\($n)s"}' >crds.json
    waiting_for crd-missing -f crds.json
    kubectl create -f crds.json --validate=false --kubeconfig admin.kubeconfig >/dev/null
    finish
    assert_status 0
    assert_stdout "30 types ready in "
    ((${#lines[@]} < 10))
    assert_equal "$(requests_of waiter '.verb == "watch"' | grep -o 'metadata.name%3Dk[0-9]*s' | sort -u | wc -l)" 16
    assert_no_writes waiter
}

# bats test_tags=slow
@test "the timeout gives each target's own state" {
    make_crd Widget
    time_out_at "1 of 2 ready" check "gizmos.$GROUP"
    assert_status 1
    assert_stdout "widgets.$GROUP: ready" "Timed out after ${TIMEOUT%s}" ": 1 of 2 ready. Not ready: gizmos.$GROUP"
    assert_finding crd-missing error "crd/gizmos.$GROUP"
    assert_equal "$(grep -c crd-missing <<<"${stderr:?}")" 1
}

@test "a deprecation warning is passed on" {
    make_crd Widget '.spec.versions[0].deprecated = true'
    capture kubectl-crdwait "widgets.$GROUP"
    assert_status 0
    assert_stderr "Warning: $GROUP/v1 Widget is deprecated"
}
