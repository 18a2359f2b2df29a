#!/usr/bin/env bats
# Builds from copies of the sources, as users get them.

load helpers

# Commits the working tree to a repository of its own, so that changes not yet committed count.
setup_file() {
    export REPOSITORY=$BATS_FILE_TMPDIR/repository.git
    export GIT_CONFIG_GLOBAL=/dev/null
    local git=(git -C "$CHECKOUT" --git-dir "$REPOSITORY" --work-tree "$CHECKOUT")
    git init --quiet --bare "$REPOSITORY"
    "${git[@]}" add --all
    "${git[@]}" -c user.name=test -c user.email=test@example.com commit --quiet --message test
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "a source tarball gives the same bytes, in another directory and environment" {
    mkdir 'other place'
    git -C "$REPOSITORY" archive HEAD | tar -x -C 'other place'
    umask 077
    TZ=Asia/Tokyo LC_ALL=C.UTF-8 CFLAGS=-O0 fresh_make -C 'other place' dist
    diff --recursive "$DIST" 'other place/build/dist'
}

@test "each plugin does its job after git clone and make install, and uninstall removes it" {
    git clone --quiet "$REPOSITORY" clone
    fresh_make -C clone -j"$(nproc)" install PREFIX="$PWD/prefix"
    mv clone elsewhere
    check_installation "$PWD/prefix/bin"
    check_completion "$PWD/prefix/bin"
    for plugin in "${PLUGIN_LIST[@]}"; do
        grep "^.TH kubectl-$plugin 1" "prefix/share/man/man1/kubectl-$plugin.1"
        PATH=$PWD/prefix/bin:$PATH XDG_DATA_DIRS=$PWD/prefix/share \
            fish -c "complete -C 'kubectl-$plugin --output js'" | grep -x json
        [ -s "prefix/share/bash-completion/completions/kubectl-$plugin" ]
        [ -s "prefix/share/zsh/site-functions/_kubectl-$plugin" ]
    done
    fresh_make -C elsewhere uninstall PREFIX="$PWD/prefix"
    [ -z "$(find prefix ! -type d)" ]
}
