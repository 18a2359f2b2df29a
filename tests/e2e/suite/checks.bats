#!/usr/bin/env bats
# The checks of `make lint` that are our own can fail.

load ../helpers/all

# including FILE HEADER: lints a tree with only that include.
including() {
    rm -rf tree
    mkdir -p tree/{cmd,common} "tree/${1%/*}"
    echo "#include $2" >"tree/$1"
    capture "$ROOT/scripts/lint-includes" tree
}

@test "an include may point only down the layers" {
    including cmd/a/main.c '"common/cli/run.h"'
    assert_status 0
    including common/kube/list.c '"common/net/http.h"'
    assert_status 0
    including common/net/http.c '"common/kube/list.h"'
    assert_status 1
    assert_stdout 'common/net/http.c:1: common/net may not include common/kube'
    for header in '"cmd/b/codes.h"' '<cmd/b/codes.h>' '"../b/codes.h"' '"cmd/a/../b/codes.h"'; do
        including cmd/a/main.c "$header"
        assert_status 1
    done
    including common/cli/run.c '"cmd/a/codes.h"'
    assert_status 1
    including common/extra/new.c '<stdio.h>'
    assert_status 1
}

@test "the page of findings refuses a code without a fix" {
    printf '#!/bin/sh\nprintf "a\\tlost\\terror\\t-\\t-\\tIt is lost.\\t\\n"\n' >plugin
    chmod +x plugin
    capture "$ROOT/scripts/list-findings" ./plugin
    assert_status 1
    assert_stderr 'a lost: it needs a meaning and a remedy'
}
