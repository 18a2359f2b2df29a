# What the released*.bats files share. They hold the plugins to docs/compatibility.md.

SAMPLES=$ROOT/tests/e2e/suite/released/stored

released() { "$ROOT/tests/e2e/suite/released.py" "$@"; }

# record COMMAND NAME ARGUMENT...: runs a command such as 'crdorphans scan' with -o json. NAME is
# the row of exit-codes.txt that says how it must end.
record() {
    local command
    read -ra command <<<"kubectl-$1"
    capture "${command[@]}" -o json "${@:3}" && record_result "$1" "$2"
}

# record_result COMMAND NAME: the same, for the last `capture` or `finish`.
# shellcheck disable=SC2154 # They set these variables.
record_result() {
    mkdir -p "runs/$1"
    echo "$output" >"runs/$1/$2.json"
    echo "$status" >"runs/$1/$2.status"
}

# assert_as_released COMMAND: its recorded runs have each listed exit code and JSON field.
assert_as_released() {
    record "$1" unknown-flag --no-such-flag && released runs "runs/$1" "$1" 'every command'
}

# annotation_of PATH KEY
annotation_of() { field "$1" ".metadata.annotations[\"$2\"]"; }

# assert_stored_like SAMPLE PATH KEY: that annotation has the sample's version, keys and types.
assert_stored_like() { annotation_of "$2" "$3" >"written-$1" && released stored "$SAMPLES/$1" "written-$1"; }

# with_sample KEY SAMPLE [JQ]: prints a patch that stores the sample in that annotation. JQ puts in
# the names and UIDs of this case's objects.
with_sample() {
    jq -c --arg key "$1" "${3:-.} | {metadata: {annotations: {(\$key): tojson}}}" "$SAMPLES/$2"
}
