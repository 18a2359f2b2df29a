# shellcheck shell=bash
# The platforms of a release, in Go's names, and how each is compiled. set_platform comes first.

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/kubectl-plugin-releases
readonly ZIG_VERSION=0.15.2 OLDEST_MACOS=12.0
readonly ZIG_PREFIX=$CACHE/zig-$ZIG_VERSION
declare -rA TRIPLETS=(
    [linux/amd64]=x86_64-linux-gnu [linux/arm64]=aarch64-linux-gnu
    [darwin/amd64]=x86_64-apple-darwin [darwin/arm64]=aarch64-apple-darwin
)
declare -rA BRANCH_PROTECTION=([amd64]=-fcf-protection [arm64]=-mbranch-protection=standard)

die() {
    echo "error: $*" >&2
    exit 1
}

# set_platform OS/ARCH
set_platform() {
    [[ -v TRIPLETS[$1] ]] || die "cannot build for '$1'; the platforms are: ${!TRIPLETS[*]}"
    # shellcheck disable=SC2034 # The callers read it.
    readonly platform=$1 os=${1%/*} arch=${1#*/} triplet=${TRIPLETS[$1]}
}

# isolated [NAME=VALUE]... COMMAND...: runs it without the caller's settings, which could change
# the bytes. zig is on PATH because OpenSSL records the compiler's command in the binary.
isolated() {
    env -i PATH="$ZIG_PREFIX/bin:$PATH" LC_ALL=C SOURCE_DATE_EPOCH=946684800 \
        ZIG_GLOBAL_CACHE_DIR="$ZIG_PREFIX/cache" ZIG_LOCAL_CACHE_DIR="$ZIG_PREFIX/cache" "$@"
}

# compiler [SYSROOT]: a command that takes headers and libraries from SYSROOT. For gcc, --sysroot
# alone is not enough, as Debian's compilers look beside themselves first.
compiler() {
    case $os in
    linux)
        echo "$triplet-gcc --sysroot=$1 -B$1/usr/lib/$triplet" \
            "-isystem $1/usr/include/$triplet -isystem $1/usr/include"
        ;;
    darwin)
        echo "zig cc -target ${triplet%%-*}-macos.$OLDEST_MACOS" \
            "${1:+-I$1/usr/include -L$1/usr/lib/$triplet}"
        ;;
    esac
}

# binary_tool ar|ranlib
binary_tool() {
    case $os in
    linux) echo "$triplet-$1" ;;
    darwin) echo "zig $1" ;;
    esac
}

hardened_cflags() {
    case $os in
    linux)
        echo "-O2 -fPIE -ffunction-sections -fdata-sections -D_FORTIFY_SOURCE=3" \
            "-fstack-protector-strong -fstack-clash-protection ${BRANCH_PROTECTION[$arch]}"
        ;;
    darwin) echo "-O2 -g0 -D_FORTIFY_SOURCE=2 -fstack-protector-strong" ;;
    esac
}
