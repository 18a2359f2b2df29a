#!/usr/bin/env bats
# Installs the archives by krew's steps, as krew.py mimics them, and uses the result.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export KREW_ROOT=$PWD/krew
    plugin=${PLUGIN_LIST[0]}
}

# refuses SED_SCRIPT COMPLAINT: the manifest, so edited, does not install.
refuses() {
    rm -rf "$KREW_ROOT"
    sed "$1" "$DIST/$plugin.yaml" >"$plugin.yaml"
    run -1 krew_install amd64 "$plugin.yaml" "$(archive_of "$plugin" amd64)"
    [[ $output == *"$2"* ]]
}

@test "each plugin does its job from a krew installation" {
    krew_install_all amd64
    check_installation "$KREW_ROOT/bin"
}

@test "each arm64 plugin does its job under qemu" {
    krew_install_all arm64
    mkdir emulated
    for binary in "$KREW_ROOT"/bin/*; do
        printf '#!/bin/sh\nexec qemu-aarch64-static %q "$@"\n' "$binary" >"emulated/${binary##*/}"
    done
    chmod +x emulated/*
    check_installation "$PWD/emulated"
}

@test "the mimic refuses what krew would" {
    refuses 's/version: v/version: /' 'the version is not'
    refuses 's/  caveats:/  caveat:/' 'unknown field caveat'
    refuses 's/os: linux/os: Linux/' 'no known platform'
    refuses 's/arch: arm64/arch: amd64/' 'two selectors'
    refuses 's/bin: kubectl-/bin: /' 'bin is not among'
    refuses "s/sha256: .*/sha256: $(printf 'a%063d' 0)/" 'checksum does not match'
}
