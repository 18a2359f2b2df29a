#include "cmd/nsaudit/judge/judge.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

Test(unlisted, a_failed_list_is_an_error_only_if_the_answer_depends_on_it)
{
    static const struct {
        const char *group;
        int status;
        const char *findings;
        bool is_needed, is_sought;
    } cases[] = {
        {"apps", 403, "error not-checked things.apps", .is_needed = true},
        {"apps", 500, "error not-checked things.apps", .is_needed = true},
        {"apps", 403, "warning not-checked things.apps"},
        {"a.io", 403, "warning not-checked things.a.io", .is_needed = true},
        {"a.io", 403, "error not-checked things.a.io", .is_sought = true},
        /* The usual roles do not grant every group of Kubernetes' own. */
        {"resource.k8s.io", 403, "warning not-checked things.resource.k8s.io", .is_needed = true},
        {"apps", 404, "error not-checked things.apps", .is_needed = true},
        {"a.io", 404, "warning not-checked things.a.io", .is_needed = true},
        {"apps", 200, "", .is_needed = true},
    };
    struct arena *arena = arena_new();
    const struct object_index *index = live_index_from(arena, "");
    FOR_EACH_IN (row, cases) {
        struct resource type = {.group = row->group, .plural = "things", .namespaced = true};
        struct list_request request = {
            .query = {.resource = &type},
            .is_needed = row->is_needed,
            .is_sought = row->is_sought,
            .result = {.status = row->status, .failure = row->status == 200 ? NULL : "no"},
        };
        struct list_requests requests = {0};
        VEC_ADD(arena, &requests, &request);
        struct findings findings = {0};
        check_unlisted(index, &requests, &findings);
        cr_expect_str_eq(findings_summary(arena, &findings), row->findings);
    }
    arena_free(arena);
}

Test(unlisted, an_api_that_is_down_is_a_warning)
{
    struct arena *arena = arena_new();
    struct discovery types = {.stale = strings_split(arena, "a.io/v1", ' ')};
    struct object_index index = {.arena = arena, .types = &types};
    struct findings findings = {0};
    check_unlisted(&index, &(struct list_requests){0}, &findings);
    cr_expect_str_eq(findings_summary(arena, &findings), "warning not-checked a.io/v1");
    arena_free(arena);
}
