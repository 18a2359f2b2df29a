#include "cmd/nsaudit/judge/judge.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define CONTROLLER(ns) WORKLOAD("ctl", ns, "image: 'example.com/edge-ctl:1'", "")
#define WRITTEN(ns, entry) CORE("ConfigMap", "nodes, managedFields: [{" entry "}]", ns, "")
#define BY_CONTROLLER "manager: edge-ctl"
#define COPIES(name)                                                                               \
    CORE("ConfigMap", name, "a", "")                                                               \
    CORE("ConfigMap", name, "b", "") CORE("ConfigMap", name, "c", "")

Test(field_managers, signs_of_a_hard_coded_namespace_are_warnings)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *findings;
    } cases[] = {
        {CONTROLLER(OURS) WRITTEN("other", BY_CONTROLLER), "warning writes-elsewhere nodes"},
        {WORKLOAD("ctl", OURS, "command: [/bin/edge-ctl]", "") WRITTEN("other", BY_CONTROLLER), "warning writes-elsewhere nodes"},
        {CONTROLLER(OURS) WRITTEN(OURS, BY_CONTROLLER), ""},
        {CONTROLLER(OURS) WRITTEN("other", "manager: someone"), ""},
        {CONTROLLER(OURS) WRITTEN("other", BY_CONTROLLER ", subresource: status"), ""},
        {CONTROLLER(OURS) WRITTEN("other", BY_CONTROLLER) COPIES("nodes"), ""},
        {CONTROLLER(OURS) WRITTEN("other", BY_CONTROLLER ", fieldsV1: {'f:metadata': {'f:finalizers': {}}}"), ""},
        {CONTROLLER("outside") WRITTEN("other", BY_CONTROLLER), ""},
        /* A second install of the same program could be the writer. */
        {CONTROLLER(OURS) CONTROLLER("second") WRITTEN("other", BY_CONTROLLER), ""},
        {WORKLOAD("ctl", OURS, "image: manager", "") WRITTEN("other", "manager: manager"), ""},

        {CONFIG(OURS, "") CONFIG("kube-system", ""), "warning config-namesake config"},
        {CONFIG(OURS, "") CONFIG("other", ""), ""},
        {CONFIG("other", "") CONFIG("kube-system", ""), ""},
        {CONFIG(OURS, "") CONFIG("kube-system", "") COPIES("config"), ""},
        {CORE("ConfigMap", "kube-root-ca.crt", OURS, "") CORE("ConfigMap", "kube-root-ca.crt", "kube-system", ""), ""},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_traces_of_code(live_index_from(arena, row->yaml), &findings);
        const char *summary = findings_summary(arena, &findings);
        cr_expect(text_equal(summary, row->findings), "'%s' in\n%s", summary, row->yaml);
    }
    arena_free(arena);
}

#define OPERATOR WORKLOAD("ctl", OURS, "image: edge-ctl", "serviceAccountName: app")
#define POOL(managers) OBJECT("a.io/v1", "Pool", "east, managedFields: [" managers "]", "other", "")
#define SHARED_POOL POOL("{manager: kubectl}, {" BY_CONTROLLER "}")

Test(field_managers, an_operator_may_write_to_the_resources_that_others_give_it)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *findings;
    } cases[] = {
        {SHARED_POOL OPERATOR CLUSTER_GRANT(RULES("a.io", "pools", "watch, patch")), ""},
        {SHARED_POOL OPERATOR CLUSTER_GRANT(RULES("a.io", "tanks", "watch, patch")), "warning writes-elsewhere east"},
        {POOL("{" BY_CONTROLLER "}") OPERATOR CLUSTER_GRANT(RULES("a.io", "pools", "'*'")), "warning writes-elsewhere east"},
    };
    /* clang-format on */
    static const struct resource pools = {.group = "a.io", .plural = "pools"};
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct object_index *index = live_index_from(arena, row->yaml);
        index->objects.items[0]->live.resource = &pools;
        struct findings findings = {0};
        check_traces_of_code(index, &findings);
        cr_expect_str_eq(findings_summary(arena, &findings), row->findings, "in\n%s", row->yaml);
    }
    arena_free(arena);
}

Test(field_managers, no_suggested_command_prints_a_secret)
{
    struct arena *arena = arena_new();
    const char *yaml =
        CONTROLLER(OURS) CORE("Secret", "key, managedFields: [{" BY_CONTROLLER "}]", "other", "");
    struct findings findings = {0};
    check_traces_of_code(live_index_from(arena, yaml), &findings);
    cr_assert_eq(findings.count, 1);
    cr_expect_null(findings.items[0].command);
    arena_free(arena);
}
