# shellcheck shell=bash disable=SC2154 # release/sysroot sets the variables.
# Fetches and unpacks Debian's packages. apt runs on a private state, so the machine's own sources
# and architectures stay as they are.

# private_apt get|cache ARGUMENT...
private_apt() {
    "apt-$1" -qq -o Dir::Etc::SourceList="$CACHE/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$CACHE/apt/lists" -o Dir::State::Status=/dev/null \
        -o Dir::Cache="$CACHE/apt" -o Dir::Cache::PkgCache=packages.bin \
        -o APT::Architectures=amd64,arm64 -o APT::Sandbox::User=root \
        -o Acquire::Languages=none "${@:2}"
}

debian_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# The machine's own mirrors of its Debian release, for source packages too.
debian_sources() {
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) main' 'Component: main' |
        grep -E " $(debian_codename)(-updates|-security)? " | sort -u | sed 's/.*/deb &\ndeb-src &/'
}

# A release must carry current security fixes, so lists older than a day are fetched again.
refresh_package_lists() {
    [[ -z $(find "$CACHE/apt/refreshed" -mtime 0 2>/dev/null) ]] || return 0
    mkdir -p "$CACHE/apt/lists/partial"
    debian_sources >"$CACHE/apt/sources.list" || die "apt knows no mirror of this Debian release"
    private_apt get update --error-on=any >&2
    touch "$CACHE/apt/refreshed"
}

# download_source NAME[/SUITE]: prints the path of its .dsc file. apt checks each file against
# Debian's signed index, and does not fetch one that is already there.
download_source() (
    mkdir -p "$CACHE/sources/empty"
    cd "$CACHE/sources" || exit
    private_apt get source --download-only "$1" >&2 || exit
    cd empty || exit
    private_apt get source --print-uris "$1" | awk -v at="$CACHE/sources" '$2 ~ /\.dsc$/ { print at "/" $2 }'
)

# Some mirrors list a security update and do not serve its source.
fetch_source() {
    download_source "$1" && return
    [[ ! ${REQUIRE_NEWEST:-} ]] || die "the mirror did not serve the newest source of $1"
    local older
    older=$(download_source "$1/$(debian_codename)") || die "could not fetch the source of $1"
    echo "warning: the mirror did not serve the newest source of $1, so $platform gets" \
        "$(basename "$older" .dsc), which may lack security fixes. Do not publish this build." >&2
    echo "$older"
}

# The functions below add to the sysroot's list of packages.

unpack_binary_packages() {
    local package
    private_apt get download "$@"
    for package in ./*.deb; do
        dpkg-deb --extract "$package" "$root"
        # shellcheck disable=SC2016 # dpkg-deb expands these
        dpkg-deb --show --showformat '${Package} ${source:Package} ${source:Version}\n' "$package"
    done >>"$root/packages"
}

# unpack_source DSC_FILE: into a directory that has the package's name.
unpack_source() {
    local name=${1##*/} patch
    name=${name%%_*}
    dpkg-source --no-check --no-copy --skip-patches --extract "$1" "$name"
    # curl's series ends with patches that turn the tree into its GnuTLS and NSS flavours.
    { grep -Evs '^(#|$)|_(gnutls|nss)\.patch' "$name/debian/patches/series" || true; } |
        while read -r patch; do
            patch --directory "$name" --strip 1 --input "debian/patches/$patch"
        done
    install -D -m 644 "$name/debian/copyright" "$root/usr/share/doc/$name/copyright"
    echo "$name $name $(dpkg-parsechangelog -l "$name/debian/changelog" -S Version)" >>"$root/packages"
}

# Of the source package in the current directory.
upstream_version() { dpkg-parsechangelog -S Version | sed 's/^[0-9]*://; s/-[^-]*$//'; }
