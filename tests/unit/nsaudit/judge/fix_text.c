#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define SVC SERVICE("web", UNSET)
#define BLOCK_CONFIG "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: config}\ndata:\n"
#define BLOCK_API                                                                                  \
    "---\napiVersion: v1\nkind: APIService\nmetadata: {name: a}\nspec:\n  service:\n    name: "    \
    "web\n"
#define USES_CONFIG "envFrom: [{configMapRef: {name: config}}]"
#define RUNS_AS_APP "serviceAccountName: app"

static const char *fixed_text(struct arena *arena, const char *yaml)
{
    return fix_yaml(arena, yaml).sources.items[0]->raw;
}

Test(fix_text, only_the_namespace_changes)
{
    /* NS is what changes; "away" must stay. */
    static const char *const cases[] = {
        SVC BLOCK_CONFIG
        "  a: | # web.away.svc\n    é away\n    # web.away.svc\n    x web.NS.svc\n",
        SVC BLOCK_CONFIG "  a: |\r    x\r    web.NS.svc\r",
        SVC BLOCK_CONFIG "  a: >-\n    web.NS.svc\n    db.away.svc web.NS.svc\n",
        SVC BLOCK_CONFIG "  a: \"\\t\\u00e9\\\"web.NS.svc\\\" away\"\n  b: 'it''s web.NS.svc'\n",
        SVC BLOCK_CONFIG "  a: &away web.NS.svc\n  b: *away\n",
        SVC BLOCK_API "    namespace: &away !!str NS\n",
        ACCOUNT("app", "NS") WORKLOAD("app", UNSET, "", RUNS_AS_APP) BINDING(SUBJECT("app", "NS"))
            RBAC("Role", "NS", "") ROLE_BINDING("NS", "access", SUBJECT("app", "NS")),
        ACCOUNT("app", "NS") WORKLOAD("app", UNSET, "", RUNS_AS_APP)
            ROLE_BINDING("away", "theirs", SUBJECT("app", "NS")),
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (yaml, cases) {
        const char *fixed = fixed_text(arena, replace_all(arena, *yaml, "NS", "away"));
        cr_expect(text_equal(fixed, replace_all(arena, *yaml, "NS", OURS)), "%s", fixed);
    }
    arena_free(arena);
}

Test(fix_text, the_new_value_is_a_string)
{
    static const struct {
        const char *service, *before, *after;
    } cases[] = {
        {SVC, "", " ours"},
        {SVC, " ~", " ours"},
        {SVC, " ''", " 'ours'"},
        {SERVICE("web", "'123'"), " away", " \"123\""},
        {SERVICE("web", "'no'"), " away", " \"no\""},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const char *start = text_format(arena, "%s" BLOCK_API "    namespace:", row->service);
        cr_expect_str_eq(fixed_text(arena, text_format(arena, "%s%s\n", start, row->before)),
                         text_format(arena, "%s%s\n", start, row->after));
    }
    arena_free(arena);
}

Test(fix_text, an_empty_value_in_flow_style_is_filled_in)
{
    struct arena *arena = arena_new();
    const char *fixed = fixed_text(arena, SVC WEBHOOK("web", ""));
    cr_expect_str_eq(findings_on(arena, fixed), "");
    arena_free(arena);
}

Test(fix_text, what_is_not_safe_is_left_with_its_reason)
{
    static const struct {
        const char *yaml, *reason;
    } cases[] = {
        {SVC BLOCK_API "    namespace: &n away\n  other: *n\n", "alias"},
        {SVC BLOCK_CONFIG "  a: \"web.\\x61way.svc\"\n", "escapes"},
        {SVC BLOCK_API "    namespace: >\n      away\n    port: 443\n", "across lines"},
        {SVC BLOCK_API "    ? namespace\n    port: 443\n", "no colon"},
        {SVC CORE("APIService", "a", UNSET, "spec: {service: {name: web, namespace}}"), "no colon"},
        {SERVICE("web", "'a, port: 1'") WEBHOOK("web", "away"), "not a valid name"},
        {SVC SERVICE("web", "other") WEBHOOK("web", "away"), "no single correct namespace"},
        {SVC WORKLOAD("app", UNSET, "args: [--publish-service=away/web]", ""), "never rewritten"},
        {CORE("PersistentVolumeClaim", "data", "away", "")
             WORKLOAD("app", UNSET, "", "volumes: [{persistentVolumeClaim: {claimName: data}}]"),
         "parted from its volumes"},
        {"# Source: chart/crds/all.yaml\n" ACCOUNT("app", "away")
             WORKLOAD("a", "away", "", RUNS_AS_APP) WORKLOAD("b", UNSET, "", RUNS_AS_APP),
         "would have to move too"},
        {ACCOUNT("app", UNSET)
             WORKLOAD("a", "away", "envFrom: [{secretRef: {name: key}}]", RUNS_AS_APP),
         "only where it is now"},
        {SECRET("db", "staging") WORKLOAD("web", UNSET, "envFrom: [{secretRef: {name: db}}]", ""),
         "Secrets are never moved"},
        {CONFIG("staging", "") WORKLOAD("web", UNSET, USES_CONFIG, ""), "another environment"},
        {CUSTOM("Certificate", "staging", "secretName: db")
             WORKLOAD("web", UNSET, "envFrom: [{secretRef: {name: db}}]", ""),
         "another environment"},
        {CONFIG(UNSET, "")
             WORKLOAD("billing", "billing", USES_CONFIG, "volumes: [{configMap: {name: config}}]"),
         "another environment"},
        {WORKLOAD("web", UNSET, "", "") CORE("NetworkPolicy", "deny", "legacy",
                                             "spec: {podSelector: {matchLabels: {app: web}}}"),
         "another environment"},
        {CORE("Service", "web", UNSET, "spec: {selector: {app: web}}")
             WORKLOAD("web", UNSET, "args: [--to=web.away.svc]", ""),
         "their own Service"},
        {CORE("Service", "web, labels: {app: web}", "away", "spec: {selector: {app: web}}")
             CUSTOM("ServiceMonitor", UNSET,
                    "selector: {matchLabels: {app: web}}, namespaceSelector: {matchNames: [ours]}"),
         "may be what is misplaced"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct text_fix fix = fix_yaml(arena, row->yaml);
        cr_expect_str_eq(fix.sources.items[0]->raw, row->yaml);
        cr_assert(fix.problems.count, "%s", row->yaml);
        const char *details = strings_join(arena, &fix.problems.items[0].finding.details, " ");
        cr_expect(text_contains(details, row->reason), "%s in\n%s", details, row->yaml);
    }
    arena_free(arena);
}

Test(fix_text, an_edit_lands_after_characters_of_any_width)
{
    static const char before[] = "\xFE\xFF\xD8\x3D\xDE\x00\x00\xE9\xD8\x00\x00"
                                 "a\x00"
                                 "b";
    static const char after[] = "\xFE\xFF\xD8\x3D\xDE\x00\x00\xE9\xD8\x00\x00"
                                "x\x00"
                                "y\x00"
                                "b";
    struct arena *arena = arena_new();
    struct error err;
    const struct source *source = source_decode(arena, "a", before, sizeof before - 1, &err);
    struct source_edit edit = {.start = strcspn(source->text, "a"), .length = 1, .text = "xy"};
    source = source_edited(arena, source, &edit, 1, &err);
    cr_assert_eq(source->raw_length, sizeof after - 1);
    cr_expect_arr_eq(source->raw, after, sizeof after - 1);
    arena_free(arena);
}

Test(fix_text, a_chart_vouches_for_its_config_but_not_for_its_secrets)
{
    struct arena *arena = arena_new();
    const char *config =
        from_chart(arena, CONFIG("away", "") WORKLOAD("web", UNSET, USES_CONFIG, ""));
    cr_expect_str_eq(fixed_text(arena, config), replace_all(arena, config, "away", OURS));
    const char *secret =
        from_chart(arena, SECRET("db", "away")
                              WORKLOAD("web", UNSET, "envFrom: [{secretRef: {name: db}}]", ""));
    cr_expect_str_eq(fixed_text(arena, secret), secret);
    arena_free(arena);
}

Test(fix_text, a_dry_run_keeps_every_problem_and_says_which_would_be_left)
{
    struct arena *arena = arena_new();
    const char *yaml = SVC WEBHOOK("web", "away") BLOCK_CONFIG "  a: \"web.\\x61way.svc\"\n";
    struct text_fix fix = fix_yaml(arena, yaml);
    cr_assert_eq(fix.problems.count, 1);

    struct documents unfixed = documents_from(arena, TEST_FILE, yaml);
    text_fix_rewind(arena, &fix, &unfixed);
    cr_assert_eq(fix.problems.count, 2);
    cr_expect_null(fix.problems.items[0].refusal);
    cr_expect(text_contains(fix.problems.items[1].refusal, "escapes"));
    arena_free(arena);
}
