#!/usr/bin/env bats
# The promises of the test cluster and its helpers, on which every other case rests.

load ../helpers/all

widget_gets() { dry_run_says "$(resource_path Widget)" "$(resource_json Widget w "${2:-.}")" "$1"; }

cluster_processes() { find /proc/[0-9]*/cwd -maxdepth 0 -lname "$1*" 2>/dev/null | wc -l; }

has_no_processes() { assert_equal "$(cluster_processes "$1")" 0; }

@test "cluster: a pod follows its annotations, also when they change" {
    make_pod web "$(steered start never)"
    eventually holds pods/web '.status.containerStatuses[0].state.waiting.reason == "ContainerCreating"'
    steer pods/web state ImagePullBackOff
    steer pods/web start
    eventually holds pods/web '.status.containerStatuses[0].state.waiting.reason == "ImagePullBackOff"'
    steer pods/web state
    eventually has_condition pods/web Ready
    steer pods/web state CrashLoopBackOff
    eventually has_condition pods/web Ready False

    steer pods/web stop never
    api DELETE pods/web
    consistently 1 exists pods/web
    steer pods/web stop 0.5
    eventually is_gone pods/web
}

@test "cluster: a Job completes" {
    create jobs '{"metadata": {"name": "once"}, "spec": {"template": '"$(pod_template once)"'}}' \
        ".spec.template.spec.restartPolicy = \"Never\" | $(steered complete 0.5)"
    eventually has_condition jobs/once Complete
}

@test "cluster: a node keeps its capacity, and a dead one never stops its pods" {
    make_node "$ID" '.status.capacity.cpu = "1"'
    holds "nodes/$ID" '.status.allocatable | .cpu == "1" and .pods == "110"'
    make_statefulset db
    eventually is_available statefulsets/db
    assert_equal "$(field pods/db-0 .spec.nodeName)" "$ID"

    steer "nodes/$ID" dead true
    eventually has_condition "nodes/$ID" Ready Unknown
    eventually has_condition pods/db-0 Ready False
    api DELETE pods/db-0
    consistently 1 holds pods/db-0 .metadata.deletionTimestamp
    steer "nodes/$ID" dead
    eventually holds pods/db-0 '.metadata.deletionTimestamp == null and .status.phase == "Running"'
}

@test "cluster: webhooks default, deny, convert and log" {
    make_webhook hook
    make_crd Widget "$(converted_by hook)"
    make_hook mutating defaults hook /default/spec.size.min/3
    make_hook validating checks hook /require/spec.size/forbid/spec.colour
    eventually widget_gets '"min":3'
    eventually widget_gets 'spec.colour is not allowed' '.spec.colour = "red"'

    make_resource Widget first
    holds "/apis/$GROUP/v2/namespaces/$NS/widgets/first" '.spec.size.min == 3'
    webhook_got hook '.operation == "CREATE" and .name == "first" and .dryRun == false'
    webhook_got hook '.operation == "CREATE" and .name == "w" and .dryRun'
    webhook_got hook '.operation == "CONVERT"'
}

@test "cluster: a webhook fails in each way that it is told to" {
    make_service hook
    make_crd Widget
    make_hook validating checks hook /check '.timeoutSeconds = 3'
    eventually widget_gets 'connection refused'
    start_webhook hook expired
    eventually widget_gets 'certificate has expired'
    start_webhook hook other-name
    eventually widget_gets 'certificate is valid for other.example.svc'
    start_webhook hook
    eventually widget_gets 'could not find the requested resource'
    route_webhook hook /check status 500
    eventually widget_gets 'an error on the server'
    route_webhook hook /check hangup
    eventually widget_gets EOF
    route_webhook hook /check deny 429 'Not now.'
    eventually widget_gets 'denied the request: Not now.'
    stop_webhook hook
    eventually widget_gets 'connection refused'
}

@test "cluster: an identity has only its permissions, and its writes are counted" {
    make_user reader list:pods,deployments.apps "create:configmaps@$NS"
    kubectl --kubeconfig reader.kubeconfig get deployments -A
    kubectl --kubeconfig reader.kubeconfig create configmap c --dry-run=server
    capture kubectl --kubeconfig reader.kubeconfig get secrets
    assert_status 1
    assert_stderr Forbidden "reader.$ID"
    assert_no_writes reader

    use_account writer
    kubectl create configmap c
    assert_equal "$(count_writes writer)" 1
    refute assert_no_writes writer
}

@test "cluster: its plain HTTP port lends nobody any permissions" {
    http_call "$CLUSTER_HTTP_PORT" GET /api/v1/namespaces ''
    assert_equal "${http_code:?}" 401
}

@test "cluster: it survives an API server restart, and ends with its owner" {
    spawn sleep 600
    "$ROOT/tests/cluster/cluster" up owned --owner "$SPAWNED"
    # shellcheck source=/dev/null
    source owned/env
    scene
    "$ROOT/tests/cluster/cluster" stop-apiserver owned
    assert_equal "$(api_status GET /version)" 500 # from the proxy, which has nobody to ask
    "$ROOT/tests/cluster/cluster" start-apiserver owned
    make_deployment web
    eventually is_available deployments/web

    assert_equal "$(cluster_processes "$CLUSTER_DIR")" 8
    kill -KILL "$SPAWNED"
    eventually has_no_processes "$CLUSTER_DIR"
    assert_equal "$(ls -A "$HOME")" ""
}

@test "cluster: a directory with other files is neither used nor removed" {
    mkdir mine
    touch mine/notes
    capture "$ROOT/tests/cluster/cluster" up mine
    assert_status 1
    assert_stderr "holds other files"
    "$ROOT/tests/cluster/cluster" down mine
    assert_equal "$(ls -A mine)" notes
}

@test "helpers: assertions fail when they should" {
    capture printf 'error[no-room] pod/a\n  Use --force\n  now.\nnote[other] pod/b\n  Fine.\n'
    assert_finding no-room error pod/a '--force now'
    refute assert_finding no-room warning
    refute assert_finding no-room error pod/b
    refute refute_finding other
    refute assert_status 1
    refute assert_stdout pod/a pod/c
    refute assert_stderr pod/a
    refute refute_said pod/c pod/a
    refute assert_json true

    capture echo '{"findings": [{"code": "no-room", "severity": "error", "message": "Full."}]}'
    assert_finding no-room error Full
    refute_finding other
    assert_json '.findings | length == 1'
    refute assert_json '.findings[] | select(.code == "other")'
    refute eventually -t 0 false
    refute consistently 1 false
    refute time_out_at never capture echo
    refute capture sh -c "exit $SANITIZER_EXIT"
}

@test "helpers: a spawned program can be interrupted" {
    spawn sh -c 'echo started; exec sleep 600'
    eventually has_said started
    kill -INT "$SPAWNED"
    finish
    assert_status 130
    assert_stdout started
}
