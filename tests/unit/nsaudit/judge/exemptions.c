#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define SERVER                                                                                     \
    WORKLOAD("web", UNSET, "", "") CORE("Service", "web", UNSET, "spec: {selector: {app: web}}")
#define HOOK(resource, expression, rest)                                                           \
    "{clientConfig: {service: {name: web, namespace: ours}}, rules: [{apiGroups: [''], "           \
    "apiVersions: [v1], operations: [CREATE], resources: [" resource "]}], "                       \
    "namespaceSelector: {matchExpressions: [" expression "]}, " rest "}"
#define HOOKS(hooks)                                                                               \
    SERVER OBJECT("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "hook",       \
                  UNSET, "webhooks: [" hooks "]")
#define NOT_IN(names) "{key: kubernetes.io/metadata.name, operator: NotIn, values: [" names "]}"
#define UNLABELLED(key) "{key: " key ", operator: DoesNotExist}"
#define FOUND                                                                                      \
    "warning missed-exemption MutatingWebhookConfiguration "                                       \
    "webhooks[0].namespaceSelector.matchExpressions[0]."

Test(exemptions, a_webhook_must_not_lock_out_its_own_pods)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *findings;
        bool fails_strict;
    } cases[] = {
        {HOOKS(HOOK("pods", NOT_IN("kube-system, vendor"), "")), FOUND "values[1]", true},
        {HOOKS(HOOK("'*'", UNLABELLED(OURS), "")), FOUND "key", true},
        {HOOKS(HOOK("pods", NOT_IN("kube-system"), "")), FOUND "values[0]"},
        {HOOKS(HOOK("pods", NOT_IN("vendor") ", " UNLABELLED("skip"), "")), FOUND "values[0]"},
        {HOOKS(HOOK("services", NOT_IN("vendor"), "") ", " HOOK("pods", NOT_IN(OURS), "")), FOUND "values[0]"},

        {HOOKS(HOOK("pods", NOT_IN("vendor, ours"), "")), ""},
        {HOOKS(HOOK("services", NOT_IN("vendor"), "")), ""},
        {HOOKS(HOOK("pods", NOT_IN("vendor"), "failurePolicy: Ignore")), ""},
        {HOOKS(HOOK("pods", NOT_IN("vendor"), "matchConditions: [{name: a}]")), ""},
        {HOOKS(HOOK("pods", NOT_IN("vendor"), "objectSelector: {matchLabels: {inject: 'yes'}}")), ""},
        {HOOKS(HOOK("pods", NOT_IN("vendor") ", {key: inject, operator: Exists}", "")), ""},
        {HOOKS(HOOK("pods", UNLABELLED("skip"), "")), ""},
        {HOOKS(HOOK("pods", UNLABELLED(OURS), "")) CORE("Namespace", "ours, labels: {ours: a}", UNSET, ""), ""},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const struct object_index *index = index_from(arena, row->yaml, OURS);
        cr_expect_str_eq(findings_in(index), row->findings, "'%s' in\n%s", findings_in(index),
                         row->yaml);
        cr_expect_eq(fails_strict(index), row->fails_strict, "%s", row->yaml);
    }
    arena_free(arena);
}

Test(exemptions, a_fixed_webhook_takes_its_exemption_along)
{
    struct arena *arena = arena_new();
    const char *sound = HOOKS(HOOK("pods", NOT_IN("kube-system, ours"), ""));
    struct text_fix fix = fix_yaml(arena, replace_all(arena, sound, OURS, "vendor"));
    cr_expect_str_eq(fix.sources.items[0]->text, sound);
    arena_free(arena);
}
