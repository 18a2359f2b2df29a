#!/usr/bin/env bats
# The live audit and its fixes under faults, and hostile text.

load ../helpers/all
load helpers

assert_fixed() {
    assert_status 0
    assert_equal "$(bound_namespace)" "$NS"
}

@test "it outlasts faults at seeded points" {
    make_broken_binding
    use_proxy 'reset at=1-8' 'cut at=9-16' 'html at=17-24' '429 at=25-32 retry-after=1' '503 on=write'
    capture kubectl-nsaudit --fix --yes
    assert_fixed
    assert_fired cut
    assert_fired 429
    assert_fired 503
}

@test "a patch whose reply is lost counts as done" {
    make_broken_binding
    use_proxy 'lost-reply on=write'
    capture kubectl-nsaudit --fix --yes
    assert_fixed
    assert_fired lost-reply
    assert_stdout "patched clusterrolebinding/$ID-operator"
}

@test "an object that changes after it was read is left alone" {
    make_broken_binding
    use_proxy '503 on=write times=always'
    spawn kubectl-nsaudit --fix --yes
    eventually assert_fired 503
    api PATCH "clusterrolebindings/$ID-operator" \
        '{"subjects": [{"kind": "ServiceAccount", "name": "other", "namespace": "default"}]}'
    clear_faults
    finish
    assert_status 1
    assert_finding fix-failed error "changed after it was read"
    assert_equal "$(bound_namespace)" default
}

@test "it outlasts a restart of the API server" {
    use_private_cluster --bare
    make_broken_binding
    use_proxy '503 match=GET.*/clusterrolebindings times=always'
    spawn kubectl-nsaudit --fix --yes
    eventually assert_fired 503
    apiserver stop
    clear_faults
    apiserver start
    finish
    assert_fixed
}

@test "a token that expires before the patch is renewed" {
    make_broken_binding
    use_renewing_login old new
    use_proxy 'expired on=write'
    capture kubectl-nsaudit --fix --yes
    assert_fixed
    assert_fired expired
    assert_equal "$(count_writes old) $(count_writes new)" "0 1"
}

@test "a token that expires midway for good is exit 2" {
    use_proxy 'expired match=GET.*/clusterrolebindings'
    capture kubectl-nsaudit
    assert_status 2
    assert_fired expired
    refute_stdout "no errors"
}

# bats test_tags=slow
@test "a list and a patch that meet a silent connection are sent again" {
    make_broken_binding
    use_proxy 'silence match=GET.*/clusterrolebindings' 'silence on=write'
    capture kubectl-nsaudit --fix --yes --request-timeout 10s
    assert_fixed
    assert_fired silence 2
}

@test "a list that expires between pages is read again, on a slow link" {
    make_broken_binding
    seq 501 | sed 's|.*|url = "'"$CLUSTER_SERVER/api/v1/namespaces/$NS/podtemplates"'"|' >urls
    curl --disable --silent --fail --noproxy '*' --cacert "$CLUSTER_CA" --config urls \
        --header "Authorization: Bearer $CLUSTER_SETUP_TOKEN" --json \
        '{"metadata": {"generateName": "t-"}, "template": '"$(pod_template t)"'}' >/dev/null
    use_proxy --latency 0.1 'gone on=page'
    capture kubectl-nsaudit --fix --yes -o json
    assert_fixed
    assert_fired gone
    assert_json '.objects > 501 and .objects < 510'
}

@test "a signal says how far it got" {
    make_broken_binding
    use_proxy 'silence on=write times=always'
    spawn kubectl-nsaudit --fix --yes -o json
    eventually assert_fired silence
    kill -TERM "$SPAWNED"
    finish
    assert_status 143
    assert_finding interrupted error "after 0 of 1 patches"
    assert_finding fix-failed error "unknown whether the patch arrived"
}

@test "a full disk is never success, and loses no file" {
    manifest_yaml default >app.yaml
    capture sh -c 'kubectl-nsaudit -f app.yaml -n shop --fix >/dev/full'
    assert_status 2
    assert_stderr "could not write all of the output"

    printf '# %08000d\n' 0 >>app.yaml
    cp app.yaml before.yaml
    capture sh -c 'ulimit -f 4 && exec kubectl-nsaudit -f app.yaml -n shop --fix --in-place'
    assert_status 2
    assert_stderr "no file was changed"
    cmp app.yaml before.yaml
}

@test "hostile names stay text in each format" {
    manifest_yaml default | sed "s/name: $ID-operator/"'name: "a\\e[31m\\n::warning::b"/' >app.yaml
    local format
    for format in text github json sarif; do
        capture kubectl-nsaudit -f app.yaml -n shop -o "$format"
        assert_status 1
        refute_said $'\e' $'\n::warning'
    done
    assert_json '.runs[0].results[0].message.text | contains("a\u001b[31m\n")'
}
