#!/usr/bin/env bats
# What is in the output of `make dist`.

load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# Packs the binaries again, into ./dist.
package() {
    "$CHECKOUT/release/package" --output dist --from "$BUILD_DIR/static/amd64" "${PLUGIN_LIST[@]}"
}

has_licences() {
    local -A runtimes=([linux]=glibc [darwin]=zig)
    local -A licences=([linux]='GNU LESSER GENERAL PUBLIC LICENSE' [darwin]='The MIT License')
    [ "$(LC_ALL=C; echo *)" = "LICENSE NOTICES kubectl-$1" ]
    cmp LICENSE "$CHECKOUT/LICENSE"
    for library in curl jsmn libyaml nghttp2 openssl zlib "${runtimes[$3]}"; do
        grep "^======== $library [0-9]" NOTICES
    done
    grep 'Version 2.0, January 2004' NOTICES
    grep "${licences[$3]}" NOTICES
}

is_static_and_small() {
    local -A machines=([amd64]=X86-64 [arm64]=AArch64)
    readelf --wide --file-header --program-headers --section-headers --dynamic "kubectl-$1" >elf
    grep "Machine:.*${machines[$2]}" elf
    run -1 grep -E 'INTERP|NEEDED|\.symtab|\.debug_' elf
    [ "$(stat -c %s "kubectl-$1")" -lt 8000000 ]
}

is_hardened() {
    readelf --wide --program-headers --dynamic "kubectl-$1" >elf
    grep 'FLAGS_1.* NOW.* PIE' elf
    grep GNU_RELRO elf
    grep 'GNU_STACK.* RW ' elf
    run -1 grep RWE elf
    # A stripped binary no longer shows how our own code was compiled; its library does.
    readelf --wide --symbols "$BUILD_DIR/static/$2/libcommon.a" >symbols
    grep -q 'UND __stack_chk_fail' symbols
    grep -q 'UND __.*printf_chk' symbols
}

names_no_build_path() {
    run -1 grep -cF -e "$CHECKOUT/" -e kubectl-plugin-releases "kubectl-$1"
}

@test "an archive holds the binary, the licence and the libraries' notices" {
    for_each_archive 'linux|darwin' has_licences
}

@test "Linux binaries are static, stripped and under 8 MB" {
    for_each_archive linux is_static_and_small
}

@test "Linux binaries are hardened" {
    for_each_archive linux is_hardened
}

@test "binaries name no directory of the build" {
    for_each_archive 'linux|darwin' names_no_build_path
}

@test "SHA256SUMS covers every archive, and the image" {
    cd "$DIST"
    sha256sum --check --strict SHA256SUMS
    [ "$(wc -l <SHA256SUMS)" -eq $((${#PLUGIN_LIST[@]} * ${#PLATFORM_LIST[@]} + 1)) ]
}

@test "the archives for this machine pass the checks that a Mac runs before a release" {
    "$CHECKOUT/tests/release/try_archives.py" "$DIST" "${PLUGIN_LIST[@]}"
}

@test "the index holds the same manifests" {
    for plugin in "${PLUGIN_LIST[@]}"; do
        cmp "$DIST/$plugin.yaml" "$DIST/index/plugins/$plugin.yaml"
    done
}

@test "manifests point below RELEASE_URL, with or without its last slash" {
    archive=$(basename "$(archive_of "${PLUGIN_LIST[0]}" amd64)")
    for url in 'https://example.com/a&b/v1' 'https://example.com/a&b/v1/'; do
        RELEASE_URL=$url package
        grep -Fx "    uri: \"https://example.com/a&b/v1/$archive\"" "dist/${PLUGIN_LIST[0]}.yaml"
    done
}

@test "without RELEASE_URL, manifests hold no URL" {
    RELEASE_URL='' package
    run -1 grep -F '://' dist/*.yaml
}

@test "a bad RELEASE_URL is refused unprinted, and the last release stays" {
    mkdir dist
    touch dist/kept
    for url in example.com/v1 'https://me:secret@example.com' 'https://example.com/?token=secret' \
        'https://example.com/a b' 'https://example.com/"' $'https://example.com/\n'; do
        RELEASE_URL=$url run -1 package
        [[ $output == *'RELEASE_URL must be'* && $output != *secret* ]]
    done
    [ -e dist/kept ]
}
