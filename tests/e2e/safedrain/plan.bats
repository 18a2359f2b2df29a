# What is refused before any write, and what is only warned of. Variations that need no server
# are in tests/unit/safedrain/judge/.

load helpers

# bats test_tags=smoke
@test "a bare pod refuses the drain without a write, and --force removes it" {
    run_pod debug
    use_account operator
    refuses
    assert_told pod-not-recreated error "pod/debug" "lost for good" "--force"
    assert_no_writes operator

    drain --force --strict
    assert_drained
    assert_equal "$output" "node/$NODE cordoned
evicting pod $NS/debug
pod/debug evicted
node/$NODE drained"
    is_gone pods/debug
}

@test "a negative --timeout runs out before the first eviction, as in kubectl" {
    run_pod debug
    drain --force --timeout=-1s --dry-run=True
    assert_status 0
    drain --force --timeout=-1s
    assert_status 1
    holds pods/debug '.metadata.deletionTimestamp == null'
}

@test "an owner that is no controller counts once it is named, and its new pod is awaited" {
    make_crd Catalog
    make_resource Catalog main
    run_pod catalog-1 "$(owned_by Catalog main)"
    add_spare
    refuses
    assert_told pod-not-recreated error "is not its controller" "--allow-owner Catalog.$GROUP"

    start_drain --allow-owner "catalog.$GROUP" -o json
    eventually is_gone pods/catalog-1
    is_running
    make_pod catalog-2 "$(owned_by Catalog main)"
    finish
    assert_status 0
    assert_json '.pods[0].replacement == {name: "catalog-2", node: "'"$SPARE"'"}'
}

@test "a CatalogSource's pod moves without a flag, and one that does not return is reported" {
    GROUP=operators.coreos.com
    exists "crds/catalogsources.$GROUP" 2>/dev/null || make_crd CatalogSource
    make_resource CatalogSource main
    run_pod catalog "$(owned_by CatalogSource main '.controller = false')"
    add_spare
    drain --replacement-timeout=1s
    assert_not_drained
    assert_told replacement-unavailable error catalogsource "no new pod"
    is_gone pods/catalog
}

@test "a controller that is gone, or is another object of that name, recreates nothing" {
    make_deployment web 0
    # The garbage collector cannot resolve this kind, so it leaves the pod alone.
    run_pod orphan '.metadata.ownerReferences = [{apiVersion: "'"$GROUP"'/v1", kind: "Ghost",
        name: "boo", uid: "1", controller: true}]'
    run_pod stale '.metadata.ownerReferences = [
        {apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: "2", controller: true},
        {apiVersion: "'"$GROUP"'/v1", kind: "Ghost", name: "boo", uid: "1"}]'
    refuses
    assert_told pod-not-recreated error pod/orphan "Ghost boo, is gone"
    assert_told pod-not-recreated error pod/stale
}

@test "an emptyDir needs its flag" {
    deploy cache 1 '.spec.template.spec.volumes = [{name: "scratch", emptyDir: {}}]'
    add_spare
    refuses
    assert_told emptydir-data error "emptyDir scratch" --delete-emptydir-data

    drain --delete-emptydir-data
    assert_drained
    runs_on cache "$SPARE"
}

@test "no room is refused with the shortfall, and --allow goes on without waiting" {
    deploy big 1 "$(requesting 3)"
    add_spare '.status.capacity.cpu = "1"'
    refuses
    assert_told no-room error "needs 3 cpu; the best node has 1" "$SPARE: has only 1 cpu" \
        "--allow no-room"

    drain --allow no-room
    assert_drained
    assert_told replacement-not-awaited warning
    has_pods_left 0
}

@test "a local volume pins a pod, which goes only with consent" {
    make_claim data '.spec.nodeAffinity.required.nodeSelectorTerms = [{matchExpressions: [
        {key: "kubernetes.io/hostname", operator: "In", values: ["'"$NODE"'"]}]}]'
    deploy db 1 "$(mounting data)"
    add_spare
    refuses
    assert_told pod-pinned error "volume $ID-data" "stays down until the node returns"

    drain --allow pod-pinned
    assert_drained
    has_pods_left 0
}

@test "a quota refuses only if it is still exceeded without the old pod" {
    deploy web 2
    add_spare
    make_quota tight '{"pods": "1"}'
    refuses
    assert_told quota-exceeded error "quota tight" "other pods use 1 of the 1"

    api PATCH resourcequotas/tight '{"spec": {"hard": {"pods": "2"}}}' >/dev/null
    eventually holds resourcequotas/tight '.status.hard.pods == "2"'
    drain --dry-run
    assert_status 0
    refute_told quota-exceeded
}

@test "a dead webhook on pod creation refuses the drain" {
    deploy web
    add_spare
    make_service hook
    make_hook validating policy hook /allow "$(on_core pods)"
    eventually dry_run_says pods "$(pod_template x | jq '.metadata.name = "x"')" "failed calling"
    refuses
    assert_told webhook-down error "policy.$GROUP"
}

@test "the last pod of a webhook that guards its own replacement needs --surge" {
    make_webhook hook
    eventually has_ready deployments/hook
    add_spare
    make_hook validating policy hook /allow "$(on_core pods)"
    refuses
    assert_told webhook-deadlock error "policy.$GROUP" --surge

    drain --surge
    assert_drained
    runs_on hook "$SPARE"
}

