# Each way in which a webhook can be down is told apart, and then awaited.

load ../helpers/all
load helpers

setup() { begin_test && make_crd Widget; }

@test "8: a missing Service, and its namesake in another namespace" {
    make_hook validating checks "$ID" /allow
    make_namespace "$ID-moved"
    NS=$ID-moved make_service "$ID"
    hook_is_live "not found"
    check
    assert_status 1
    assert_finding webhook-service-missing error "checks.$GROUP" "service/$ID -n $NS does not exist" \
        "in namespace $ID-moved"

    waiting_for webhook-service-missing "widgets.$GROUP"
    make_webhook "$ID"
    passes
    webhook_got "$ID" '.dryRun != true'
}

# bats test_tags=smoke
@test "9: a refused connection is followed to the pod that cannot pull its image" {
    make_service hook
    make_deployment hook 1 "$(steered state ImagePullBackOff)"
    make_hook mutating defaults hook /default/spec.size/3
    spawn kubectl-crdwait "widgets.$GROUP" --timeout=5m
    eventually has_said ImagePullBackOff
    hook_is_live refused
    check
    assert_status 1
    assert_finding webhook-no-endpoints error "defaults.$GROUP" "service/hook -n $NS has no ready endpoint" \
        ImagePullBackOff "connection refused" "kubectl describe pod/hook-"

    start_webhook hook
    steer "pods/$(field pods '.items[0].metadata.name')" state Running
    passes
    assert_equal "$(jq .spec.size stored.json)" 3
}

@test "9: or to a crash, a pod with no node, a workload that cannot make pods, or no workload" {
    make_service hook
    make_hook validating checks hook /allow
    spawn kubectl-crdwait "widgets.$GROUP" --timeout=5m
    eventually has_said "no pod matches its selector, app=hook"
    make_deployment hook 1 "$(as_account absent)"
    eventually has_said 'its pods cannot be created: pods "hook-'
    api DELETE deployments/hook >/dev/null
    make_pod hook '.spec.nodeSelector.pool = "none"'
    eventually has_said "pod/hook -n $NS is Unschedulable"
    make_pod crasher ".metadata.labels.app = \"hook\" | $(steered state CrashLoopBackOff)"
    eventually has_said "pod/crasher -n $NS is in CrashLoopBackOff"
    check
    assert_finding webhook-no-endpoints error "kubectl logs crasher -n $NS"
}

@test "9: with a ready pod, a refused connection is its own cause" {
    make_webhook hook
    make_hook validating checks hook /allow
    stop_webhook hook
    hook_is_live refused
    check
    assert_status 1
    assert_finding webhook-refused error "has a ready endpoint" targetPort

    waiting_for webhook-refused "widgets.$GROUP"
    start_webhook hook
    passes
}

@test "10: a port that the Service lacks" {
    make_webhook hook
    make_hook validating checks hook /allow '.clientConfig.service.port = 9'
    hook_is_live "no service port"
    check
    assert_status 1
    assert_finding webhook-port-wrong error "has no port 9; it has $WEBHOOK_PORT"

    waiting_for webhook-port-wrong "widgets.$GROUP"
    patch_hook validating checks clientConfig/service/port "$WEBHOOK_PORT"
    passes
}

@test "10: a headless Service" {
    make_service hook '.spec.clusterIP = "None"'
    make_hook validating checks hook /allow
    hook_is_live "cannot route"
    check
    assert_status 1
    assert_finding webhook-port-wrong error "service/hook -n $NS is headless"
}

@test "11: an empty caBundle names its injector" {
    make_webhook hook
    create validatingwebhookconfigurations "$(hook_json validating checks hook /allow 'del(.clientConfig.caBundle)')" \
        ".metadata.annotations[\"cert-manager.io/inject-ca-from\"] = \"$NS/serving\""
    hook_is_live "unknown authority"
    check
    assert_status 1
    assert_finding webhook-ca-empty error cainjector "$NS/serving"

    waiting_for webhook-ca-empty "widgets.$GROUP"
    patch_hook validating checks clientConfig/caBundle "\"$CLUSTER_CA_BUNDLE\""
    passes
}

