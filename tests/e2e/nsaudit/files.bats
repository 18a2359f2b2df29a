#!/usr/bin/env bats
# Files and kustomizations: no cluster is involved.

load ../helpers/all
load helpers

setup() {
    begin_test
    export KUBECONFIG=$PWD/absent
}

# bats test_tags=smoke
@test "a wrong reference is an error with its file, line, column and fix" {
    manifest_yaml default >app.yaml
    capture kubectl nsaudit -f app.yaml -n shop
    assert_status 1
    assert_finding wrong-namespace error "app.yaml:14:16, subjects[0].namespace" \
        "but that is in shop" "will not get these permissions" "Change it to shop."

    manifest_yaml shop >app.yaml
    capture kubectl-nsaudit -f app.yaml -n shop
    assert_status 0
    assert_equal "$output" "Checked 2 objects for shop: no errors."
}

@test "without -n it says which namespace it took" {
    manifest_yaml default >app.yaml
    capture kubectl-nsaudit -f - -o json <app.yaml
    assert_stderr "Using namespace shop, inferred"
    assert_json '.namespace == "shop", .namespaceInferred, .findings[0].location.file == "stdin"'
}

@test "a guessed namespace is never a quiet pass" {
    printf '# Source: edge/templates/rbac.yaml\n{apiVersion: v1, kind: ServiceAccount, ' >app.yaml
    printf 'metadata: {name: %s}}\n---\n%s\n' "$ID-operator" "$(binding_yaml default)" >>app.yaml
    capture kubectl-nsaudit -f app.yaml
    assert_status 2
    assert_finding namespace-guessed error "names default" "Give -n"
}

@test "a CRD in the input says that a kind is namespaced, whatever the kind is called" {
    cat >app.yaml <<'END'
{apiVersion: example.com/v1, kind: AWSClusterTemplate, metadata: {name: small}}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: orders}
spec:
  templateRef: {kind: AWSClusterTemplate, name: small, namespace: default}
END
    capture kubectl-nsaudit -f app.yaml -n shop --strict
    assert_status 0

    GROUP=example.com crd_json AWSClusterTemplate >crd.json
    capture kubectl-nsaudit -f app.yaml -f crd.json -n shop
    assert_status 1
    assert_finding wrong-namespace error "AWSClusterTemplate small in default"
}

@test "an empty stdin is exit 2, whatever else is read" {
    make_chart chart
    capture kubectl-nsaudit -f - -f chart/crds -R -n edge --fix --in-place </dev/null
    assert_status 2
    assert_stderr "stdin holds no objects"
}

@test "several files keep their comments, and JSON values become documents" {
    printf '# first\n---\n%s\n---\n# last' "$(manifest_yaml shop)" >a.yaml
    printf '{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "%s"}}\n' a b >b.json
    capture kubectl-nsaudit -f a.yaml -f b.json -n shop --fix
    assert_equal "$output" "$(printf -- '---\n%s\n' "$(cat a.yaml)" && sed 'i---' b.json)"
}

@test "--dry-run says why an error would be left" {
    manifest_yaml default >app.yaml
    capture kubectl-nsaudit -f - -f <(echo '{apiVersion: v1, kind: Service}') -n shop --fix \
        --in-place --dry-run <app.yaml
    assert_status 1
    assert_finding wrong-namespace error "Not fixed: With --in-place, stdin is only read."
}

@test "no objects, a template and a broken file are exit 2, and --fix prints nothing" {
    capture kubectl-nsaudit -f - -n shop --fix </dev/null
    assert_status 2
    assert_stderr "holds no objects"
    assert_equal "$output" ""

    make_chart chart
    capture kubectl-nsaudit -f chart/templates -o json
    assert_status 2
    assert_finding bad-input error "service.yaml:5" "unrendered Helm template"
}

