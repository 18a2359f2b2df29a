bats_require_minimum_version 1.5.0

read -ra PLUGIN_LIST <<<"$PLUGIN_NAMES"
read -ra PLATFORM_LIST <<<"$PLATFORM_NAMES"
# Those of Linux, which the tests need both of.
ARCHITECTURE_LIST=(amd64 arm64)
DIST=$BUILD_DIR/dist
VERSION=$(<"$CHECKOUT/VERSION")
export PLUGIN_LIST PLATFORM_LIST ARCHITECTURE_LIST DIST VERSION

# archive_of PLUGIN ARCH [OS]
archive_of() { echo "$DIST/kubectl-$1_v${VERSION}_${3:-linux}_$2.tar.gz"; }

# for_each_archive OS_PATTERN CHECK: calls CHECK PLUGIN ARCH OS in a directory with its files.
for_each_archive() {
    local plugin platform os arch
    for plugin in "${PLUGIN_LIST[@]}"; do
        for platform in "${PLATFORM_LIST[@]}"; do
            os=${platform%/*} arch=${platform#*/}
            [[ $os =~ $1 ]] || continue
            mkdir "$BATS_TEST_TMPDIR/$plugin-$os-$arch"
            cd "$BATS_TEST_TMPDIR/$plugin-$os-$arch" || return
            tar -xzf "$(archive_of "$plugin" "$arch" "$os")"
            "$2" "$plugin" "$arch" "$os"
        done
    done
}

# krew_install ARCH MANIFEST ARCHIVE: installs into $KREW_ROOT.
krew_install() {
    KREW_ARCH=$1 "$CHECKOUT/tests/release/krew.py" install --manifest "$2" --archive "$3"
}

krew_install_all() {
    local plugin
    for plugin in "${PLUGIN_LIST[@]}"; do
        krew_install "$1" "$DIST/$plugin.yaml" "$(archive_of "$plugin" "$1")"
    done
}

# Fails unless every plugin in BIN_DIR answers through kubectl, and does its main job.
check_installation() {
    local bin=$1 plugin
    for plugin in "${PLUGIN_LIST[@]}"; do
        PATH=$bin:$PATH kubectl "$plugin" --help >help
        grep -F "kubectl $plugin" help
        PATH=$bin:$PATH kubectl "$plugin" --version >version
        grep -F "$VERSION" version
        grep libcurl version
        grep OpenSSL version
        # The demo passes over a plugin that has no incident.
        [ -f "$CHECKOUT/demo/$plugin.sh" ]
    done
    "$CHECKOUT/demo/run" "$bin" "${PLUGIN_LIST[@]}"
}

# Fails unless kubectl finds a completer for every plugin in BIN_DIR.
check_completion() {
    local plugin
    for plugin in "${PLUGIN_LIST[@]}"; do
        PATH=$1:$PATH kubectl __complete "$plugin" --output js | grep -x json
    done
}

# Runs make without the settings of the make that started the tests.
fresh_make() {
    env -u MAKEFLAGS -u MAKELEVEL -u BUILD make PLUGINS="$PLUGIN_NAMES" PLATFORMS="$PLATFORM_NAMES" "$@"
}
