#!/usr/bin/env bats
# --repo and --source, with the real git, Helm and Kustomize: no cluster is involved.

load ../helpers/all
load helpers

setup() {
    begin_test
    export KUBECONFIG=$PWD/absent TMPDIR=$PWD/tmp
    mkdir repo tmp
    cd repo || return
}

# put PATH LINE...: writes a file, with its directory.
put() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

service() { echo "{apiVersion: v1, kind: Service, metadata: {name: $1}}"; }

# caller HOST: prints a ConfigMap that names the host on its line 5.
caller() { printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  url: %s\n' "$1"; }

# flux NAME PATH NAMESPACE [SPEC]
flux() {
    cat <<END
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: $1, namespace: flux-system}
spec: {path: $2, targetNamespace: "$3", sourceRef: {kind: GitRepository, name: flux-system}, ${4:-}}
END
}

# argo NAME NAMESPACE SOURCE [CLUSTER]
argo() {
    cat <<END
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: $1, namespace: argocd}
spec: {destination: {name: ${4:-in-cluster}, namespace: $2}, source: {repoURL: here, $3}}
END
}

errors() { jq -r '[.findings[] | select(.severity == "error") | .location.file] | join(" ")' <<<"$output"; }

@test "Flux's roots are audited once each, in their namespaces, and its clusters stay apart" {
    put db/service.yaml "$(service db)"
    put web/base/kustomization.yaml "resources: [web.yaml]"
    put web/base/web.yaml "$(caller db.data.svc)"
    put web/live/kustomization.yaml "resources: [../base]"
    put clusters/a/sync.yaml "$(flux flux-system ./clusters/a '')"
    put clusters/a/apps/all.yaml "$(flux db ./db data)" "$(flux web ./web/live shop)"
    put clusters/b/all.yaml "$(flux db ./db data)" "$(flux web ./web/live shop)"
    put .github/workflows/ci.yaml "on: push"
    capture kubectl nsaudit --repo . --strict
    assert_status 0
    assert_stdout "Checked 7 objects of 4 roots in 3 namespaces: no errors" "Skipped 1 file with no"

    put clusters/b/all.yaml "$(flux db ./db storage)" "$(flux web ./web/live shop)"
    capture kubectl nsaudit --repo .
    assert_status 1
    assert_finding wrong-namespace error "web/base/web.yaml:5" "but that is in storage"
    assert_equal "$(ls -A "$TMPDIR")" ""
}

@test "Flux's patches, components and variables are applied" {
    put db/service.yaml "$(service db)"
    put web/kustomization.yaml "resources: [../shared/web.yaml]"
    put shared/web.yaml "$(caller db.wrong.svc)"
    put extra/kustomization.yaml "apiVersion: kustomize.config.k8s.io/v1alpha1" "kind: Component" \
        "resources: [extra.yaml]"
    put extra/extra.yaml "$(caller "db.\${HOME}.svc" | sed 's/name: web/name: extra/')"
    local patch="patches: [{target: {name: web}, patch: '- {op: remove, path: /data}'}]"
    put cluster/all.yaml "$(flux db ./db data)" \
        "$(flux web ./web shop "$patch, components: [../extra], postBuild: {substitute: {HOME: data}}")"
    capture kubectl-nsaudit --repo . --strict
    assert_status 0

    sed -i 's/HOME: data/HOME: old/' cluster/all.yaml
    capture kubectl-nsaudit --repo . -o json
    assert_status 1
    assert_json '[.findings[] | select(.severity == "error") | .object.name] == ["extra"]'
}

@test "a chart gets its namespace and values from a HelmRelease, or from a chart of Applications" {
    put charts/web/Chart.yaml "{apiVersion: v2, name: web, version: 1.0.0}"
    put charts/web/values.yaml "home: kube-system"
    put charts/web/templates/all.yaml "$(service db)" --- "$(caller 'db.{{ .Values.home }}.svc')"
    put cluster/web.yaml "apiVersion: helm.toolkit.fluxcd.io/v2" "kind: HelmRelease" \
        "metadata: {name: web, namespace: shop}" "spec:" "  values: {home: shop}" \
        "  chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: here}}}"
    capture kubectl-nsaudit --repo . --strict
    assert_status 0
    sed -i '/values:/d' cluster/web.yaml
    capture kubectl-nsaudit --repo .
    assert_finding wrong-namespace error "but that is in shop" "Flux's HelmRelease web installs it"

    rm -r cluster
    put charts/web/edge.yaml "home: edge"
    put apps/Chart.yaml "{apiVersion: v2, name: apps, version: 1.0.0}"
    put apps/templates/all.yaml "$(argo web edge 'path: charts/web, helm: {valueFiles: [edge.yaml]}')" \
        "$(argo cache edge 'chart: cache')"
    capture kubectl-nsaudit --repo . --strict -o json
    assert_status 0
    assert_json '.roots == {checked: 2, failed: 0, notOpened: 1}, .result == "incomplete"'
}

