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

@test "a stage may include only earlier ones, and a judge no network layer" {
    including cmd/a/act/evict.c '"cmd/a/judge/plan.h"'
    assert_status 0
    including cmd/a/gather/list.c '"common/kube/list.h"'
    assert_status 0
    including cmd/a/judge/plan.c '"common/model/pod.h"'
    assert_status 0
    for header in cmd/a/gather/list.h cmd/a/options.h common/{config,net,kube,cli}/any.h; do
        including cmd/a/judge/plan.c "\"$header\""
        assert_status 1
    done
    including cmd/a/model/pod.h '"common/kube/list.h"'
    assert_status 1
    assert_stdout 'cmd/a/model/pod.h:1: model/ only decides, so it may not include common/kube'
    including cmd/a/judge/scheduler/filters.c '"cmd/a/judge/plan.h"'
    assert_status 1
    including cmd/a/extra/new.c '<stdio.h>'
    assert_status 1
}

@test "code that only decides may not read the clock" {
    local file
    for file in cmd/a/judge/plan.c cmd/a/model/pod.c common/model/pod.c; do
        including "$file" '<stdio.h>'
        assert_status 0
        echo 'millis age = clock_wall() - created_at;' >>"tree/$file"
        capture "$ROOT/scripts/lint-includes" tree
        assert_status 1
        assert_stdout "$file:2: code that only decides may not call clock_wall"
    done
}

@test "two files may not call each other, also through a third" {
    echo 'void b(void); void a(void) { b(); }' >a.c
    echo 'void c(void); void b(void) { c(); }' >b.c
    echo 'void a(void); void c(void) { a(); }' >c.c
    cc -c a.c b.c c.c
    capture "$ROOT/scripts/lint-calls" a.o b.o
    assert_status 0
    capture "$ROOT/scripts/lint-calls" a.o b.o c.o
    assert_status 1
    assert_stderr a.c
}

@test "a line may hold only one decision" {
    command -v clang-query >/dev/null || skip "no clang-query; make lint installs it"
    cat >lines.c <<'END'
struct point { int x, y, z; };
struct point *origin(void);
int folded(int a, int b)
{
    struct point named = {.x = a > b ? a : b, /* one, two, three */ .y = 2, .z = 3};
    struct point unnamed = {1, 2, 3};
    a += a > b;
    origin()->x = a ? b : 0;
    if (a && b--)
        return a ? 1 : b ? 2 : 3;
    return named.x + unnamed.x;
}
END
    capture "$ROOT/scripts/lint-decisions" lines.c
    assert_status 1
    assert_stdout 'lines.c:6: name the fields'
    assert_stdout 'lines.c:7: branch folded into arithmetic'
    assert_stdout 'lines.c:8: assignment through a call'
    assert_stdout 'lines.c:9: side effect inside'
    assert_stdout 'lines.c:10: nested ?:'
    refute_stdout lines.c:5
}

@test "the page of findings refuses a code without a fix" {
    printf '#!/bin/sh\nprintf "a\\tlost\\terror\\t-\\t-\\tIt is lost.\\t\\n"\n' >plugin
    chmod +x plugin
    capture "$ROOT/scripts/list-findings" ./plugin
    assert_status 1
    assert_stderr 'a lost: it needs a meaning and a remedy'
}
