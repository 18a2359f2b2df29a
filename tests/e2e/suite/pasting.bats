#!/usr/bin/env bats
# A suggested command reaches the same cluster from a shell whose own kubeconfig leads nowhere.

load ../helpers/all
load helpers

setup() {
    local config="Ann's \"old\" \$configs/a && b -- c"
    begin_test
    mkdir "${config%/*}"
    cp "$KUBECONFIG" "$config"
    kubectl --kubeconfig "$config" config rename-context \
        "$(sed -n 's/^current-context: //p' "$config")" "it's prod"
    sed -i '/^current-context:/d' "$config"
    WHERE=(--kubeconfig "$config" --context "it's prod")
    # With no kubeconfig at all, kubectl would try whatever listens on localhost:8080.
    echo '{apiVersion: v1, kind: Config, current-context: nowhere}' >nowhere
    export KUBECONFIG=$PWD/nowhere
}

# paste_fix TEXT [MORE]: runs the first suggested command that holds TEXT, as it was printed.
paste_fix() {
    local fix
    fix=$(sed -En 's/^ *(fix|to accept that [^:]*): //p' <<<"$output"$'\n'"${stderr?}" | grep -m 1 -F -- "$1") ||
        fail_with_result "no fix holds: $1" || return
    capture sh -c "$fix ${2:-}"
}

@test "crdwait's fix works when pasted" {
    make_crd Widget
    make_deployment operator 1 "$(steered state ImagePullBackOff)"
    eventually holds pods 'any(.. | .reason?; . == "ImagePullBackOff")'
    capture kubectl-crdwait "widgets.$GROUP" --controller deployment/operator --timeout 0 \
        "${WHERE[@]}"
    assert_status 1
    paste_fix 'kubectl '
    assert_status 0
    assert_stdout operator
}

@test "a name in a fix stays one word in bash, zsh and fish" {
    local name="a\\';touch ran;#\\" shell fix
    crd_json Widget >"$name.json"
    capture kubectl-crdwait -f "$name.json" --timeout 0 "${WHERE[@]}"
    fix=$(sed -n 's/^ *fix: kubectl //p' <<<"$output"$'\n'"${stderr?}")
    for shell in bash zsh fish; do
        "$shell" -c "printf '%s\n' $fix" | grep -Fx -- "$name.json"
    done
    [ ! -e ran ]
}

@test "crdwait's fix applies only the CRDs of the file, also over their creator" {
    make_crd Gadget
    crd_json Gadget '.spec.versions[0].subresources.status = {}' >new.json
    echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}' >>new.json
    capture kubectl-crdwait -f new.json -n "$NS" --timeout 0 "${WHERE[@]}"
    paste_fix --apply=crds
    assert_status 0
    holds "crds/gadgets.$GROUP" '.spec.versions[0].subresources.status'
    is_gone configmaps/settings
}

@test "crdwait suggests no command that would read a pipe again" {
    capture kubectl-crdwait -f <(crd_json Widget) --timeout 0 "${WHERE[@]}"
    assert_finding crd-missing error 'pipe the same input'
    refute_said 'crdwait -f /dev'
}

@test "safedrain's fix works when pasted, even for a node named like a flag" {
    make_node "$ID-context"
    make_pod debug
    eventually has_condition pods/debug Ready
    capture kubectl-safedrain "$ID-context" "${WHERE[@]}"
    assert_status 1
    paste_fix --force
    assert_status 0
    is_gone pods/debug
}

@test "crdorphans' fix works when pasted" {
    make_crd Widget
    make_resource Widget held '.metadata.finalizers = ["example.com/cleanup"]'
    api DELETE "crds/widgets.$GROUP"
    eventually holds "$(resource_path Widget held)" .metadata.deletionTimestamp
    capture kubectl-crdorphans scan "widgets.$GROUP" "${WHERE[@]}"
    assert_status 1
    paste_fix 'kubectl crdorphans rescue' --yes
    assert_status 0
    holds "$(resource_path Widget held)" '.metadata.deletionTimestamp == null'
}

@test "nsaudit's fix works when pasted" {
    load ../nsaudit/helpers
    make_broken_binding
    capture kubectl-nsaudit -n "$NS" "${WHERE[@]}"
    assert_status 1
    paste_fix 'kubectl nsaudit' --yes
    assert_status 0
    assert_equal "$(bound_namespace)" "$NS"
}