@test "a template that Pod Security now rejects refuses the drain" {
    deploy web
    add_spare
    api PATCH "namespaces/$NS" \
        '{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}' >/dev/null
    eventually dry_run_says pods "$(pod_template x | jq '.metadata.name = "x"')" PodSecurity
    refuses
    assert_told replacement-rejected error "violates PodSecurity"
}

@test "without the permission to cordon or to evict, it exits 2 before any write" {
    deploy web
    add_spare
    make_account evicter get:nodes get,list:pods create:pods/eviction
    make_account cordoner get,patch:nodes get,list:pods
    KUBECONFIG=evicter.kubeconfig drain
    assert_status 2
    assert_stderr "patch on nodes"
    KUBECONFIG=cordoner.kubeconfig drain
    assert_status 2
    assert_stderr "create on pods/eviction"
    assert_no_writes evicter
    assert_no_writes cordoner
}

@test "a cordon that a webhook denies stops the drain before any eviction" {
    deploy web
    add_spare
    make_service hook
    start_webhook hook
    make_hook validating freeze hook /deny/403/change-freeze '.rules = [{apiGroups: [""],
        apiVersions: ["v1"], resources: ["nodes"], operations: ["UPDATE"]}]
        | .objectSelector.matchLabels.pool = "'"$POOL"'"'
    eventually refute api PATCH "nodes/$NODE?dryRun=All" '{"spec": {"unschedulable": true}}'
    drain
    assert_status 2
    assert_stderr "cannot cordon" "change freeze" "is not cordoned"
    runs_on web "$NODE"
}

@test "an OnDelete StatefulSet with a newer template is a warning, which --strict refuses" {
    deploy_set db 1 '.spec.updateStrategy.type = "OnDelete"'
    add_spare
    api PATCH statefulsets/db '{"spec": {"template": {"metadata": {"annotations": {"v": "2"}}}}}' >/dev/null
    eventually holds statefulsets/db '.status.updateRevision != .status.currentRevision'
    refuses --strict
    assert_told revision-changes error pod/db-0 OnDelete
}

@test "a dry run shows the plan and the gap, offers --surge, and writes nothing" {
    deploy web
    run_daemon_set agent
    add_spare
    use_account operator
    drain --dry-run
    assert_status 0
    assert_told single-replica warning "nothing serves" --surge
    assert_stdout "node/$NODE cordoned (dry run)" "node/$NODE drained (dry run)"
    grep -E "^$NS/web-\S+ +Deployment +move +$SPARE" <<<"$output"
    assert_stdout "Left: 1 DaemonSet pod."

    drain --dry-run=server
    assert_stdout "evicting pod $NS/$(pod_of web) (server dry run)"
    drain --dry-run=server --disable-eviction
    assert_status 0
    assert_no_writes operator
    is_open
    runs_on web "$NODE"
}

@test "a Job that would fail refuses the drain, unless its pod has the label that makes the drain wait" {
    run_job report '.spec.backoffLimit = 0'
    add_spare
    refuses
    assert_told job-would-fail error "Job report" "backoffLimit of 0" "fails its Job"

    local pod
    pod=$(pod_of report)
    kubectl label pod "$pod" cluster.x-k8s.io/drain=wait-completed
    start_drain --strict
    eventually has_said "waiting for $pod to complete"
    steer "pods/$pod" state Succeeded
    finish
    assert_drained
    eventually has_condition jobs/report Complete
}

@test "a podFailurePolicy that ignores evictions makes a Job safe" {
    need_kubernetes 1.26
    run_job report '.spec.backoffLimit = 0 | .spec.podFailurePolicy.rules = [
        {action: "Ignore", onPodConditions: [{type: "DisruptionTarget", status: "True"}]}]'
    add_spare
    drain --strict
    assert_drained
    holds pods "any(.items[]; .spec.nodeName == \"$SPARE\" and .status.phase == \"Running\")"
}

@test "a selector that takes the whole pool leaves nowhere to go" {
    deploy web
    add_spare
    capture kubectl-safedrain -l "pool=$POOL"
    assert_status 1
    assert_told no-room error "-l drains all 2 nodes at once"
    is_open
    NODE=$SPARE is_open
}

@test "a selector that matches nothing fails, and so does one unknown name" {
    capture kubectl-safedrain -l "pool=$ID-none"
    assert_status 1
    assert_told node-not-found error "no node matches"
    refute_stdout drained

    capture kubectl-safedrain "node/$NODE" "no/${NODE}x"
    assert_status 1
    assert_told node-not-found error "did you mean '$NODE'"
    is_open
}

@test "preemption is reported as harm" {
    create /apis/scheduling.k8s.io/v1/priorityclasses '{"metadata": {"name": "'"$ID"'"}, "value": 9}'
    deploy vip 1 "$(requesting 2) | .spec.template.spec.priorityClassName = \"$ID\""
    add_spare '.status.capacity.cpu = "3"'
    run_pod victim "$(requesting 2) | .spec.nodeName = \"$SPARE\""
    refuses --strict
    assert_told preemption error "$NS/victim"
}

@test "mistakes in the command line are exit 2" {
    local words
    for words in "" "$NODE -l a=b" "pod/$NODE" "$NODE --timeout=30" "$NODE --delete-local-data" \
        "$NODE --pod-selector==" "$NODE --surge --like-kubectl" "$NODE --allow pod-stuck"; do
        # shellcheck disable=SC2086 # Each is a list of words.
        capture kubectl-safedrain $words
        assert_status 2
    done
    is_open
}
