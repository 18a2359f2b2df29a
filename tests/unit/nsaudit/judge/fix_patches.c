#include "cmd/nsaudit/judge/fix_patches.h"

#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define SVC SERVICE("web", OURS)
#define SA ACCOUNT("app", OURS)
#define GRANTS_VIEW(ns)                                                                            \
    RBAC("RoleBinding", ns,                                                                        \
         "roleRef: {kind: ClusterRole, name: view}, subjects: [" SUBJECT("app", "old") "]")

struct planned {
    struct problems problems;
    struct patches patches;
};

static struct planned plan(struct arena *arena, const char *yaml, const char *allowed)
{
    const struct object_index *index = live_index_from(arena, yaml);
    struct accepted accepted = {.codes = strings_split(arena, allowed, ',')};
    struct patch_options options = {
        .accepted = &accepted,
        .fix_command = "kubectl nsaudit --fix",
        .explains_refusals = true,
    };
    struct planned planned = {.problems = problems_find(index)};
    planned.patches = plan_patches(index, &planned.problems, &options);
    return planned;
}

Test(fix_patches, a_patch_says_what_else_follows_from_it)
{
    static const struct {
        const char *yaml, *effects;
    } cases[] = {
        {SA GRANTS_VIEW(OURS), "This gives ClusterRole/view to the account ours/app, in ours."},
        {SVC WEBHOOK("web", "old"), "Its certificate must be valid for web.ours.svc."},
        {SVC WORKLOAD("app", OURS, "args: [web.old.svc, web.old.svc]", ""),
         "This replaces its pods."},
        {SVC CONFIG(OURS, "a: web.old.svc"), "Pods that read it may need a restart."},
        {SVC CUSTOM("Probe", OURS, "url: web.old.svc"), ""},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct planned planned = plan(arena, row->yaml, "");
        cr_assert_eq(planned.patches.count, 1, "%s", row->yaml);
        struct strings effects = patch_side_effects(arena, &planned.patches.items[0]);
        cr_expect_str_eq(strings_join(arena, &effects, " "), row->effects);
        cr_expect_str_eq(planned.problems.items[0].finding.command, "kubectl nsaudit --fix");
    }
    arena_free(arena);
}

Test(fix_patches, what_is_not_patched_gets_a_command_only_if_that_can_work)
{
    static const struct {
        const char *yaml, *allowed, *command, *detail;
    } cases[] = {
        {SA BINDING(SUBJECT("app", "old")), "", "kubectl patch", "Not fixed: Only the name"},
        {SVC WEBHOOK("web", "old"), "wrong-namespace", NULL, ""},
        {SVC WORKLOAD("app", OURS, "args: [--publish-service=old/web]", ""), "", "kubectl edit",
         "never rewritten"},
        {SVC CORE("ConfigMap", "a, ownerReferences: [{}]", OURS, "data: {a: web.old.svc}"), "",
         NULL, "fix the owner"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct planned planned = plan(arena, row->yaml, row->allowed);
        cr_expect_eq(planned.patches.count, 0, "%s", row->yaml);
        cr_assert_eq(planned.problems.count, 1, "%s", row->yaml);
        const struct finding *finding = &planned.problems.items[0].finding;
        if (row->command)
            cr_expect(text_starts_with(finding->command, row->command), "%s", row->yaml);
        else
            cr_expect_null(finding->command, "%s", row->yaml);
        const char *details = strings_join(arena, &finding->details, " ");
        cr_expect(text_contains(details, row->detail), "'%s' in\n%s", details, row->yaml);
    }
    arena_free(arena);
}

Test(fix_patches, a_patch_tests_all_that_it_relies_on)
{
    static const struct {
        const char *yaml, *operations;
    } cases[] = {
        {SA GRANTS_VIEW(OURS),
         "test /metadata/uid 7; test /subjects/0/name app; "
         "test /subjects/0/namespace old; replace /subjects/0/namespace ours"},
        {SVC CONFIG(OURS, "a/b: web.old.svc web.older.svc, c: web.old.svc"),
         "test /metadata/uid 7; test /data/a~1b web.old.svc web.older.svc; "
         "replace /data/a~1b web.ours.svc web.ours.svc; "
         "test /data/c web.old.svc; replace /data/c web.ours.svc"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct patches patches = plan(arena, row->yaml, "").patches;
        cr_assert_eq(patches.count, 1, "%s", row->yaml);
        patches.items[0].object->live.uid = "7";
        struct buf got = buf_new(arena);
        FOR_EACH_ITEM (operation, patch_operations(arena, &patches.items[0])) {
            buf_separate(&got, "; ");
            buf_format(&got, "%s %s %s", value_text(operation, "op"), value_text(operation, "path"),
                       value_text(operation, "value"));
        }
        cr_expect_str_eq(buf_text(&got), row->operations);
    }
    arena_free(arena);
}

Test(fix_patches, only_what_was_applied_stops_being_a_problem)
{
    struct arena *arena = arena_new();
    struct planned planned = plan(arena, SVC WEBHOOK("web", "old") SA GRANTS_VIEW(OURS), "");
    cr_assert_eq(planned.patches.count, 2);
    planned.patches.items[0].applied = true;
    problems_drop_patched(arena, &planned.problems, &planned.patches);
    cr_assert_eq(planned.problems.count, 1);
    cr_expect_str_eq(planned.problems.items[0].object->id.kind, "RoleBinding");
    arena_free(arena);
}
