#include "tests/unit/crdwait/fixture.h"

static const char *grades_of(const struct verdict *verdict)
{
    struct strings grades = {0};
    FOR_EACH (hook, &verdict->plan.hooks)
        VEC_ADD(scratch(), &grades, grade_names[hook->grade]);
    return joined(grades);
}

Test(webhook_grades, follow_from_how_far_the_dry_run_got)
{
    const struct {
        const char *reply, *grades; /* of m1, m2, v1, v2; at a url, unproved is unchecked */
    } cases[] = {
        {"201", "proved|proved|proved|proved"},
        {"409 widgets.example.com \"w\" already exists", "proved|proved|proved|proved"},
        {"403 w is forbidden: exceeded quota: none, requested: 1", "proved|proved|proved|proved"},
        {"422 Widget \"w\" is invalid: spec: Required value", "proved|proved|unchecked|unchecked"},
        {"422 w is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no",
         "proved|proved|unchecked|unchecked"},
        {DENIED_BY("m1"), "proved|unchecked|unchecked|unchecked"},
        {DENIED_BY("v2"), "proved|proved|unchecked|proved"},
        {CALL_FAILED("m2", "EOF"), "proved|down|unchecked|unchecked"},
        {"400 strict decoding error: unknown field", "unchecked|unchecked|unchecked|unchecked"},
        {"404 namespaces \"shop\" not found", "unchecked|unchecked|unchecked|unchecked"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {
            .live = WIDGET_CRD HOOK("Validating", "v1", "") HOOK("Mutating", "m2", "")
                HOOK("Mutating", "m1", "") HOOK("Validating", "v2", ""),
            .replies = REPLIES(row->reply),
        };
        struct verdict verdict = judge_world(STAGE_ADMITTED, &world);
        expect_text(row->reply, grades_of(&verdict), row->grades);
    }
}

#define V(fields) HOOK("Validating", "v", fields)
#define IGNORED WIDGET_CRD V(AT_SERVICE FAILS_OPEN)
#define CONVERTING_CRD WIDGET_CRD_WITH("", WITH_V2 CONVERTS, ESTABLISHED)
#define SAME_NAME                                                                                  \
    HOOK_IN("Mutating", "a", "same", AT_SERVICE) HOOK_IN("Validating", "b", "same", AT_SERVICE)

static const struct hook_calls no_call = {0};
static const struct hook_calls answered = {.answered = 1};
static const struct hook_calls failed = {.failed = 1};

Test(webhook_grades, rest_on_the_best_evidence_there_is)
{
    const struct {
        const char *about;
        struct world world;
        const char *grades, *codes, *parts;
    } cases[] = {
        {"fails open, at a url",
         {.live = WIDGET_CRD V(FAILS_OPEN)},
         "unchecked",
         "webhook-unchecked",
         "outside the cluster|permission to get /metrics"},
        {"has conditions, at a url",
         {.live = WIDGET_CRD V("matchConditions: [{}]")},
         "unchecked",
         "webhook-unchecked",
         "matchConditions"},
        {"selects a namespace that cannot be read",
         {.live = WIDGET_CRD V("namespaceSelector: {matchLabels: {a: b}}"),
          .forbidden = "namespaces"},
         "unchecked",
         "webhook-unchecked"},
        {"fails open, with a ready pod",
         {.live = IGNORED SERVICE READY_ENDPOINT},
         "inferred",
         "webhook-inferred",
         "warning[|failurePolicy: Ignore"},
        {"its endpoints cannot be read",
         {.live = IGNORED SERVICE, .forbidden = "endpointslices"},
         "unchecked",
         "webhook-unchecked",
         "you lack the permission list on endpointslices"},
        {"fails open, with no pod",
         {.live = IGNORED SERVICE},
         "down",
         "webhook-no-endpoints",
         "stored without it (failurePolicy: Ignore)"},
        {"fails open, with a ready pod and no caBundle",
         {.live = WIDGET_CRD V(AT_SERVICE_WITH("") FAILS_OPEN) SERVICE READY_ENDPOINT},
         "down",
         "webhook-ca-empty"},
        {"fails open, with a placeholder caBundle",
         {.live = WIDGET_CRD V(AT_SERVICE_WITH("Cg==") FAILS_OPEN) SERVICE READY_ENDPOINT},
         "down",
         "webhook-ca-wrong",
         "holds no certificate"},
        {"fails open, with an expired CA",
         {.live = IGNORED SERVICE READY_ENDPOINT, .wall_time = NEVER},
         "down",
         "webhook-certificate-expired"},
        {"the server counts an answer",
         {.live = IGNORED SERVICE READY_ENDPOINT, .counted = &answered},
         "proved",
         ""},
        {"the server counts a failure",
         {.live = IGNORED SERVICE READY_ENDPOINT, .counted = &failed},
         "down",
         "webhook-failing"},
        {"headless, and the server counts an answer",
         {.live = IGNORED SERVICE_IN("op", "clusterIP: None") READY_ENDPOINT, .counted = &answered},
         "proved",
         ""},
        {"a pass with no pod, before the server has taken it up",
         {.live = WIDGET_CRD V(AT_SERVICE) SERVICE, .counted = &no_call},
         "down",
         "webhook-no-endpoints"},
        {"a pass with no pod, which the counters confirm",
         {.live = WIDGET_CRD V(AT_SERVICE) SERVICE, .counted = &answered},
         "proved",
         ""},
        {"dead, behind a webhook that denies",
         {.live = WIDGET_CRD HOOK("Mutating", "m", "") V(AT_SERVICE) SERVICE,
          .replies = REPLIES(DENIED_BY("m"))},
         "proved|down",
         "webhook-no-endpoints",
         "validating webhook 'v'"},
        {"selects a namespace that the file will create",
         {.live = WIDGET_CRD NAMESPACE("shop", "")
              SERVICE V(AT_SERVICE "namespaceSelector: {matchLabels: {a: b}}"),
          .file = NAMESPACE("new", "a: b") WIDGET_WITH("v1", "namespace: new")},
         "down",
         "webhook-no-endpoints"},
        {"two with one name and one Service",
         {.live = WIDGET_CRD SAME_NAME SERVICE,
          .replies = REPLIES(CALL_FAILED("same", "connection refused"))},
         "down|down",
         "webhook-no-endpoints"},
        {"one of two with one name denies",
         {.live = WIDGET_CRD SAME_NAME SERVICE READY_ENDPOINT,
          .replies = REPLIES(DENIED_BY("same"))},
         "proved|inferred",
         "webhook-inferred"},
        {"takes the user's object, and crashes on a synthetic one",
         {.live = CONVERTING_CRD V(""),
          .file = WIDGET,
          .replies = REPLIES("201", CALL_FAILED("v", "EOF"), "200")},
         "proved|proved",
         ""},
        {"takes the user's object, and then refuses connections",
         {.live = CONVERTING_CRD V(""),
          .file = WIDGET,
          .replies = REPLIES("201", CALL_FAILED("v", "connection refused"), "200")},
         "down|proved",
         "webhook-refused"},
        {"crashes on one of two synthetic objects",
         {.live = CONVERTING_CRD V(""), .replies = REPLIES("201", CALL_FAILED("v", "EOF"), "200")},
         "down|proved",
         "webhook-failing"},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(STAGE_ADMITTED, &row->world);
        expect_text(row->about, grades_of(&verdict), row->grades);
        expect_findings(row->about, &verdict.findings, row->codes, row->parts);
    }
}

Test(webhook_grades, blame_no_webhook_for_what_it_never_saw_and_miss_none_that_is_called)
{
    const struct example examples[] = {
        {"a mutating policy trips over our object",
         {.live = WIDGET_CRD SERVED_HOOK("Mutating", ""),
          .replies = REPLIES("403 policy 'p' with binding 'b' denied request: no such key")},
         "webhook-inferred"},
        {"the tunnel is broken",
         {.live = WIDGET_CRD SERVED_HOOK("Mutating", ""),
          .replies = REPLIES(CALL_FAILED(
              "h", "proxy error from 127.0.0.1:6443 while dialing 10.0.0.1:9443, code 502"))},
         "tunnel-broken"},
        {"the rule names a version that is not served",
         {.live = WIDGET_CRD_WITH("", "versions: [" V1 ", {name: v0}]", ESTABLISHED)
              HOOK("Mutating", "h", AT_SERVICE FAILS_OPEN RULE("CREATE", "v0", "widgets", ""))},
         "webhook-service-missing"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}
