#!/usr/bin/env bats
# The line that a finding names, and the advice that goes with it. No cluster is involved.

load ../helpers/all
load helpers

setup() {
    begin_test
    export KUBECONFIG=$PWD/absent
}

# paste_patches FILE: adds the patches that the last command printed to that kustomization.
paste_patches() {
    printf 'transformers:\n%s\n' "$(grep -E '^    (- \||  )' <<<"$output")" >>"$1"
}

# bats test_tags=helm
@test "a chart's line is the one that is rendered, also in a named template or a values file" {
    make_chart chart
    rm -r chart/crds
    cat >chart/templates/_helpers.tpl <<END
{{- define "vendor.url" -}}
{{- if .Values.off }}$ID-webhook.vendor.svc{{ end -}}
{{- if eq .Values.mode "vendor" }}$ID-webhook.{{ .Values.at | default "vendor" }}.svc{{ end -}}
{{- end }}
END
    echo 'mode: vendor' >chart/values.yaml
    local name
    for name in a b c; do
        printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  url: %s\n' \
            "$name" '{{ include "vendor.url" . }}' >"chart/templates/$name.yaml"
    done
    mkdir tmp
    TMPDIR=$PWD/tmp capture kubectl-nsaudit --chart chart -n shop
    assert_stdout "configmap/a -n shop and 2 more" "chart/templates/_helpers.tpl:3:$((69 + ${#ID})),"
    assert_equal "$(ls tmp)" ""
    capture kubectl-nsaudit --chart chart -n shop -o github
    assert_equal "$(grep -c '^::error' <<<"$output")" 1

    echo 'at: vendor' >mine.yaml
    capture kubectl-nsaudit --chart chart -n shop -- -f mine.yaml
    assert_stdout "at mine.yaml:1:5,"
    capture kubectl-nsaudit --chart chart -n shop -- --set at=vendor
    assert_stdout "at chart/templates/a.yaml,"
}

# bats test_tags=helm
@test "--chart --fix --in-place fixes crds/, and leaves the templates" {
    make_chart chart
    add_binding chart
    cp -r chart expected
    capture kubectl-nsaudit --chart chart -n shop --fix --in-place --dry-run
    assert_stdout "would fix chart/crds/pools.yaml:13"
    diff -r chart expected

    sed -i 's/kube-system/shop/' expected/crds/pools.yaml
    capture kubectl-nsaudit --chart chart -n shop --fix --in-place -o json
    assert_status 1
    assert_json '[.fixes[].file] == ["chart/crds/pools.yaml"],
        [.findings[].object.kind] == ["ClusterRoleBinding"]'
    diff -r chart expected
}

@test "what Kustomize's namespace breaks comes with a patch that mends it" {
    cat >app.yaml <<'END'
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: shop}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: shop}
spec:
  template:
    spec:
      serviceAccountName: app
      containers: [{name: app, args: [--leader-election-namespace=kube-system]}]
      volumes: [{name: ca, secret: {secretName: ca}}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.example.com, annotations: {cert-manager.io/inject-ca-from-secret: shop/ca}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "app:elect", namespace: kube-system}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}]
END
    local role
    for role in app:elect extension-apiserver-authentication-reader; do
        printf -- '---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding,
            metadata: {name: "%s", namespace: kube-system}, roleRef: {kind: Role, name: "%s"},
            subjects: [{kind: ServiceAccount, name: app, namespace: shop}]}\n' "$role" "$role"
    done >>app.yaml
    printf 'resources: [app.yaml]\nnamespace: edge\n' >kustomization.yaml
    capture kubectl-nsaudit -k . -n edge
    assert_finding permission-elsewhere error "kustomization.yaml:2:12" "overrides that"
    assert_finding well-known-namespace error "kustomization.yaml:2:12"
    assert_finding wrong-namespace error "app.yaml:15:87" "moves Deployment app out of shop"

    paste_patches kustomization.yaml
    capture kubectl-nsaudit -k . -n edge --strict
    assert_status 0
}

@test "a patch's line is named, and not that of the base which it overrides" {
    mkdir base
    manifest_yaml shop >base/app.yaml
    echo 'resources: [app.yaml]' >base/kustomization.yaml
    binding_yaml default >patch.yaml
    printf 'resources: [base]\npatches: [{path: patch.yaml}]\n' >kustomization.yaml
    capture kubectl-nsaudit -k . -n shop
    assert_finding wrong-namespace error "at patch.yaml:9:16"
}

@test "every SARIF result names a file" {
    printf '{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}\n---\n%s\n' \
        "$ID-operator" "$(binding_yaml shop)" >app.yaml
    local file
    for file in app.yaml absent.yaml; do
        capture kubectl-nsaudit -f "$file" -o sarif
        assert_json "[.runs[0].results[].locations[0].physicalLocation.artifactLocation.uri]
            == [\"$file\"]"
    done
}

@test "--fix to a closed stdout is exit 2, also with stdin closed" {
    manifest_yaml default >app.yaml
    capture sh -c 'kubectl-nsaudit -f app.yaml -n shop --fix <&- >&-'
    assert_status 2
    assert_stderr "could not write all of the output"
}

@test "--in-place keeps a file's owner and group" {
    [[ $(id -u) == 0 ]] || skip "only root can give a file away"
    manifest_yaml default >app.yaml
    chown 4000:4321 app.yaml
    kubectl-nsaudit -f app.yaml -n shop --fix --in-place
    assert_equal "$(stat -c %u:%g app.yaml)" 4000:4321
    refute grep -q default app.yaml
}

@test "--fix names the line of a block that it changes" {
    printf '%s\r\n' 'apiVersion: v1' 'kind: Service' 'metadata: {name: db}' --- 'apiVersion: v1' \
        'kind: ConfigMap' 'metadata: {name: web}' 'data:' '  a: |' '    port=1' '    host=db.data.svc' >app.yaml
    capture kubectl-nsaudit -f app.yaml -n shop --fix --in-place
    assert_status 0
    assert_stdout "fixed app.yaml:11,"
}
