#!/usr/bin/env bats
# release/publish, with a real registry, web server and git repository, in a network that has only
# loopback. A stand-in for gh notes its arguments, and puts the files on the web server.

load helpers

SERVED_AT=http://127.0.0.1:8080

# start_server URL COMMAND...
start_server() {
    "${@:2}" &>>servers.log 3>&- &
    echo $! >>servers
    curl --silent --retry 30 --retry-delay 1 --retry-connrefused --cacert tls.crt "$1" >/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    export SSL_CERT_FILE=$PWD/tls.crt WEB_ROOT=$PWD/web
    mkdir web bin
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry \
        -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt 2>/dev/null
    echo '{version: 0.1, storage: {filesystem: {rootdirectory: registry}},
           http: {addr: "127.0.0.1:5000", tls: {certificate: tls.crt, key: tls.key}}}' >registry.yaml
    start_server https://127.0.0.1:5000 docker-registry serve registry.yaml
    start_server "$SERVED_AT" python3 -m http.server --bind 127.0.0.1 --directory web 8080
    install /dev/stdin bin/gh <<'END'
#!/bin/sh
echo "$*" >gh-arguments
for word; do if [ -f "$word" ]; then cp "$word" "$WEB_ROOT/"; fi; done
END
    export PATH=$PWD/bin:$PATH
}

teardown_file() { xargs kill <"$BATS_FILE_TMPDIR/servers"; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD KREW_INDEX_URL=$PWD/index.git
    export IMAGE_REPOSITORY=127.0.0.1:5000/case-$BATS_TEST_NUMBER/kubectl-plugins
    git config --global user.name test
    git config --global user.email test@example.com
    git init --quiet --bare index.git
    rm -f "$WEB_ROOT"/*
    cp -R "$DIST" dist
    sed -i -E "s|uri: \"(.*/)?|uri: \"$SERVED_AT/|" dist/*.yaml dist/index/plugins/*.yaml
    mkdir release
    cp "$CHECKOUT/release/publish" release/
    call_it 1.2.3
}

# call_it VERSION: renames the release, so that no case depends on whether ours is a pre-release.
call_it() {
    TAG=v$1
    echo "$1" >VERSION
    sed -i "s/^  version: .*/  version: $TAG/" dist/index/plugins/*.yaml
    sed -i "s/image_v.*/image_$TAG.tar/" dist/SHA256SUMS
    mv dist/*.tar image.tar
    mv image.tar "dist/kubectl-plugins-image_$TAG.tar"
}

publish() { release/publish "$1" "$TAG" dist; }

# refused STEP COMPLAINT
refused() {
    run -1 publish "$1"
    [[ $output == *"$2"* ]]
}

count_commits() { git -C index.git rev-list --all --count; }

digest_of() { skopeo inspect --raw "$1" | sha256sum | cut -d ' ' -f 1; }

@test "a tag that is not VERSION, or a bad setting, is refused at once" {
    publish check
    for tag in v1.2.4 1.2.3 v1.2.3-rc.1 ''; do TAG=$tag refused check 'VERSION holds 1.2.3'; done
    for name in '' team/plugins example.com example.com/Team/plugins example.com/plugins:v1 \
        https://example.com/plugins; do
        IMAGE_REPOSITORY=$name refused check 'set IMAGE_REPOSITORY'
    done
    KREW_INDEX_URL='' refused check 'set KREW_INDEX_URL'
}

@test "a release that is damaged, or has no URL, is not published" {
    sed -i "s|$SERVED_AT/||" dist/index/plugins/*.yaml
    for step in image archives index; do refused "$step" 'with RELEASE_URL'; done
    echo >>"dist/kubectl-plugins-image_$TAG.tar"
    for step in image archives index; do refused "$step" 'do not match SHA256SUMS'; done
    [ ! -e gh-arguments ]
}

@test "the image keeps its digest, can be published again, and replaces no other image" {
    digest=$(digest_of "oci-archive:dist/kubectl-plugins-image_$TAG.tar")
    run -0 publish image
    [[ $output == *"@sha256:$digest" ]]
    [ "$(digest_of "docker://$IMAGE_REPOSITORY:$TAG")" = "$digest" ]
    skopeo copy --quiet --all "docker://$IMAGE_REPOSITORY:$TAG" dir:pulled
    publish image

    skopeo copy --quiet "docker://$IMAGE_REPOSITORY:$TAG" "docker://$IMAGE_REPOSITORY:v2.0.0"
    call_it 2.0.0
    refused image 'already another image'
    [ "$(digest_of "docker://$IMAGE_REPOSITORY:$TAG")" != "$digest" ]
}

@test "the index is published once its archives are served, and krew can install from it" {
    refused index 'publish the archives first'
    publish archives
    grep '^release create v1.2.3 --verify-tag' gh-arguments
    run -1 grep -e --prerelease gh-arguments
    diff --exclude index dist "$WEB_ROOT"
    publish index
    publish index
    [ "$(count_commits)" -eq 1 ]

    git clone --quiet index.git clone
    diff --recursive dist/index/plugins clone/plugins
    plugin=${PLUGIN_LIST[0]}
    curl --fail --silent -o archive "$(grep -o 'http.*linux_amd64.tar.gz' "clone/plugins/$plugin.yaml")"
    KREW_ROOT=$PWD/krew krew_install amd64 "clone/plugins/$plugin.yaml" archive

    echo >>"$WEB_ROOT/$(basename "$(archive_of "$plugin" arm64)")"
    refused index 'is not the archive'
}

@test "the index keeps other plugins, and takes no older version or pre-release" {
    git clone --quiet index.git clone
    install -D /dev/stdin clone/plugins/other.yaml <<<'  version: v9.0.0'
    git -C clone add plugins
    git -C clone commit --quiet --message other
    git -C clone push --quiet origin HEAD
    publish archives
    for version in 1.9.0 1.10.0 1.9.1 2.0.0-rc.1; do
        call_it "$version"
        publish index
    done
    [ "$(count_commits)" -eq 3 ]
    git -C index.git show "HEAD:plugins/${PLUGIN_LIST[0]}.yaml" | grep -x '  version: v1.10.0'
    git -C index.git show HEAD:plugins/other.yaml
    publish archives
    grep -e --prerelease gh-arguments
}