@test "a chart or kustomization that is given to -f gets the flag to use" {
    make_chart chart
    capture kubectl-nsaudit -f chart
    assert_status 2
    assert_stderr "chart is a chart, so give it with --chart"

    mkdir base
    echo 'resources: []' >base/kustomization.yaml
    capture kubectl-nsaudit -f base
    assert_status 2
    assert_stderr "give it with -k"
}

@test "flags that contradict each other are refused" {
    capture kubectl-nsaudit -f app.yaml -n shop --fix -o json
    assert_status 2
    assert_finding usage error "stdout carries the fixed text"
    capture kubectl-nsaudit --chart . --set a=b
    assert_stderr "Helm's flags follow '--'"
}

@test "notes are counted, and shown on request" {
    binding_yaml monitoring >app.yaml
    capture kubectl-nsaudit -f app.yaml -n shop --strict
    assert_status 0
    assert_stdout "1 note (see --notes)"
    refute_finding external-reference
    capture kubectl-nsaudit -f app.yaml -n shop --notes
    assert_finding external-reference note "in monitoring"
}

@test "--fix keeps every other byte, in each encoding, and a second run changes nothing" {
    local form
    for form in cat "sed s/$/\r/" "iconv -t UTF-16" "sed s/kept/caf\xe9/" "sed 1s/^/\xef\xbb\xbf/"; do
        manifest_yaml '"default" # why' | $form >app.yaml
        manifest_yaml '"shop" # why' | $form >expected.yaml
        kubectl-nsaudit -f app.yaml -n shop --fix >piped.yaml
        cmp piped.yaml expected.yaml

        chmod 640 app.yaml
        kubectl-nsaudit -f app.yaml -n shop --fix --in-place
        cmp app.yaml expected.yaml
        assert_equal "$(stat -c %a app.yaml)" 640

        local inode
        inode=$(stat -c %i app.yaml)
        capture kubectl-nsaudit -f app.yaml -n shop --fix --in-place -o json
        assert_json '.fixes == [], .result == "ok"'
        assert_equal "$(stat -c %i app.yaml)" "$inode"
    done
}

# bats test_tags=smoke
@test "--fix joins several files into one stream, and --dry-run writes nothing" {
    mkdir deploy
    binding_yaml default | iconv -t UTF-16 >deploy/binding.yaml
    printf '{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "%s"}}' \
        "$ID-operator" >deploy/account.json
    cp -r deploy before
    capture kubectl-nsaudit -f deploy -n shop --fix --in-place --dry-run
    assert_status 1
    assert_stdout "would fix deploy/binding.yaml:9"
    diff -r deploy before

    kubectl-nsaudit -f deploy/account.json,deploy/binding.yaml -n shop --fix >all.yaml
    capture kubectl-nsaudit -f all.yaml -n shop -o json
    assert_json '.objects == 2, .findings == []'
}

@test "no output shows a secret, and --fix passes Secrets through" {
    cat >app.yaml <<'END'
{apiVersion: v1, kind: Service, metadata: {name: db}}
---
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {url: "postgres://app:hunter2@db.default.svc/app"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {url: "postgres://app:hunter2@db.default.svc/app"}
END
    local format
    for format in text json sarif github; do
        capture kubectl-nsaudit -f app.yaml -n shop -o "$format" --notes -v 9
        assert_status 1
        refute_said hunter2
    done
    capture kubectl-nsaudit -f app.yaml -n shop --fix
    assert_status 0
    refute_stderr hunter2
    assert_equal "$output" "$(sed '$s/default/shop/' app.yaml)"
}

@test "an ignore file accepts a finding, keeps --fix off it, and warns of a stale entry" {
    manifest_yaml default >app.yaml
    cat >ignore <<END
version: 1
ignore:
  - {code: wrong-namespace, kind: ClusterRoleBinding, name: "*-operator", reason: a second install}
  - {code: wrong-namespace, kind: APIService, name: gone, reason: old}
END
    capture kubectl-nsaudit -f app.yaml -n shop --ignore-file ignore --notes
    assert_status 0
    assert_finding wrong-namespace note "a second install"
    assert_finding unused-ignore warning "ignore:4:5" "APIService gone"
    kubectl-nsaudit -f app.yaml -n shop --ignore-file ignore --fix | cmp - app.yaml

    capture kubectl-nsaudit -f app.yaml -n shop --ignore-file ignore --strict
    assert_status 1
}

@test "SARIF and GitHub annotations give the place" {
    manifest_yaml default >"my app:1.yaml"
    capture kubectl-nsaudit -f "./my app:1.yaml" -n shop -o sarif
    assert_status 1
    assert_json '.version == "2.1.0", (.runs[0] | .tool.driver.rules[0].id == "wrong-namespace",
        .invocations[0].executionSuccessful, (.results[0] | .level == "error",
        .locations[0].physicalLocation == {artifactLocation: {uri: "my%20app%3A1.yaml"},
                                           region: {startLine: 14, startColumn: 16}}))'
    capture kubectl-nsaudit -f "./my app:1.yaml" -n shop -o github
    assert_stdout "::error file=my app%3A1.yaml,line=14,col=16,title=nsaudit wrong-namespace::"

    capture kubectl-nsaudit -f absent.yaml -o sarif
    assert_status 2
    assert_json '.runs[0].invocations[0].executionSuccessful == false'
}

