#include "tests/unit/crdwait/fixture.h"

/* "synthetic v1|synthetic v2 in guarded a=b". The context's namespace is left out. */
static const char *describe_probes(const struct probe_plan *plan)
{
    static const char *const kinds[] = {
        [PROBE_USER_OBJECT] = "user's", [PROBE_SYNTHETIC] = "synthetic", [PROBE_STORED] = "stored",
        [PROBE_READ] = "read",          [PROBE_CONVERT] = "convert",
    };
    struct buf probes = buf_new(scratch());
    FOR_EACH (probe, plan) {
        buf_separate(&probes, "|");
        buf_format(&probes, "%s %s", kinds[probe->kind], probe->attributes.version);
        if (!text_equal(probe->attributes.namespace, "shop"))
            buf_format(&probes, " in %s", probe->attributes.namespace);
        FOR_EACH (label, &probe->attributes.labels)
            buf_format(&probes, " %s=%s", label->key, label->value);
    }
    return buf_text(&probes);
}

#define M(fields) HOOK("Mutating", "m", fields)
#define TWO_VERSIONS WIDGET_CRD_WITH("", WITH_V2, ESTABLISHED)
#define ONLY_V2 RULE("CREATE", "v2", "widgets", "")
#define SELECTS_OBJECTS "objectSelector: {matchLabels: {a: b}}"
#define SELECTS_NAMESPACES "namespaceSelector: {matchLabels: {guard: x}}"
#define TWO_NAMESPACES NAMESPACE("shop", "") NAMESPACE("guarded", "guard: x")

Test(probe_plan, has_a_probe_for_each_webhook_that_the_next_apply_would_call)
{
    static const struct {
        const char *about;
        struct world world;
        const char *probes;
        int64_t hooks;
    } cases[] = {
        {"any request", {.live = WIDGET_CRD M("")}, "synthetic v1", 1},
        {"labels", {.live = WIDGET_CRD M(SELECTS_OBJECTS)}, "synthetic v1|synthetic v1 a=b", 1},
        {"labels that the user's object lacks",
         {.live = WIDGET_CRD M(SELECTS_OBJECTS), .file = WIDGET},
         "user's v1",
         0},
        {"updates",
         {.live = WIDGET_CRD M(RULE("UPDATE", "v1", "widgets", ""))},
         "synthetic v1|stored v1",
         1},
        {"creates, where the user's object may be an update",
         {.live = WIDGET_CRD M(RULE("CREATE", "v1", "widgets", "")), .file = WIDGET},
         "user's v1|synthetic v1",
         1},
        {"an equivalent version", {.live = TWO_VERSIONS M(ONLY_V2)}, "synthetic v1", 1},
        {"an exact version",
         {.live = TWO_VERSIONS M(ONLY_V2 "matchPolicy: Exact")},
         "synthetic v1|synthetic v2",
         1},
        {"an exact version that the name rules out",
         {.live = TWO_VERSIONS M(ONLY_V2 "matchPolicy: Exact"), .name = "widgets.v1.example.com"},
         "synthetic v1",
         0},
        {"another namespace",
         {.live = WIDGET_CRD TWO_NAMESPACES M(SELECTS_NAMESPACES)},
         "synthetic v1|synthetic v1 in guarded",
         1},
        {"a namespace that -n names",
         {.live = WIDGET_CRD TWO_NAMESPACES M(SELECTS_NAMESPACES), .namespace = "guarded"},
         "synthetic v1 in guarded",
         1},
        {"a namespace that -n rules out",
         {.live = WIDGET_CRD TWO_NAMESPACES M(SELECTS_NAMESPACES), .namespace = "shop"},
         "synthetic v1",
         0},
        {"a namespace that the file will create",
         {.live = WIDGET_CRD NAMESPACE("shop", "") M(SELECTS_NAMESPACES),
          .file = NAMESPACE("new", "guard: x") WIDGET_WITH("v1", "namespace: new")},
         "user's v1",
         1},
        {"a label that a mutation adds, if it fails open",
         {.live = WIDGET_CRD M(FAILS_OPEN SELECTS_OBJECTS),
          .file = WIDGET,
          .final_labels = "{a: b}"},
         "user's v1",
         1},
        {"another label that a mutation adds",
         {.live = WIDGET_CRD M(FAILS_OPEN SELECTS_OBJECTS),
          .file = WIDGET,
          .final_labels = "{a: c}"},
         "user's v1",
         0},
        {"a subresource",
         {.live = WIDGET_CRD M(RULE("'*'", "v1", "widgets/status", ""))},
         "synthetic v1",
         0},
        {"deletes", {.live = WIDGET_CRD M(RULE("DELETE", "v1", "widgets", ""))}, "synthetic v1", 0},
        {"another scope",
         {.live = WIDGET_CRD M(RULE("'*'", "v1", "widgets", "scope: Cluster"))},
         "synthetic v1",
         0},
        {"another type",
         {.live = WIDGET_CRD M(RULE("'*'", "v1", "gadgets", ""))},
         "synthetic v1",
         0},
        {"conversion",
         {.live = WIDGET_CRD_WITH("", WITH_V2 CONVERTS, ESTABLISHED)},
         "synthetic v1|synthetic v2|convert v2",
         1},
        {"conversion, which the user's object tries",
         {.live = WIDGET_CRD_WITH("",
                                  "versions: [" V1 ", {name: v2, served: true}, "
                                  "{name: v3, served: true}], " CONVERTS,
                                  ESTABLISHED),
          .file = WIDGET WIDGET_WITH("v3", "")},
         "user's v1|user's v3|convert v3",
         1},
        {"an aggregated type",
         {.live = SERVED_TYPE("widgets", "example.com", "Widget") API_SERVICE("") M("")},
         "read v1",
         1},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(STAGE_ADMITTED, &row->world);
        expect_text(row->about, describe_probes(&verdict.plan), row->probes);
        expect_number(row->about, (int64_t)verdict.plan.hooks.count, row->hooks);
    }
}
