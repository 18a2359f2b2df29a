#!/usr/bin/env bats
# Charts and releases, with real Helm.
# bats file_tags=helm

load ../helpers/all
load helpers

# bats test_tags=smoke
@test "a fault under crds/ is found before the install and after it, and --fix restores conversion" {
    make_chart chart
    capture kubectl-nsaudit --chart chart
    assert_status 1
    assert_stderr "nsaudit-anywhere, which is made up"
    assert_finding wrong-namespace error "chart/crds/pools.yaml:13:22" \
        "reading Pool objects at v2 will fail" "Helm does not template crds/"
    refute_stdout .Release.Namespace
    capture kubectl-nsaudit --chart chart -n kube-system
    assert_status 0

    helm install edge chart
    make_pool
    capture read_converted
    assert_stderr "not found" "$ID-webhook"

    capture kubectl-nsaudit --release edge
    assert_status 1
    assert_finding wrong-namespace error "crd/pools.$GROUP" "that is in $NS" \
        "kubectl nsaudit -n $NS --release edge --fix"
    refute_finding not-checked "" "pools.$GROUP"

    capture kubectl-nsaudit --fix --yes
    assert_status 0
    assert_stdout "kube-system -> $NS" "'helm upgrade' will keep the patch"
    refute_finding helm-will-revert
    eventually read_converted

    helm upgrade edge chart
    capture kubectl-nsaudit --release edge
    assert_status 0
}

@test "a finding names the template and its line, or the value" {
    make_chart chart
    add_binding chart
    capture kubectl-nsaudit --chart chart -n shop
    assert_finding wrong-namespace error "chart/templates/rbac.yaml:14:16" "{{ .Release.Namespace }}"

    sed -i 's/namespace: default/namespace: {{ .Values.accountNamespace }}/' chart/templates/rbac.yaml
    echo 'accountNamespace: default' >chart/values.yaml
    capture kubectl-nsaudit --chart chart -n shop
    assert_finding wrong-namespace error "at chart/values.yaml:1:19" "chart/templates/rbac.yaml"

    capture kubectl-nsaudit --chart chart -n shop -- --set accountNamespace=
    assert_finding empty-namespace error

    mkdir -p parent/charts
    mv chart parent/charts/edge
    printf 'apiVersion: v2\nname: parent\nversion: 1.0.0\n%s\n' \
        'dependencies: [{name: edge, version: 1.0.0, alias: site}]' >parent/Chart.yaml
    capture kubectl-nsaudit --chart parent -n shop
    assert_finding wrong-namespace error "parent/charts/edge/values.yaml:1:19"
}

@test "a chart that does not render is exit 2" {
    make_chart chart
    echo '{{ fail "set a licence key" }}' >chart/templates/check.yaml
    capture kubectl-nsaudit --chart chart
    assert_status 2
    assert_stderr "set a licence key" "cannot render with 'helm template'"
}

@test "the recipe for crds/, and a post-renderer, install a faulty chart whole" {
    make_chart chart
    add_binding chart
    mkdir -p chart/charts/sub
    sed s/edge/sub/ chart/Chart.yaml >chart/charts/sub/Chart.yaml
    cp -r chart/crds chart/charts/sub/
    sed -i 's/pools/tanks/; s/Pool/Tank/' chart/charts/sub/crds/pools.yaml
    helm template edge chart -n "$NS" |
        kubectl-nsaudit -f - -f "$(find chart -type d -name crds ! -path '*/templates/*' |
            paste -sd,)" -R -n "$NS" --fix --in-place || [[ $? == 1 ]]
    capture kubectl-nsaudit --chart chart --release edge -n "$NS" -o json
    assert_json '[.findings[].object.kind] == ["ClusterRoleBinding"]'

    local renderer=kubectl-nsaudit
    if [[ $(helm version --short) == v4* ]]; then
        renderer=nsaudit
        export HELM_PLUGINS=$PWD/plugins
        mkdir -p plugins/nsaudit
        cat >plugins/nsaudit/plugin.yaml <<'END'
apiVersion: v1
type: postrenderer/v1
name: nsaudit
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: kubectl-nsaudit
END
    fi
    helm install edge chart --post-renderer "$renderer" --post-renderer-args=--filename=- \
        --post-renderer-args=--fix --post-renderer-args="--namespace=$NS"
    assert_equal "$(bound_namespace)" "$NS"
    make_pool
    eventually read_converted
}

@test "a live patch of a templated field warns about the next upgrade" {
    make_chart chart
    add_binding chart
    rm -r chart/crds
    helm install edge chart
    capture kubectl-nsaudit --release edge --fix --yes
    assert_status 0
    assert_finding helm-will-revert warning "clusterrolebinding/$ID-operator" "$NS/edge"

    capture kubectl-nsaudit --release egde
    assert_status 2
    assert_stderr egde
}

@test "a release's object in another namespace is found" {
    make_chart chart
    rm -r chart/crds
    make_namespace "$NS-other"
    cat >chart/templates/app.yaml <<END
{apiVersion: v1, kind: ConfigMap, metadata: {name: $ID, namespace: $NS-other}}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  nodeSelector: {pool: none}
  containers: [{name: app, image: example.com/app, envFrom: [{configMapRef: {name: $ID}}]}]
END
    helm install edge chart
    capture kubectl-nsaudit --release edge --fix --yes
    assert_status 1
    assert_finding pinned-namespace error "configmap/$ID -n $NS-other" "cannot move"
    capture kubectl-nsaudit -A
    assert_finding pinned-namespace error "configmap/$ID -n $NS-other"
}

@test "a file that spoils Helm's output is named" {
    make_chart chart
    iconv -t UTF-16 chart/crds/pools.yaml >wide && mv wide chart/crds/pools.yaml
    capture kubectl-nsaudit --chart chart
    assert_status 2
    assert_stderr "edge/crds/pools.yaml" "save it as UTF-8"
}
