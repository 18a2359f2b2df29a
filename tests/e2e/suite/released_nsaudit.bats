#!/usr/bin/env bats
# The JSON fields, exit codes and ignore file that nsaudit was released with.

load ../helpers/all
load ../nsaudit/helpers
load released

# Writes install.yaml, where a binding looks for two accounts in the wrong namespace.
write_install() {
    cat >install.yaml <<'END'
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: shop}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: prometheus, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: shop-metrics-reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
  - {kind: ServiceAccount, name: operator, namespace: default}
  - {kind: ServiceAccount, name: prometheus, namespace: default}
END
}

@test "nsaudit's JSON fields and exit codes are as released" {
    manifest_yaml shop >sound.yaml
    write_install
    record nsaudit sound-file -f sound.yaml
    record nsaudit broken-file -f install.yaml
    record nsaudit allowed -f install.yaml --allow wrong-namespace
    record nsaudit warning -f sound.yaml --ignore-file "$SAMPLES/ignore-v1.yaml"
    record nsaudit strict-warning -f sound.yaml --ignore-file "$SAMPLES/ignore-v1.yaml" --strict
    record nsaudit fixed-file -f install.yaml -n shop --fix --in-place
    record nsaudit missing-file -f missing.yaml
    mkdir -p repository/broken
    cp sound.yaml repository
    echo 'on: push' >repository/ci.yaml
    echo 'c.Pods("kube-system")' >repository/main.go
    record nsaudit repository --repo repository --source repository
    echo 'resources: [absent.yaml]' >repository/broken/kustomization.yaml
    record nsaudit unrendered-root --repo repository

    make_broken_binding
    record nsaudit broken-cluster -n "$NS"
    record nsaudit no-consent -n "$NS" --fix </dev/null
    record nsaudit fixed-cluster -n "$NS" --fix --yes
    create secrets "{metadata: {name: sh.helm.release.v1.db.v1,
        labels: {owner: helm, name: db, status: deployed, version: '1'}}, type: helm.sh/release.v1,
        stringData: {release: '$(echo '{"name": "db", "manifest": ""}' | gzip | base64 -w 0)'}}"
    record nsaudit release -n "$NS" --release db
    assert_as_released nsaudit
}

# bats test_tags=smoke
@test "nsaudit's SARIF is as released" {
    manifest_yaml default >broken.yaml
    record nsaudit broken-file -f broken.yaml -o sarif --ignore-file "$SAMPLES/ignore-v1.yaml"
    record nsaudit allowed -f broken.yaml -o sarif --allow wrong-namespace --notes
    record nsaudit missing-file -f missing.yaml -o sarif
    released runs runs/nsaudit 'nsaudit -o sarif'
}

# bats test_tags=smoke
@test "a released ignore file accepts the findings that it names, and no others" {
    write_install
    capture kubectl-nsaudit -f install.yaml --ignore-file "$SAMPLES/ignore-v1.yaml" -o json
    assert_status 1
    assert_json '[.findings[] | [.severity, .code, .field]] == [
        ["error", "wrong-namespace", "subjects[0].namespace"],
        ["note", "wrong-namespace", "subjects[1].namespace"]]'
}
