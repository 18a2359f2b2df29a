# shellcheck shell=bash disable=SC2034,SC2154 # release/sysroot sets and reads the variables.
# The libraries for Linux. Debian's static ones serve, but its libcurl wants a dozen more.

readonly SOURCE_PACKAGES=(curl)
readonly BINARY_PACKAGES=(
    {libc6-dev,linux-libc-dev,libssl-dev,libnghttp2-dev,zlib1g-dev,libyaml-dev}:"$arch" libjsmn-dev
)

provide_compiler() {
    type -P "$triplet-gcc" >/dev/null || die "there is no $triplet-gcc; run: scripts/install-packages dist"
}

build_libraries() {
    find "$root" -name '*.so' -delete
    build_curl LDFLAGS=-static-pie
}
