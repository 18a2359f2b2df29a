# A wait outlasts transient faults, and gives a true account of those that last.

load ../helpers/all
load helpers

@test "it outlasts seeded faults at any request" {
    make_crd Widget
    make_webhook hook
    make_hook mutating defaults hook /default/spec.size/3
    hook_is_live '"size":3'
    use_proxy --latency 0.1 'reset|cut|lost-reply|html|503|429 at=1-4 times=2' \
        'reset|cut|html|503 at=6-12 times=2' '429 match=PATCH retry-after=1' 'lost-reply match=PATCH at=2'
    check --timeout=5m -o json
    assert_status 0
    assert_grade defaults proved
    assert_fired lost-reply
}

@test "it outlasts a watch that expires and one that is cut" {
    use_proxy 'gone on=watch match=customresourcedefinitions times=2'
    waiting_for crd-missing "widgets.$GROUP"
    eventually assert_fired gone 2
    reset_connections
    create crds "$(crd_json Widget)"
    passes
}

# bats test_tags=slow
@test "it outlasts a connection that goes silent" {
    use_proxy --relay
    waiting_for crd-missing "widgets.$GROUP"
    silence_connections
    create crds "$(crd_json Widget)"
    passes
}

# bats test_tags=slow
@test "it outlasts a restart of the API server, and one that is down at the start" {
    use_private_cluster --bare
    waiting_for crd-missing "widgets.$GROUP"
    local early=$SPAWNED
    apiserver stop
    spawn kubectl-crdwait --all --timeout=5m
    eventually has_said "still trying"
    check --timeout=3s
    assert_status 2
    assert_stderr "Connection refused" "$CLUSTER_SERVER"

    apiserver start
    create crds "$(crd_json Widget)"
    finish "$early"
    assert_status 0
    passes
}

# bats test_tags=slow
@test "a server that goes away for good is exit 2, not the last cause seen" {
    use_proxy
    waiting_for crd-missing "widgets.$GROUP" --timeout=20s -o json
    add_fault 'html times=always'
    reset_connections
    finish
    assert_status 2
    assert_json '[.findings[].code] == ["no-connection"]'
}

@test "rejected credentials end the wait at once" {
    check --timeout=1h --kubeconfig "$CLUSTER_DIR/users/admin.kubeconfig" --token wrong-s3cret
    assert_status 2
    assert_stderr Unauthorized
    refute_said s3cret
}

@test "a signal ends it with the cause so far" {
    waiting_for crd-missing "widgets.$GROUP" -o json
    kill -INT "$SPAWNED"
    finish
    assert_status 130
    assert_finding crd-missing error
    assert_finding interrupted error SIGINT
}

@test "a full disk on output is not exit 0" {
    make_crd Widget
    capture sh -c "kubectl-crdwait widgets.$GROUP >/dev/full"
    assert_status 2
    assert_stderr "could not write"
}
