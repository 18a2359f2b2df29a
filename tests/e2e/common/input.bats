#!/usr/bin/env bats
# Files give the same objects as they give kubectl.

load ../helpers/all
load client

setup() {
    need_probe
    begin_test
}

# kubectl prints what it read only after a change, so this one removes a label that is not there.
kubectl_reads() { kubectl label --local -o json "$@" absent-; }

# Setting the labels drops an empty mapping of them, or leaves one.
normalise() { jq -cS 'if (.metadata.labels | length) == 0 then del(.metadata.labels) else . end'; }

# assert_same_objects [-R] PATH: and there is at least one.
assert_same_objects() {
    kubectl_reads "${@:1:$#-1}" -f "${*: -1}" | normalise >theirs
    probe manifests "$@" | normalise >ours
    [[ -s ours ]] || fail "no objects in $*" || return
    diff theirs ours | cut -c 1-600 >difference || true
    [[ ! -s difference ]] || fail "$* reads differently:" "$(head -n 20 difference)"
}

yaml='apiVersion: v1\nkind: A\nmetadata: {name: a}\n'
json='{"apiVersion": "v1", "kind": "A", "metadata": {"name": "é\\ud83d\\ude00"}}'

# bats test_tags=smoke
@test "input: files as people save them read as in kubectl" {
    local text row=1
    mkdir -p files/below
    while IFS= read -r text; do
        # shellcheck disable=SC2059 # A row is a format, for its escapes.
        printf -- "$text" >"files/$row.yaml"
        row=$((row + 1))
    done <<END
\xef\xbb\xbf$yaml
${yaml//\\n/\\r\\n}text: |\r\n  a\r\n  b\r\n---\r\n$yaml
# caf\xe9\n${yaml}text: caf\xe9
---\n\n---\n# only this\n---\nnull\n--- # note\n$yaml---#note\n\xef\xbb\xbf$yaml...\n---
$json$json\n $json
\xef\xbb\xbf\n$json\r\n
apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: A, metadata: {name: a}}]
apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}}]
apiVersion: v1\nkind: ConfigMapList\nitems: null
${yaml}a: &p {k: 1}\nb: &q {k: 2, j: 2}\nc: {k: 0, <<: [*p, *q], j: 3}\nd: *p
${yaml}a: [y, Yes, ON, n, No, OFF, oN, tRue, ~, Null, nULL, '', "no", !!str yes]
${yaml}a: [010, 0o10, 08, 0x1f, 0X1F, 0b11, -0b11, 1_000, 1e3, 1.0, +1, .5, 1., 0.10, 1e-7, 1e21]
${yaml}a: [0x, 1e, -, +, ., 1.2.3, 12e3456, 1__0, 0_8, 123456789012345678901234567890]
${yaml}a:\n- 1:30\n- 2001-01-01\n- 2001-01-01T00:00:00Z\n- =\n- !!binary aGk=\n- !custom 1\n- !!float 1
${yaml}a: {on: 1, 1: 2, 1.5: 3, 0x10: 4, twice: {a: 1}, twice: {b: 2}}
${yaml}a: >-\n  folded\n  text\n\n  more\nb: "\\\\t\\\\x41\\\\u00e9\\\\0"\nc: 'it''s'\nd: "{{ .quoted }}"
END
    iconv -f UTF-8 -t UTF-16 files/5.yaml >files/little-endian.json
    { printf '\xfe\xff' && iconv -f UTF-8 -t UTF-16BE files/2.yaml; } >files/below/big-endian.yml
    # Half of a surrogate pair in a value, and a last byte that is half of a character.
    { printf '%b' "${yaml}text: é" | iconv -f UTF-8 -t UTF-16 && printf '\xd8\xd8a\0b'; } >files/damaged.yaml
    cp files/1.yaml files/.hidden.yaml
    echo 'not read' | tee files/notes.txt >files/capitals.YAML
    assert_same_objects files
    assert_same_objects -R files
    assert_same_objects 'files/1?.yaml'
    assert_equal "$(probe manifests - <files/little-endian.json | normalise)" \
        "$(kubectl_reads -f - <files/little-endian.json | normalise)"
}

@test "input: YAML that starts like JSON reads as in a current kubectl" {
    need_kubernetes 1.34
    printf '%s\n---\n%b' '{"apiVersion": "v1", "kind": "A", "metadata": {"name": "b"}}' "$yaml" >1.yaml
    echo '{apiVersion: v1, kind: A, metadata: {name: a,},}' >2.yaml
    assert_same_objects '?.yaml'
}

@test "input: what kubectl refuses is refused, with file and line" {
    local text
    while IFS= read -r text; do
        # shellcheck disable=SC2059 # A row is a format, for its escapes.
        printf -- "$text" >bad.yaml
        refute kubectl_reads -f bad.yaml
        capture probe manifests bad.yaml
        assert_status 2
        [[ $output${stderr:-} =~ bad\.yaml:[0-9]+ ]] || fail_with_result "no file and line for: $text"
    done <<END
$json$json{a: 1}
${yaml}a: .inf
$yaml--- {a: 1}
END
}

@test "input: a URL is fetched without the cluster's credentials" {
    start_gateways
    mkdir served
    printf %b "$yaml" >served/a.yaml
    assert_same_objects "http://$HTTP/served/a.yaml"
    capture probe manifests "http://$HTTP/absent?key=secret"
    assert_status 2
    assert_said 404
    refute_said secret
    assert_equal "$(sort -u routes)" plain
}

# bats test_tags=slow
@test "input: every document of the corpus reads as in kubectl" {
    need_corpus
    local file
    mkdir corpus
    for file in "$CORPUS"/*/*.yaml.gz; do gzip -dc "$file" >"corpus/${file//\//-}.yaml"; done
    assert_same_objects corpus
    echo "# $(wc -l <ours) objects" >&3
}
