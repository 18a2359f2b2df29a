#!/usr/bin/env bats
# How release/debian.sh takes a mirror that does not serve all that it lists.

load helpers

# fetch SERVED: asks for openssl's source from an apt-get that can download only what SERVED matches.
fetch() {
    cat >"$BATS_TEST_TMPDIR/apt-get" <<'END'
#!/usr/bin/env bash
case "${*: -2}" in
'--print-uris openssl') echo "'URI' openssl_3.0.2.dsc 1 SUM" ;;
'--print-uris openssl/'*) echo "'URI' openssl_3.0.1.dsc 1 SUM" ;;
*) [[ ${*: -1} =~ $SERVED ]] ;;
esac
END
    chmod +x "$BATS_TEST_TMPDIR/apt-get"
    SERVED=$1 REQUIRE_NEWEST=${2:-} PATH=$BATS_TEST_TMPDIR:$PATH XDG_CACHE_HOME=$BATS_TEST_TMPDIR \
        bash -ec 'source "$0/platforms.sh"; source "$0/debian.sh"
            set_platform darwin/arm64; fetch_source openssl' "$CHECKOUT/release"
}

@test "the newest source is taken without a word" {
    run -0 fetch openssl 1
    [ "$output" = "$BATS_TEST_TMPDIR/kubectl-plugin-releases/sources/openssl_3.0.2.dsc" ]
}

@test "an older source comes with a warning that names it" {
    run -0 fetch openssl/
    [[ ${lines[0]} == 'warning: '*'openssl_3.0.1, which may lack security fixes'* ]]
    [[ ${lines[1]} == */openssl_3.0.1.dsc ]]
}

@test "REQUIRE_NEWEST refuses an older source" {
    run -1 fetch openssl/ 1
    [ "$output" = 'error: the mirror did not serve the newest source of openssl' ]
}

@test "no source at all is an error" {
    run -1 fetch nothing
    [ "$output" = 'error: could not fetch the source of openssl' ]
}
