# Each way in which a webhook can be down, as the server words it. How a fault is traced to its cause
# is in tests/unit/crdwait/judge.

load ../helpers/all
load helpers

setup() { begin_test && make_crd Widget; }

# finds CODE [TEXT...]: one look fails with that error.
finds() { check && assert_status 1 && assert_finding "$1" error "${@:2}"; }

# fails_as SERVER_TEXT CODE [TEXT...]: the same, once the server's own error holds that text.
fails_as() { hook_is_live "$1" && finds "${@:2}"; }

@test "a missing Service is awaited, and one of the same name in another namespace is named" {
    make_hook validating checks "$ID" /allow
    make_namespace "$ID-moved"
    NS=$ID-moved make_service "$ID"
    hook_is_live "not found"
    waiting_for webhook-service-missing "widgets.$GROUP"
    has_said "in namespace $ID-moved"
    make_webhook "$ID"
    passes
    webhook_got "$ID" '.dryRun != true'
}

# bats test_tags=smoke
@test "a refused connection is followed to the pod that cannot pull its image" {
    make_service hook
    make_deployment hook 1 "$(steered state ImagePullBackOff)"
    make_hook mutating defaults hook /default/spec.size/3
    spawn kubectl-crdwait "widgets.$GROUP" --timeout=5m
    eventually has_said ImagePullBackOff
    fails_as refused webhook-no-endpoints "defaults.$GROUP" "service/hook -n $NS has no ready endpoint" \
        ImagePullBackOff "connection refused" "kubectl describe pod/hook-"

    start_webhook hook
    steer "pods/$(field pods '.items[0].metadata.name')" state Running
    passes
    assert_equal "$(jq .spec.size stored.json)" 3
}

@test "a port that the Service lacks, and a headless Service" {
    make_service hook
    make_hook validating checks hook /allow '.clientConfig.service.port = 9'
    fails_as "no service port" webhook-port-wrong "has no port 9; it has $WEBHOOK_PORT"

    make_service headless '.spec.clusterIP = "None"'
    patch_hook validating checks clientConfig/service \
        '{"namespace": "'"$NS"'", "name": "headless", "port": '"$WEBHOOK_PORT"'}'
    fails_as "cannot route" webhook-port-wrong "service/headless -n $NS is headless"
}

@test "an empty caBundle, a placeholder and another CA's are told apart, and the right one is awaited" {
    make_webhook hook
    create validatingwebhookconfigurations "$(hook_json validating checks hook /allow 'del(.clientConfig.caBundle)')" \
        ".metadata.annotations[\"cert-manager.io/inject-ca-from\"] = \"$NS/serving\""
    fails_as "unknown authority" webhook-ca-empty cainjector "$NS/serving"

    patch_hook validating checks clientConfig/caBundle '"Cg=="'
    fails_as "unable to load root" webhook-ca-wrong "holds no certificate"

    patch_hook validating checks clientConfig/caBundle "\"$(base64 -w0 "$CLUSTER_DIR/pki/admin.crt")\""
    hook_is_live "unknown authority"
    waiting_for webhook-ca-wrong "widgets.$GROUP"
    has_said "is of another CA"
    patch_hook validating checks clientConfig/caBundle "\"$CLUSTER_CA_BUNDLE\""
    passes
}

@test "a certificate for another name, and an expired one" {
    make_webhook hook other-name
    make_hook validating checks hook /allow
    fails_as "certificate is valid for" webhook-certificate-name "not hook.$NS.svc"

    start_webhook hook expired
    waiting_for webhook-certificate-expired "widgets.$GROUP"
    start_webhook hook
    passes
}

@test "a hook that sleeps past its timeout suggests a firewall" {
    make_webhook hook
    route_webhook hook /slow sleep 60
    make_hook validating checks hook /slow '.timeoutSeconds = 1'
    eventually finds webhook-timeout firewall
}

# bats test_tags=slow
@test "a timeout that comes before the hook's own names the hook" {
    make_webhook hook
    make_hook validating checks hook /slow '.timeoutSeconds = 30'
    route_webhook hook /slow allow
    hook_was_called hook
    route_webhook hook /slow sleep 60
    time_out_at "30s for validating webhook" check
    assert_status 1
    assert_finding dry-run-unanswered error "30s for validating webhook 'checks.$GROUP'"
}

@test "a hook that answers 404 or 500, or hangs up, is not a missing CRD" {
    make_webhook hook
    make_hook validating checks hook /check
    hook_is_live "could not find the requested resource"
    local steps
    for steps in "status 404" "status 500" hangup; do
        # shellcheck disable=SC2086 # The words are the steps.
        route_webhook hook /check $steps
        check
        assert_status 1
        assert_finding webhook-failing error "checks.$GROUP"
        refute_finding crd-missing
    done
}

@test "a hook that is down is not ready, though its failurePolicy is Ignore" {
    make_service hook
    make_hook mutating defaults hook /default/spec.size/3 '.failurePolicy = "Ignore"'
    waiting_for webhook-no-endpoints "widgets.$GROUP" -o json
    make_deployment hook
    eventually has_said "[webhook-failing]"
    start_webhook hook
    passes
    assert_grade defaults proved
    assert_equal "$(jq .spec.size stored.json)" 3
}

@test "a conversion webhook that is down holds the wait, though the stored version works" {
    make_webhook hook
    stop_webhook hook
    api PUT "crds/widgets.$GROUP" "$(field "crds/widgets.$GROUP" "$(converted_by hook)")" >/dev/null
    waiting_for webhook-refused "widgets.$GROUP" -o json
    has_said "conversion webhook"
    create_works

    start_webhook hook
    passes ".apiVersion = \"$GROUP/v2\""
    assert_grade widgets proved
}
