# shellcheck shell=bash
# The platforms of a release: Linux on these architectures, which Go and Debian name alike.

declare -A TRIPLETS=([amd64]=x86_64-linux-gnu [arm64]=aarch64-linux-gnu)
declare -A BRANCH_PROTECTION=([amd64]=-fcf-protection [arm64]=-mbranch-protection=standard)

die() {
    echo "error: $*" >&2
    exit 1
}

# triplet ARCH
triplet() {
    [[ -v TRIPLETS[$1] ]] || die "cannot build for '$1'; the architectures are: ${!TRIPLETS[*]}"
    echo "${TRIPLETS[$1]}"
}

# compiler ARCH SYSROOT: a command that takes headers and libraries from SYSROOT. --sysroot alone
# is not enough, as Debian's compilers look beside themselves first.
compiler() {
    local triplet
    triplet=$(triplet "$1") || exit
    echo "$triplet-gcc --sysroot=$2 -B$2/usr/lib/$triplet" \
        "-isystem $2/usr/include/$triplet -isystem $2/usr/include"
}

# hardened_cflags ARCH
hardened_cflags() {
    echo "-O2 -fPIE -ffunction-sections -fdata-sections -D_FORTIFY_SOURCE=3" \
        "-fstack-protector-strong -fstack-clash-protection ${BRANCH_PROTECTION[$1]}"
}