@test "12: a placeholder caBundle, and another CA's" {
    make_webhook hook
    make_hook validating checks hook /allow '.clientConfig.caBundle = "Cg=="'
    hook_is_live "unable to load root"
    check
    assert_status 1
    assert_finding webhook-ca-wrong error "holds no certificate"

    patch_hook validating checks clientConfig/caBundle "\"$(base64 -w0 "$CLUSTER_DIR/pki/admin.crt")\""
    hook_is_live "unknown authority"
    check
    assert_status 1
    assert_finding webhook-ca-wrong error "is of another CA"
}

@test "13: a certificate for another name, and an expired one" {
    make_webhook hook other-name
    make_hook validating checks hook /allow
    hook_is_live "certificate is valid for"
    check
    assert_status 1
    assert_finding webhook-certificate-name error "not hook.$NS.svc"

    start_webhook hook expired
    waiting_for webhook-certificate-expired "widgets.$GROUP"
    start_webhook hook
    passes
}

@test "14: a hook that sleeps past its timeout suggests a firewall" {
    make_webhook hook
    make_hook validating checks hook /slow '.timeoutSeconds = 5'
    route_webhook hook /slow sleep 60
    waiting_for webhook-timeout "widgets.$GROUP"
    check
    assert_status 1
    assert_finding webhook-timeout error firewall

    route_webhook hook /slow allow
    passes
}

@test "14: a timeout that comes before the hook's own names the hook" {
    make_webhook hook
    make_hook validating checks hook /slow '.timeoutSeconds = 30'
    route_webhook hook /slow allow
    hook_was_called hook
    route_webhook hook /slow sleep 60
    time_out_at "30s for validating webhook" check
    assert_status 1
    assert_finding dry-run-unanswered error "30s for validating webhook 'checks.$GROUP'"
}

@test "15: a hook that answers 404 or 500, or hangs up, is not a missing CRD" {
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

# bats test_tags=smoke
@test "16: a hook that is down is not ready, though its failurePolicy is Ignore" {
    make_service hook
    make_hook mutating defaults hook /default/spec.size/3 '.failurePolicy = "Ignore"'
    check
    assert_status 1
    assert_finding webhook-no-endpoints error "stored without it (failurePolicy: Ignore)"

    waiting_for webhook-no-endpoints "widgets.$GROUP" -o json
    make_deployment hook
    eventually has_said "[webhook-failing]"
    start_webhook hook
    passes
    assert_grade defaults proved
    assert_equal "$(jq .spec.size stored.json)" 3
}

@test "16: nor is one whose pod is ready but whose caBundle is empty" {
    make_webhook hook
    make_hook validating checks hook /allow '.failurePolicy = "Ignore" | del(.clientConfig.caBundle)'
    check
    assert_status 1
    assert_finding webhook-ca-empty error
}

@test "20: a conversion webhook that is down holds the wait, though the stored version works" {
    make_webhook hook
    stop_webhook hook
    api PUT "crds/widgets.$GROUP" "$(field "crds/widgets.$GROUP" "$(converted_by hook)")" >/dev/null
    waiting_for webhook-refused "widgets.$GROUP" -o json
    create_works
    check
    assert_status 1
    assert_finding webhook-refused error "conversion webhook"

    start_webhook hook
    passes ".apiVersion = \"$GROUP/v2\""
    assert_grade widgets proved
}

@test "two hooks with one name and one Service are one finding" {
    make_service hook
    make_hook mutating same hook /allow
    make_hook validating same hook /deny
    hook_is_live refused
    check -o json
    assert_json '[.findings[] | select(.severity == "error") | .code] == ["webhook-no-endpoints"]'

    start_webhook hook
    make_deployment hook
    capture kubectl-crdwait "widgets.$GROUP" -o json
    assert_status 0
    assert_grade same proved
}
