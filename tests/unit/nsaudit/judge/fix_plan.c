#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define LABELLED(name, labels) name ", labels: {" labels "}"
#define GRANT(labels)                                                                              \
    CORE("ClusterRoleBinding", LABELLED("rights", labels), AT_HOME,                                \
         "subjects: [" SUBJECT("app", "old") "]")
#define NAME "app.kubernetes.io/name: app"
#define INSTANCE "app.kubernetes.io/instance: "

Test(repair, a_live_patch_trusts_no_stranger)
{
    static const struct {
        const char *yaml;
        bool is_patched;
    } cases[] = {
        {GRANT("") ACCOUNT("app", HOME), false},
        {GRANT(NAME) ACCOUNT(LABELLED("app", NAME), HOME), true},
        {GRANT(NAME ", " INSTANCE "a") ACCOUNT(LABELLED("app", NAME ", " INSTANCE "b"), HOME),
         false},
        {RBAC("RoleBinding", HOME, "subjects: [" SUBJECT("app", "old") "]") ACCOUNT("app", HOME),
         true},
        {CORE("RoleBinding", LABELLED("rights", NAME), "tenant",
              "subjects: [" SUBJECT("app", "tenant") "]") ACCOUNT(LABELLED("app", NAME), HOME),
         false},
        {WEBHOOK("webhook-service", "old") SERVICE("webhook-service", HOME), false},
        {WEBHOOK("edge-webhook-service", "old") SERVICE("edge-webhook-service", HOME), true},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct inventory *inventory = inventory_from(arena, row->yaml, HOME);
        inventory->is_live = true;
        inventory_set_listed(inventory, "Service", NULL);
        inventory_set_listed(inventory, "ServiceAccount", NULL);
        struct problems problems = problems_find(inventory);
        cr_assert_eq(problems.count, 1, "%s", row->yaml);
        struct changes changes = {0};
        const char *refusal = repair_plan(inventory, &problems.items[0], &changes);
        cr_expect(row->is_patched ? !refusal : text_contains(refusal, "Only the name"), "%s",
                  row->yaml);
    }
    arena_free(arena);
}

Test(repair, a_live_copy_of_another_install_is_not_pointed_at_it)
{
    struct arena *arena = arena_new();
    struct inventory *inventory = inventory_from(
        arena,
        RBAC("RoleBinding", "tenant", "subjects: [" SUBJECT("app", "tenant") "]")
            RBAC("RoleBinding", HOME, "subjects: [" SUBJECT("app", HOME) "]") ACCOUNT("app", HOME),
        HOME);
    inventory->is_live = true;
    inventory_set_listed(inventory, "ServiceAccount", NULL);
    struct problems problems = problems_find(inventory);
    cr_assert_eq(problems.count, 1);
    cr_expect_eq(problems.items[0].finding.severity, SEVERITY_WARNING);
    cr_expect(text_contains(problems.items[0].doubt, "its own copy"));
    arena_free(arena);
}
