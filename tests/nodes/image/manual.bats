# The examples of docs/image.md, run from the release's image. `make test-dist` runs these.

load ../../e2e/helpers/all

setup_file() {
    local namespace
    for namespace in operator-system ops; do
        make_namespace "$namespace" \
            '.metadata.labels["pod-security.kubernetes.io/enforce"] = "restricted"'
        NS=$namespace refute make_pod unrestricted
    done
}

# example PAGE NAME: prints the block that starts with "# NAME". Only the images are filled in.
example() {
    sed -n "/^# $2\$/,/^\`\`\`/p" "$ROOT/docs/$1" | sed "\$d
        s|image: IMAGE|image: example.com/kubectl-plugins:v$(<"$ROOT/VERSION")|
        s|image: YOUR_APPLICATION|image: example.com/busybox:1|" | grep .
}

# apply_example PAGE NAME
apply_example() {
    example "$@" >"$2"
    kubectl apply -f "$2"
    defer kubectl delete --ignore-not-found --cascade=foreground -f "$PWD/$2"
}

need_plugin() { [[ -x $BIN_DIR/kubectl-$1 ]] || skip "$1 is not among the plugins"; }

# The pod of an application: it is restricted, and stops at once when told to.
readonly RESTRICTED='.spec.securityContext = {
        runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: "RuntimeDefault"}}
    | .spec.containers[0] += {
        image: "example.com/busybox:1", command: ["sh", "-c", "trap exit TERM; sleep inf & wait"],
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"]}}}'

manager_json() {
    pod_template manager | jq "$RESTRICTED"' | {
        apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "manager"},
        spec: {selector: {matchLabels: .metadata.labels}, template: .}}'
}

logs_say() { kubectl logs -n "$NS" "${@:2}" | grep -F -e "$1"; }

# forbidden_to ACCOUNT: prints each verb and resource that RBAC has refused it.
forbidden_to() {
    jq -r --arg user "system:serviceaccount:$NS:$1" '
        select(.user.username == $user and .responseStatus.code == 403)
        | "\(.verb) \(.objectRef.resource)"' "$CLUSTER_DIR/audit.log" | sort -u
}

# run_cronjob CRONJOB JOB: waits for the Job's end, and captures its log.
run_cronjob() {
    kubectl create job "$2" --from "cronjob/$1" -n "$NS"
    eventually holds "jobs/$2" '.status.succeeded + .status.failed > 0'
    capture kubectl logs -n "$NS" "job/$2"
}

@test "the init container holds an application until its type works, and ends when told to" {
    need_plugin crdwait
    export NS=operator-system GROUP=example.com
    apply_example reference/crdwait.md rbac.yaml
    example image.md init-container.yaml >pod.yaml
    kubectl apply -f pod.yaml
    eventually logs_say '[crd-missing]' app -c crdwait
    holds pods/app '.status.phase == "Pending"'

    # The kernel drops a signal for which process 1 has no handler.
    api PATCH pods/app '{"metadata": {"finalizers": ["example.com/test"]}}' >/dev/null
    api DELETE pods/app >/dev/null
    eventually holds pods/app '.status.initContainerStatuses[0].state.terminated.message
        | contains("SIGTERM")'
    api PATCH pods/app '{"metadata": {"finalizers": null}}' >/dev/null
    eventually is_gone pods/app

    kubectl apply -f pod.yaml
    defer kubectl delete --now -f "$PWD/pod.yaml"
    make_crd Widget
    defer kubectl delete crd widgets.example.com
    eventually logs_say deployment/manager app -c crdwait
    holds pods/app '.status.phase == "Pending"'
    create deployments "$(manager_json)"
    defer kubectl delete deployment manager -n "$NS"
    eventually holds pods/app '.status.initContainerStatuses[0].state.terminated.exitCode == 0'
}

@test "the hook holds helm install until the operator works, and fails an upgrade that breaks it" {
    need_plugin crdwait
    export NS=operator-system GROUP=example.com
    mkdir -p chart/templates
    echo '{apiVersion: v2, name: op, version: 1.0.0}' >chart/Chart.yaml
    example image.md hook.yaml >chart/templates/hook.yaml
    example reference/crdwait.md rbac.yaml >chart/templates/rbac.yaml
    example image.md init-container.yaml | sed '/^---/,$d' >chart/templates/account.yaml
    crd_json Widget >chart/templates/crd.yaml
    manager_json | jq '.spec.minReadySeconds = 3' >chart/templates/manager.yaml
    defer helm uninstall op -n "$NS"
    helm install op chart -n "$NS"
    is_available deployments/manager

    manager_json | jq '.spec.replicas = 0' >chart/templates/manager.yaml
    sed -i 's/--timeout=4m/--timeout=0/' chart/templates/hook.yaml
    capture helm upgrade op chart -n "$NS"
    assert_status 1
    holds 'pods?labelSelector=job-name=crdwait' \
        '.items[0].status.containerStatuses[0].state.terminated
            | .exitCode == 1 and (.message | contains("deployment/manager"))'
}

@test "the daily check passes a healthy cluster, and fails for a pod that would be lost" {
    need_plugin safedrain
    NS=ops
    apply_example image.md check.yaml
    create configmaps '{"metadata": {"name": "settings"}}'
    create poddisruptionbudgets '{"metadata": {"name": "manager"},
        "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "manager"}}}}'
    make_service manager
    create deployments "$(manager_json)" '.spec.replicas = 2
        | .spec.template.spec.containers[0].envFrom = [{configMapRef: {name: "settings"}}]'
    defer kubectl delete deployment manager -n "$NS"
    eventually is_available deployments/manager
    run_cronjob drain-check healthy
    holds jobs/healthy '.status.succeeded == 1'
    assert_stdout '3 of 3 nodes can be drained'
    assert_equal "$(forbidden_to drain-check)" 'create pods'

    make_pod lonely "$RESTRICTED"
    defer kubectl delete pod lonely -n "$NS"
    eventually has_condition pods/lonely Ready
    run_cronjob drain-check blocked
    holds jobs/blocked '.status.failed == 1'
    assert_stdout 'error[pod-not-recreated] pod/lonely'
}

@test "the nightly backup writes a new private file each time, which a restore accepts" {
    need_plugin crdorphans
    make_crd Widget
    make_resource Widget precious
    NS=ops
    # A directory that only root may write, as a new volume is.
    local volume=$NODES_DIR/node-1/volume
    install -d -m 755 -o "$(stat -c %u "$NODES_DIR")" -g "$(stat -c %g "$NODES_DIR")" "$volume"
    create persistentvolumes '{"metadata": {"name": "backups"}, "spec": {
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "local": {"path": "'"$volume"'"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{
            "matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]}]}]}}}}'
    create persistentvolumeclaims '{"metadata": {"name": "backups"}, "spec": {"volumeName": "backups",
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}'
    apply_example image.md backup.yaml
    for job in monday tuesday; do
        run_cronjob crd-backup "$job"
        holds "jobs/$job" '.status.succeeded == 1 and .status.failed == null'
    done
    local files=("$volume"/*)
    assert_equal "$(stat -c %a "${files[@]}" | xargs)" '600 600'

    NS=$ID
    api DELETE "$(resource_path Widget precious)" >/dev/null
    capture kubectl-crdorphans restore "${files[0]}" --yes
    assert_status 0
    exists "$(resource_path Widget precious)"
}
