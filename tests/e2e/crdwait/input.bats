# Flags and files.

load ../helpers/all
load helpers

# refuses TEXT ARG...: exit 2, with one line that holds TEXT.
refuses() {
    capture kubectl-crdwait "${@:2}"
    assert_status 2 && assert_stderr "$1" && assert_equal "$(wc -l <<<"${stderr:?}") $output" "1 "
}

@test "a bad flag or name is exit 2 and one clear line" {
    refuses "say what to wait for"
    refuses "did you mean --timeout?" x --timout 1s
    refuses "duration with a unit" x --timeout 30
    refuses "cannot be negative" x --timeout=-1s
    refuses "did you mean 'established'?" x --for establised
    refuses "not the name of a CRD" ../secrets
    refuses "put -f before it" crds.yaml
    refuses "not a label selector" -l 'a b'
    refuses "shell variable unset" -l ''
    refuses "--all cannot be combined" x --all
    refuses "[NAMESPACE/]KIND/NAME" x --controller pod/x
    refuses "--existing needs --for admitted" x --existing --for served
    refuses "number of passes" x --stable 0
    refuses "did you mean 'webhook-unchecked'?" x --allow webhook-uncheked
    refuses "no going on past it" x --allow crd-missing
    refuses "no context 'nope'" x --context nope
    refuses "--controller-context needs --for ready" x --controller-context other --for served
    refuses "--release is empty" --release ''
}

@test "a chart or a kustomization after -f is refused, with the flag that reads it" {
    mkdir chart overlay
    echo 'name: op' >chart/Chart.yaml
    echo '{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}' >overlay/kustomization.yaml
    refuses "put -f before it" ./chart
    refuses "chart is a chart; use --release" -f chart
    refuses "use -k overlay" -f overlay --apply
    refuses "give its directory with -k" -f overlay/kustomization.yaml
}

@test "a flag that does not go with --apply is exit 2, and nothing is stored" {
    echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}}' >x.json
    jq '.metadata = {generateName: "x-"}' x.json >nameless.json
    refuses "--dry-run needs --apply" -f x.json --dry-run
    refuses "--force-conflicts needs --apply" -f x.json --force-conflicts
    refuses "--apply needs -f" x --apply
    refuses "--apply=crds, with the '='" -f x.json --apply crds
    refuses "did you mean 'crds'?" -f x.json --apply=crd
    refuses "use 'helm upgrade'" --release op --apply
    refuses "cannot be combined with -l" -f x.json --apply -l a=b
    refuses "one --context" -f x.json --apply --context a --context b
    refuses "1 to 128 characters" -f x.json --apply --field-manager ''
    refuses "there is no CRD to apply" -f x.json --apply=crds
    refuses "nameless.json:1:1: this ConfigMap has no metadata.name" -f x.json -f nameless.json --apply
    refuses "stdin holds no objects" -f x.json -f - --apply </dev/null
    is_gone configmaps/x
}

@test "a bad file or kubeconfig is exit 2, with its line" {
    printf 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [oops\n' >broken.yaml
    printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\n' >plain.yaml
    printf -- '---\napiVersion: a.example.com/v1\nkind: Widget\n' >nameless.yaml
    crd_json Widget '.apiVersion += "beta1"' >old.json
    resource_json Widget w >widget.json
    refuses "broken.yaml:5" -f broken.yaml
    refuses "cannot read absent.yaml" -f absent.yaml
    refuses "no CRD or custom resource in plain.yaml" -f plain.yaml --for served
    refuses "nameless.yaml:2:1: this Widget has no metadata.name" -f nameless.yaml
    resource_json Widget w '.apiVersion = "example.com"' >versionless.json
    refuses "versionless.json:1:1: the apiVersion 'example.com' is not GROUP/VERSION" -f widget.json -f versionless.json
    refuses "old.json:1:1: this CRD is not apiextensions.k8s.io/v1" -f old.json
    refuses "stdin holds no objects" -f - </dev/null
    refuses "kubectl wait --for=delete" -f widget.json --for deleted
    refuses "broken.yaml:5" x --kubeconfig broken.yaml
}

@test "-f takes a directory and stdin, as Windows saves them, and works through kubectl" {
    make_crd Widget
    mkdir -p install/crds
    kubectl get crd "widgets.$GROUP" -o yaml | sed 's/$/\r/' | iconv -t UTF-16 >install/crds/widget.yaml
    refuses "subdirectories need -R" -f install
    capture kubectl crdwait -Rf install
    assert_status 0
    capture kubectl-crdwait -q -f - <install/crds/widget.yaml
    assert_status 0
    assert_equal "$output$stderr" ""
    create_works
}

@test "a webhook's message stays text, in the terminal and in JSON" {
    make_crd Widget
    make_webhook hook
    make_hook validating checks hook /check
    route_webhook hook /check deny 400 $'\e[2J"no"'
    hook_is_live "denied the request"
    resource_json Widget mine >mine.json
    capture kubectl-crdwait -f mine.json
    assert_status 1
    assert_stdout '\x1b[2J"no"'
    refute_said $'\e'
    capture kubectl-crdwait -f mine.json -o json
    assert_json '.findings[0].message | endswith("\u001b[2J\"no\"")'
}