@test "-k finds what kustomize breaks, and names the resource's own line" {
    mkdir base overlay
    cat >base/app.yaml <<'END'
apiVersion: v1
kind: Service
metadata: {name: db}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  url: http://db.shop.svc
END
    echo 'resources: [app.yaml]' >base/kustomization.yaml
    printf 'resources: [../base]\nnamespace: edge\n' >overlay/kustomization.yaml
    capture kubectl-nsaudit -k overlay
    assert_status 1
    assert_stderr "Using namespace edge"
    assert_finding wrong-namespace error "at base/app.yaml:9:18" "db.edge.svc"
}

# bats test_tags=slow
@test "the corpus: every labelled fault is an error, and nothing else is" {
    need_corpus
    local truth=$CORPUS/namespaces/truth.json file
    for file in $(jq -r '.files | keys[]' "$truth"); do
        gunzip <"$CORPUS/namespaces/$file" >chart.yaml
        capture kubectl-nsaudit -f chart.yaml -n audit-ns -o json
        # shellcheck disable=SC2016 # They are jq's variables.
        assert_json '$truth[0].files[$file] as $labels
            | [.findings[] | select(.severity == "error") | (.object | {kind, name}) + {field}]
            | map(select({kind, name} | IN($labels.unscored[] | {kind, name}) | not))
            | sort == ($labels.faults | map({kind, name, field}) | sort)' \
            --slurpfile truth "$truth" --arg file "$file"
    done
}

# bats test_tags=slow
@test "the corpus: nine in ten planted faults give a new error or warning" {
    need_corpus
    local file line planted=0 found=0 seen=0 before
    local filter='[.findings[] | select(.severity != "note") | [.code, .object, .field]]'
    for file in "$CORPUS"/namespaces/*.yaml.gz; do
        # Schemas hold no references, and are most of the text.
        gunzip <"$file" | awk '{ match($0, /^ */) } skip && (RLENGTH > skip || !NF) { next }
            { skip = /^ +openAPIV3Schema:$/ ? RLENGTH : 0; print }' >chart.yaml
        before=$(kubectl-nsaudit -f chart.yaml -n audit-ns -o json | jq -c "$filter") || :
        while read -r line; do
            ((++seen % ${PLANT_EVERY:-10} == 0)) || continue
            ((++planted))
            sed "${line}s/audit-ns/vendor/" chart.yaml >planted.yaml
            capture kubectl-nsaudit -f planted.yaml -n audit-ns -o json
            if jq -e "$filter - $before != []" <<<"$output" >/dev/null; then ((++found)); fi
        done < <(grep -n audit-ns chart.yaml | cut -d: -f1)
    done
    echo "found $found of $planted"
    ((planted > 0 && found * 10 >= planted * 9))
}
