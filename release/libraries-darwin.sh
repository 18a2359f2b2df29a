# shellcheck shell=bash disable=SC2034,SC2154 # release/sysroot sets and reads the variables.
# The libraries for macOS, which has no static ones. zig builds each from Debian's source package.

readonly SOURCE_PACKAGES=(curl libyaml nghttp2 openssl zlib)
readonly BINARY_PACKAGES=(libjsmn-dev)
declare -rA OPENSSL_TARGETS=([amd64]=darwin64-x86_64 [arm64]=darwin64-arm64)
# What stays is what kubectl's TLS has: RSA, ECDSA, Ed25519, ECDHE, AES and ChaCha20.
readonly OPENSSL_OPTIONS=(
    --prefix=/usr --openssldir=/etc/ssl
    no-{shared,module,engine,legacy,tests,makedepend,deprecated,autoload-config,async,ui-console}
    no-{cmp,cms,comp,ct,dgram,dtls,nextprotoneg,ocsp,psk,rfc3779,srp,srtp,ssl-trace,ts}
    no-{aria,bf,blake2,camellia,cast,cmac,des,dh,dsa,ec2m,gost,idea,md4,mdc2,ocb,rc2,rc4,rmd160}
    no-{scrypt,seed,siphash,siv,sm2,sm3,sm4,whirlpool}
)

# zig's licence is only in the downloaded package. It is copied last, and marks the prefix as whole.
provide_compiler() {
    local tool downloads=$ZIG_PREFIX.downloads
    [[ ! -e $ZIG_PREFIX/LICENSE ]] || return 0
    tool=$({ type -P micromamba mamba conda || true; } | grep -m 1 .) ||
        die "the macOS builds need conda-forge's zig; install micromamba, or set SYSTEMS=linux"
    echo "Fetching zig $ZIG_VERSION into $ZIG_PREFIX" >&2
    rm -rf "$ZIG_PREFIX" "$downloads"
    CONDA_PKGS_DIRS=$downloads "$tool" create --yes --quiet --override-channels -c conda-forge \
        -p "$ZIG_PREFIX" "zig==$ZIG_VERSION" >&2 || die "$tool could not install zig $ZIG_VERSION"
    cp "$(find "$downloads" -path '*/zig_impl*/info/licenses/*' -name LICENSE)" "$ZIG_PREFIX/LICENSE"
    rm -rf "$downloads"
}

# archive_sources NAME FLAGS SOURCE...: for libraries that are too small to need their configure.
archive_sources() {
    local name=$1 flags=$2
    shift 2
    # shellcheck disable=SC2046,SC2086 # Commands and flags are several words.
    {
        printf '%s\n' "$@" | isolated xargs -P "$(nproc)" -I{} \
            $(compiler) $(hardened_cflags) -w $flags -c {} -o {}.o
        isolated $(binary_tool ar) rcs "$root/usr/lib/$triplet/lib$name.a" "${@/%/.o}"
    }
}

build_zlib() (
    cd zlib || exit
    # zlib takes clang's TARGET_OS_MAC for Mac OS 9, and would define fdopen away.
    archive_sources z '-DHAVE_HIDDEN -Dfdopen=fdopen' \
        {adler32,crc32,deflate,inffast,inflate,inftrees,trees,zutil}.c
    cp zlib.h zconf.h "$root/usr/include/"
)

build_libyaml() (
    cd libyaml || exit
    local version major minor patch
    version=$(upstream_version)
    IFS=. read -r major minor patch <<<"$version"
    printf '#define YAML_VERSION_%s\n' "MAJOR $major" "MINOR $minor" "PATCH $patch" \
        "STRING \"$version\"" >include/config.h
    archive_sources yaml '-DHAVE_CONFIG_H -Iinclude' src/{api,parser,reader,scanner}.c
    cp include/yaml.h "$root/usr/include/"
)

build_nghttp2() (
    cd nghttp2 || exit
    local version number
    version=$(upstream_version)
    # shellcheck disable=SC2086 # The version's three numbers.
    number=$(printf '0x%02x%02x%02x' ${version//./ })
    sed "s/@PACKAGE_VERSION@/$version/; s/@PACKAGE_VERSION_NUM@/$number/" \
        lib/includes/nghttp2/nghttp2ver.h.in >lib/includes/nghttp2/nghttp2ver.h
    archive_sources nghttp2 "-Ilib/includes $(echo -DHAVE_{ARPA_INET_H,NETINET_IN_H,TIME_H,CLOCK_GETTIME})" \
        lib/*.c
    install -D -t "$root/usr/include/nghttp2" lib/includes/nghttp2/*.h
    # curl's configure finds nghttp2 only through pkg-config.
    mkdir -p "$root/usr/lib/$triplet/pkgconfig"
    printf '%s\n' 'Name: libnghttp2' 'Description: HTTP/2' "Version: $version" 'Libs: -lnghttp2' \
        >"$root/usr/lib/$triplet/pkgconfig/libnghttp2.pc"
)

build_openssl() (
    cd openssl || exit
    # zig lacks CommonCrypto's headers. OpenSSL then seeds itself with getentropy().
    isolated ./Configure "${OPENSSL_TARGETS[$arch]}" "${OPENSSL_OPTIONS[@]}" CC="$(compiler)" \
        CFLAGS="$(hardened_cflags) -DOPENSSL_NO_APPLE_CRYPTO_RANDOM" \
        AR="$(binary_tool ar)" RANLIB="$(binary_tool ranlib)"
    isolated make -j"$(nproc)" build_generated
    isolated make -j"$(nproc)" libcrypto.a libssl.a
    cp libcrypto.a libssl.a "$root/usr/lib/$triplet/"
    install -D -t "$root/usr/include/openssl" include/openssl/*.h
)

# curl links two of Apple's frameworks for one call, which lets an IPv4 address be reached from a
# network that has only IPv6. zig does not have them.
drop_curls_frameworks() {
    sed -i '/define CURL_OSX_CALL_COPYPROXIES/d' curl/lib/curl_setup.h
    sed -i 's/ -framework CoreFoundation -framework SystemConfiguration//' curl/configure
}

build_libraries() {
    build_zlib
    build_libyaml
    build_nghttp2
    build_openssl
    drop_curls_frameworks
    build_curl
}