@test "Argo CD's destinations stay apart, and without one a fault between roots is a warning" {
    put db/service.yaml "$(service db | sed 's/name: db/&, namespace: data/')"
    put web/web.yaml "$(caller db.old.svc | sed 's/name: web/&, namespace: shop/')"
    capture kubectl-nsaudit --repo .
    assert_status 0
    assert_finding wrong-namespace warning "both ends go to one cluster"

    put argo/db/app.yaml "$(argo db data 'path: db' far)"
    put argo/web/app.yaml "$(argo web shop 'path: web')"
    capture kubectl-nsaudit --repo . --strict
    assert_status 0

    put argo/db/app.yaml "$(argo db data 'path: db')"
    capture kubectl-nsaudit --repo . -o github
    assert_status 1
    assert_stdout "::error file=web/web.yaml,line=5"
}

@test "a root that cannot be rendered is a finding, and the rest go on" {
    put broken/kustomization.yaml "resources: [absent.yaml]"
    put loop/a/kustomization.yaml "resources: [../b]"
    put loop/b/kustomization.yaml "resources: [../a]"
    put escapes/kustomization.yaml "resources: [../../outside.yaml]"
    put ../outside.yaml "$(service db)"
    put plain/cut.yaml "apiVersion: v1" "kind: Service" "metadata: {name: ["
    put plain/app.yaml "$(manifest_yaml shop)"
    capture kubectl-nsaudit --repo . -o json
    assert_status 2
    assert_equal "$(errors)" \
        "broken/kustomization.yaml escapes/kustomization.yaml loop/a/kustomization.yaml plain/cut.yaml"
    assert_json '.objects == 2, (.findings[0].details[0] | contains("absent.yaml"))'

    put plain/app.yaml "$(manifest_yaml default)"
    capture kubectl-nsaudit --repo . --exclude ./broken --exclude 'escapes/**' --exclude 'cut.*' \
        --exclude loop/ -o json
    assert_status 1
    assert_equal "$(errors)" plain/app.yaml
}

@test "it skips what git ignores, fetches nothing, and runs no program of the repository" {
    git init -q
    put spy '#!/bin/sh' "touch '$PWD/../ran'"
    chmod +x spy
    git config core.fsmonitor "$PWD/spy"
    put .gitignore out/
    put out/app.yaml "$(manifest_yaml default)"
    put remote/kustomization.yaml "resources: [../base]"
    put base/kustomization.yaml "resources: ['file://$PWD/absent.git//x', db.yaml]" "helmCharts: [{name: a}]"
    put base/db.yaml "$(service db)"
    put umbrella/Chart.yaml "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: db}]}"
    put plugin/kustomization.yaml "generators: [run.yaml]"
    put plugin/run.yaml "apiVersion: example.com/v1" "kind: Run" "metadata:" "  name: run" \
        "  annotations: {config.kubernetes.io/function: 'exec: {path: ../spy}'}"
    capture kubectl-nsaudit --repo . -o json
    assert_json '.roots == {checked: 1, failed: 1, notOpened: 2}, .objects == 1'
    assert_equal "$(errors)" plugin/kustomization.yaml
    refute test -e ../ran
}

@test "a repository in which nothing could be opened does not pass" {
    put app/kustomization.yaml "resources: ['file://$PWD/absent.git//x']"
    capture kubectl-nsaudit --repo .
    assert_status 2
    assert_finding not-opened note "app/kustomization.yaml"
    assert_stderr "nothing was checked"
}

@test "a renderer is not given a link that leaves the repository or loops, or a file we cannot read" {
    put ../outside/kustomization.yaml "resources: [db.yaml]"
    put ../outside/db.yaml "$(service db)"
    put common/db.yaml "$(service db)"
    for chart in inside leaves loops; do
        put "$chart/Chart.yaml" "{apiVersion: v2, name: $chart, version: 1.0.0}"
    done
    ln -s ../common inside/templates
    ln -s ../../outside leaves/templates
    ln -s . loops/again
    put linked/db.yaml "$(service db)"
    ln -s ../../outside/kustomization.yaml linked/
    put odd/kustomization.yaml "resources: ['file://$PWD/absent.git//x'"
    capture kubectl-nsaudit --repo . -o json
    assert_status 2
    assert_equal "$(errors)" "leaves/Chart.yaml loops/Chart.yaml linked/kustomization.yaml odd/kustomization.yaml"
    assert_stdout "The link leaves/templates" "The link loops/again" "odd/kustomization.yaml:"
}

