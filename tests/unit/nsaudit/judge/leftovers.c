#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define POLICY(app, ns)                                                                            \
    CORE("NetworkPolicy", app, ns, "spec: {podSelector: {matchLabels: {app: " app "}}}")
#define APP(container) WORKLOAD("app", UNSET, container, "")
#define CALLED_IN(ns) SERVICE("web", UNSET) WEBHOOK("web", ns)
#define FOREIGN " foreign-namespace "

Test(leftovers, a_fix_mends_all_of_a_cause_or_leaves_an_error)
{
    /* clang-format off */
    static const struct {
        const char *yaml;
        size_t changes;
        const char *left;
    } cases[] = {
        {APP("") POLICY("app", "vendor") POLICY("worker", "vendor"), 2, ""},
        {CALLED_IN("vendor") CONFIG("vendor", ""), 2, ""},
        {CALLED_IN("vendor") SECRET("key", "vendor"), 1, "error" FOREIGN "Secret metadata.namespace"},
        {APP("") POLICY("app", "kube-system") CONFIG("kube-system", ""), 1, "error" FOREIGN "ConfigMap metadata.namespace"},
        {CALLED_IN("vendor") APP("args: [--working-namespace=vendor]"), 1,
         "error namespace-setting Deployment spec.template.spec.containers[0].args[0]"},

        {CALLED_IN("vendor") CONFIG("other", ""), 1, "warning" FOREIGN "ConfigMap metadata.namespace"},
        {CALLED_IN("kube-system") CONFIG("kube-system", ""), 1, "warning" FOREIGN "ConfigMap metadata.namespace"},
        {CALLED_IN("monitoring") BINDING(SUBJECT("prometheus", "monitoring")), 1, ""},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct text_fix fix = fix_yaml(arena, from_chart(arena, row->yaml));
        cr_expect_eq(fix.made.count, row->changes, "%zu changes in\n%s", fix.made.count, row->yaml);
        cr_expect_str_eq(findings_in(fix.index), row->left, "'%s' in\n%s", findings_in(fix.index),
                         row->yaml);
    }
    arena_free(arena);
}
