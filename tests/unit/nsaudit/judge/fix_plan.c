#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define LABELLED(name, labels) name ", labels: {" labels "}"
#define GRANT(labels)                                                                              \
    CORE("ClusterRoleBinding", LABELLED("access", labels), UNSET,                                  \
         "subjects: [" SUBJECT("app", "old") "]")
#define NAME "app.kubernetes.io/name: app"
#define INSTANCE "app.kubernetes.io/instance: "

Test(fix_plan, a_live_patch_trusts_no_unrelated_target)
{
    static const struct {
        const char *yaml;
        bool is_patched;
    } cases[] = {
        {GRANT("") ACCOUNT("app", OURS), false},
        {GRANT(NAME) ACCOUNT(LABELLED("app", NAME), OURS), true},
        {GRANT(NAME ", " INSTANCE "a") ACCOUNT(LABELLED("app", NAME ", " INSTANCE "b"), OURS),
         false},
        {RBAC("RoleBinding", OURS, "subjects: [" SUBJECT("app", "old") "]") ACCOUNT("app", OURS),
         true},
        {CORE("RoleBinding", LABELLED("access", NAME), "tenant",
              "subjects: [" SUBJECT("app", "tenant") "]") ACCOUNT(LABELLED("app", NAME), OURS),
         false},
        {WEBHOOK("webhook-service", "old") SERVICE("webhook-service", OURS), false},
        {WEBHOOK("edge-webhook-service", "old") SERVICE("edge-webhook-service", OURS), true},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct object_index *index = index_from(arena, row->yaml, OURS);
        index->is_live = true;
        index_set_listed(index, "Service", NULL);
        index_set_listed(index, "ServiceAccount", NULL);
        struct problems problems = problems_find(index);
        cr_assert_eq(problems.count, 1, "%s", row->yaml);
        struct changes changes = {0};
        const char *refusal = fix_plan(index, &problems.items[0], &changes);
        cr_expect(row->is_patched ? !refusal : text_contains(refusal, "Only the name"), "%s",
                  row->yaml);
    }
    arena_free(arena);
}

Test(fix_plan, a_live_copy_of_another_install_is_not_pointed_at_it)
{
    struct arena *arena = arena_new();
    struct object_index *index = index_from(
        arena,
        RBAC("RoleBinding", "tenant", "subjects: [" SUBJECT("app", "tenant") "]")
            RBAC("RoleBinding", OURS, "subjects: [" SUBJECT("app", OURS) "]") ACCOUNT("app", OURS),
        OURS);
    index->is_live = true;
    index_set_listed(index, "ServiceAccount", NULL);
    struct problems problems = problems_find(index);
    cr_assert_eq(problems.count, 1);
    cr_expect_eq(problems.items[0].finding.severity, SEVERITY_WARNING);
    cr_expect(text_contains(problems.items[0].doubt, "its own copy"));
    arena_free(arena);
}