@test "the paths in a builtin transformer count as its kustomization's" {
    put ../outside.yaml "$(service db)"
    local -A paths=([inside]=db.yaml [leaves]=../../outside.yaml [remote]=file:///absent.yaml)
    for root in "${!paths[@]}"; do
        put "$root/kustomization.yaml" "resources: [db.yaml]" "transformers: [patch.yaml]"
        put "$root/db.yaml" "$(service db)"
        put "$root/patch.yaml" "# A licence: file:///LICENSE" --- "apiVersion: builtin" \
            "kind: PatchTransformer" "metadata: {name: patch}" "path: ${paths[$root]}"
    done
    capture kubectl-nsaudit --repo . -o json
    assert_json '.roots == {checked: 1, failed: 1, notOpened: 1}'
    assert_equal "$(errors)" leaves/kustomization.yaml
}

@test "--allow accepts one object, and --fix leaves that object alone" {
    put app.yaml "$(service db)" --- "$(caller db.old.svc)" --- "$(caller db.old.svc | sed s/web/api/)"
    capture kubectl-nsaudit --repo . -n shop --allow wrong-namespace:shop/web -o json
    assert_status 1
    assert_json '[.findings[] | select(.severity == "error") | .object.name] == ["api"]'

    capture kubectl-nsaudit -f app.yaml -n shop --allow wrong-namespace:shop/web --fix --in-place
    assert_status 0
    assert_equal "$(grep -o 'db\..*' app.yaml | xargs)" "db.old.svc db.shop.svc"
}

@test "--in-place fixes a file under each of its names" {
    put a.yaml "$(manifest_yaml default)"
    ln a.yaml hard.yaml
    ln -s a.yaml soft.yaml
    capture kubectl-nsaudit -f . -f a.yaml -n shop --fix --in-place
    assert_status 0
    assert_equal "$(cat a.yaml)" "$(manifest_yaml shop)"
    cmp a.yaml hard.yaml
    test -L soft.yaml
}

@test "each --chart and -k is audited, and Kustomize takes its flags" {
    put app.yaml "$(manifest_yaml default)"
    put bad/kustomization.yaml "resources: [../app.yaml]"
    put good/kustomization.yaml "resources: [service.yaml]"
    put good/service.yaml "$(service db)"
    capture kubectl-nsaudit -k bad -k good -n shop -- --load-restrictor LoadRestrictionsNone
    assert_status 1
    assert_stdout "Checked 3 objects of 2 roots for shop: 1 error."

    make_chart edge
    put parent/Chart.yaml "apiVersion: v2" "name: parent" "version: 1.0.0" \
        "dependencies: [{name: edge, version: 1.0.0, repository: 'file://../edge'}]"
    capture kubectl-nsaudit --chart edge --chart parent -n shop -- --dependency-update
    assert_status 1
    assert_stdout "Checked 4 objects of 2 roots for shop: 2 errors."

    capture kubectl-nsaudit -f - -n shop --fix < <(printf 'Pulled: a\n\tcause\nSaving 1 charts\n' && service db)
    assert_status 0
    refute_stdout Pulled

    capture kubectl-nsaudit ./edge
    assert_stderr "./edge is a chart; use --chart ./edge"
}

@test "a directory may hold other YAML, but no broken manifest" {
    put ci/push.yaml "on: push"
    put app.yaml "$(manifest_yaml shop)"
    capture kubectl-nsaudit -f . -R -n shop -o json
    assert_status 0
    assert_json '.skippedFiles == ["./ci/push.yaml"]'

    put cut.yaml "kind: Service" "metadata: {name: db}"
    capture kubectl-nsaudit -f . -R -n shop
    assert_status 2
    assert_stderr "cut.yaml:1:1" "no 'apiVersion'"
}

@test "--source names the constant and its uses, and --fix leaves code alone" {
    local use="c.ServiceAccounts(names.Home).Get(ctx, \"$ID-operator\")"
    put app.yaml "$(manifest_yaml default)"
    put pkg/names/names.go 'package names' 'const Home = "kube-system"'
    put pkg/run/run.go 'import "example.com/pkg/names"' "$use"
    put pkg/vendor/other/other.go 'c.Pods("kube-system")'
    iconv -t UTF-16 pkg/names/names.go >../wide && mv ../wide pkg/names/names.go
    cp -r pkg ../before
    capture kubectl nsaudit -f app.yaml -n shop --source pkg --fix --in-place
    assert_status 0
    assert_finding namespace-in-code warning "pkg/names/names.go:2:14, Home" \
        "the install's own $ID-operator" "pkg/run/run.go:2"
    assert_stdout "and 2 source files: no errors, 1 warning."
    diff -r pkg ../before

    capture kubectl-nsaudit -f app.yaml --source ../tmp
    assert_status 2
    assert_stderr "holds no Go"
}
