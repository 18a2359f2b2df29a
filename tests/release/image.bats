#!/usr/bin/env bats
# The image, as skopeo reads it. sources.bats shows that it is reproducible, and
# tests/nodes/image runs it.

load helpers

IMAGE=oci-archive:$DIST/kubectl-plugins-image_v$VERSION.tar:v$VERSION

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# Prints the path of the only layer for ARCH. skopeo checks each digest as it copies.
layer_of() {
    skopeo copy --quiet --override-arch "$1" "$IMAGE" "dir:$1"
    jq -er --arg dir "$1" '.layers | select(length == 1) | "\($dir)/\(.[0].digest[7:])"' \
        "$1/manifest.json"
}

@test "one tag names both architectures, each with a numeric user that is not root" {
    skopeo inspect --raw "$IMAGE" |
        jq -e '[.manifests[].platform | "\(.os)/\(.architecture)"] == ["linux/amd64", "linux/arm64"]'
    for arch in "${ARCHITECTURE_LIST[@]}"; do
        skopeo inspect --config --override-arch "$arch" "$IMAGE" |
            jq -e --arg arch "$arch" '.architecture == $arch and .config.User == "65532:65532"'
    done
}

@test "it holds the archives' files and no others, and any user can use them" {
    for arch in "${ARCHITECTURE_LIST[@]}"; do
        layer=$(layer_of "$arch")
        mkdir "$arch/root"
        tar -xpf "$layer" -C "$arch/root"
        [ -z "$(find "$arch/root/usr" ! -perm 755 ! -perm 644)" ]
        for plugin in "${PLUGIN_LIST[@]}"; do
            tar -xzOf "$(archive_of "$plugin" "$arch")" "kubectl-$plugin" |
                cmp - "$arch/root/usr/local/bin/kubectl-$plugin"
            [ -x "$arch/root/usr/local/bin/kubectl-$plugin" ]
        done
        cmp "$CHECKOUT/LICENSE" "$arch/root/usr/share/doc/kubectl-plugins/LICENSE"
        cmp "$BUILD_DIR/static/$arch/NOTICES" "$arch/root/usr/share/doc/kubectl-plugins/NOTICES"
        [ "$(find "$arch/root" ! -type d | wc -l)" -eq $((${#PLUGIN_LIST[@]} + 2)) ]
    done
}

@test "a release with nothing for Linux has no image" {
    touch SHA256SUMS "kubectl-crdwait_v${VERSION}_darwin_arm64.tar.gz"
    run -0 "$CHECKOUT/release/image" .
    [[ $output == *'no archive for Linux'* && ! -s SHA256SUMS ]]
}
