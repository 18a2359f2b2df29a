#!/usr/bin/env bats
# What can be told about the macOS binaries without a Mac. try_archives.py runs them on one.

load helpers

setup() {
    [[ $PLATFORM_NAMES == *darwin/* ]] || skip "macOS is not among the platforms"
    cd "$BATS_TEST_TMPDIR" || return
}

macho() { llvm-objdump --macho "$@"; }

is_hardened_executable() {
    local -A processors=([amd64]=X86_64 [arm64]=ARM64)
    macho --private-headers "kubectl-$1" >headers
    grep -E "^MH_MAGIC_64 +${processors[$2]} .* EXECUTE .* NOUNDEFS .*TWOLEVEL .*PIE" headers
    run -1 grep -E 'ALLOW_STACK_EXECUTION|initprot rwx' headers
    llvm-nm --undefined-only "kubectl-$1" >imports
    grep -x ___stack_chk_fail imports
    grep -x '___.*_chk' imports
}

needs_only_macos_12() {
    macho --private-headers "kubectl-$1" >headers
    grep -x ' *platform macos' headers
    grep -x ' *minos 12.0' headers
    run -1 grep LC_RPATH headers
    [ "$(macho --dylibs-used "kubectl-$1" | awk 'NR > 1 { print $1 }')" = /usr/lib/libSystem.B.dylib ]
    # A weak import is a function of a later macOS, and a dynamic one was not found at all.
    llvm-nm -m --undefined-only "kubectl-$1" >imports
    run -1 grep -v '(undefined) external .* (from libSystem)$' imports
}

is_stripped_and_small() {
    llvm-nm --debug-syms --defined-only "kubectl-$1" >symbols
    # zig's linker keeps the exported names, and those of its own thunks.
    run -1 grep -vE ' [A-Z] |__thunk$' symbols
    [ "$(stat -c %s "kubectl-$1")" -lt 8000000 ]
}

is_signed_for_apple_silicon() {
    [[ $2 == arm64 ]] || return 0
    "$CHECKOUT/tests/release/signature.py" "kubectl-$1"
    printf changed | dd of="kubectl-$1" bs=1 seek=100000 conv=notrunc
    run -1 "$CHECKOUT/tests/release/signature.py" "kubectl-$1"
    [[ $output == *'does not match'* ]]
}

installs_by_its_manifest() {
    KREW_ROOT=$PWD/krew KREW_OS=darwin krew_install "$2" "$DIST/$1.yaml" "$(archive_of "$@")"
    cmp "krew/bin/kubectl-$1" "kubectl-$1"
}

# Our own objects, since the libraries know what they are doing.
avoids_calls_that_differ() {
    (cd "$BUILD_DIR/darwin/$2/obj" && find . -name '*.o' -exec llvm-nm -Au {} +) >calls
    # Without its suffix, realpath takes no NULL. strptime refuses years before 1900.
    grep -F " _realpath\$DARWIN_EXTSN" calls
    run -1 grep -E ' _(realpath|strptime)$' calls
    # Only file_sync goes on to flush the drive.
    [ "$(grep ' _fsync$' calls | cut -d: -f1)" = ./common/base/file.o ]
}

@test "binaries are position-independent and hardened executables for their processor" {
    for_each_archive darwin is_hardened_executable
}

@test "binaries need only the libSystem of macOS 12" {
    for_each_archive darwin needs_only_macos_12
}

@test "binaries are stripped and under 8 MB" {
    for_each_archive darwin is_stripped_and_small
}

@test "arm64 binaries have an ad-hoc signature that covers every byte" {
    [[ $PLATFORM_NAMES == *darwin/arm64* ]] || skip "darwin/arm64 is not among the platforms"
    for_each_archive darwin is_signed_for_apple_silicon
}

@test "the manifests give each kind of Mac its own archive" {
    for_each_archive darwin installs_by_its_manifest
}

@test "the plugins avoid the calls that behave otherwise on macOS" {
    for_each_archive darwin avoids_calls_that_differ
}
