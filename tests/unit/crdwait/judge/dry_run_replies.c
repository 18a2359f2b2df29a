#include "tests/unit/crdwait/fixture.h"

#define INVALID "422 Widget \"w\" is invalid: spec.size: Required value"
#define BY_POLICY(why)                                                                             \
    "422 w is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: " why
#define BY_RBAC "403 w is forbidden: User \"u\" cannot create resource \"widgets\""

static void expect_reply(struct world world, const char *reply, const char *codes,
                         const char *parts)
{
    world.replies = REPLIES(reply);
    struct verdict verdict = judge_world(STAGE_ADMITTED, &world);
    expect_findings(reply, &verdict.findings, codes, parts);
}

struct reply_case {
    const char *reply, *codes, *parts;
};

Test(dry_run_replies, name_what_would_stop_any_object)
{
    static const struct reply_case cases[] = {
        {DENIED_BY("v"), ""},
        {INVALID, ""},
        {BY_POLICY("no"), ""},
        {BY_POLICY("failed to configure binding"), "dry-run-failed", "failed to configure"},
        {"404 namespaces \"shop\" not found", "namespace-missing",
         "did you mean 'shops'?|fix: kubectl create namespace shop"},
        {"403 unable to create new content in namespace shop", "namespace-terminating"},
        {"403 w is forbidden: exceeded quota: none, requested: 1", "quota-exceeded",
         "has no room|fix: kubectl describe resourcequota none -n shop"},
        {"403 w is forbidden: status unknown for quota: new, resources: count/widgets",
         "quota-exceeded", "has not counted this type yet"},
        {"405 create not allowed while custom resource definition is terminating",
         "crd-terminating"},
        {"404 the server could not find the requested resource", "not-in-discovery"},
        {BY_RBAC, "dry-run-forbidden", "warning[|create on widgets.example.com in namespace shop"},
        {"500 etcd is full", "dry-run-failed", "the server said: etcd is full|pass a real object"},
        {"503 service unavailable", "dry-run-failed"},
        {"0 connection reset", "no-connection"},
    };
    struct world world = {.live = WIDGET_CRD NAMESPACE("shops", "")};
    FOR_EACH_IN (row, cases)
        expect_reply(world, row->reply, row->codes, row->parts);
}

Test(dry_run_replies, name_what_is_wrong_with_the_users_object)
{
    static const struct reply_case cases[] = {
        {"201", ""},
        {DENIED_BY("v"), "object-denied",
         "widget.example.com/w -n shop|at file:2|The webhook 'v' refuses it: no"},
        {BY_POLICY("bad name"), "object-denied", "The admission policy 'p' refuses it: bad name"},
        {"403 w is forbidden: expression 'x' resulted in error: no such key", "object-denied",
         "matchConditions refuse it"},
        {INVALID, "object-invalid", "spec.size: Required value"},
        {"400 strict decoding error: unknown field \"spec.new\"", "object-invalid", "spec.new"},
        {"400 admission webhook \"v\" does not support dry run", "webhook-unchecked"},
        {BY_RBAC, "forbidden", "error[|create on widgets.example.com"},
        {"409 Operation cannot be fulfilled on w", "dry-run-failed",
         "Remove metadata.resourceVersion"},
    };
    struct world world = {.live = WIDGET_CRD, .file = WIDGET};
    FOR_EACH_IN (row, cases)
        expect_reply(world, row->reply, row->codes, row->parts);
}

Test(dry_run_replies, an_object_of_expect_denied_must_be_refused_by_a_webhook_or_policy)
{
    static const struct reply_case cases[] = {
        {DENIED_BY("v"), ""},
        {BY_POLICY("no"), ""},
        {"201", "object-not-denied"},
        {INVALID, "denied-by-schema"},
    };
    struct world world = {.live = WIDGET_CRD, .denied_file = WIDGET};
    FOR_EACH_IN (row, cases)
        expect_reply(world, row->reply, row->codes, row->parts);
}

Test(dry_run_replies, an_aggregated_type_need_not_offer_a_list)
{
    static const struct reply_case cases[] = {
        {"405 the server does not allow this method", ""},
        {"404 the server could not find the requested resource", ""},
        {"503 service unavailable", "api-unavailable", "service/api -n op does not exist"},
    };
    struct world world = {.live = SERVED_TYPE("widgets", "example.com", "Widget") API_SERVICE("")};
    FOR_EACH_IN (row, cases)
        expect_reply(world, row->reply, row->codes, row->parts);
}

#define UNKNOWN(field) "400 strict decoding error: unknown field \"" field "\""
#define CRD_WITH_SIZE                                                                              \
    WIDGET_CRD_WITH(                                                                               \
        "",                                                                                        \
        "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: "            \
        "{properties: {spec: {properties: {size: {type: integer}}}}}}}]",                          \
        ESTABLISHED)

Test(dry_run_replies, an_invalid_object_ends_the_wait_unless_a_crd_change_may_come)
{
    static const struct {
        const char *reply, *file;
        bool ends_wait;
    } cases[] = {
        {INVALID, WIDGET, true},
        {UNKNOWN("spec.szie"), WIDGET, true},
        {UNKNOWN("spec.replicas"), WIDGET, false},
        {UNKNOWN("spec.replicas"), CRD_WITH_SIZE WIDGET, true},
        {UNKNOWN("spec.size"), CRD_WITH_SIZE WIDGET, false},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {
            .live = CRD_WITH_SIZE, .file = row->file, .replies = REPLIES(row->reply)};
        struct verdicts verdicts = judge_all(STAGE_ADMITTED, &world);
        expect_findings(row->reply, &verdicts.items[0].findings, "object-invalid", NULL);
        expect_number(row->reply, verdicts.items[0].ends_wait, row->ends_wait);
    }
}

Test(dry_run_replies, never_repeat_a_value_of_a_secret)
{
    const struct example examples[] = {
        {"a denial",
         {.names_no_type = true,
          .file =
              DOCUMENT("v1", "Secret",
                       "metadata: {name: s}, stringData: {a: hunter2}, data: {b: c3dvcmRmaXNo}"),
          .live = SERVED_HOOK("Validating", ON_CORE("CREATE, UPDATE", "secrets")),
          .replies = REPLIES(DENIED_BY("h") " hunter2 or swordfish")},
         "object-denied",
         "no *** or ***"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}

Test(dry_run_replies, name_what_a_dropped_version_has_left_behind)
{
    static const struct reply_case cases[] = {
        {"500 request to convert CR to an invalid group/version: example.com/v0",
         "managed-fields-stale",
         "managedFields in "
         "v0|\"/metadata/managedFields/1/apiVersion\",\"value\":\"example.com/v1\""},
        {"500 request to convert CR from an invalid group/version: example.com/v0",
         "stored-version-dropped", "Put v0 back"},
    };
    struct world world = {
        .live = WIDGET_CRD, .file = WIDGET, .managed_versions = "example.com/v1,example.com/v0"};
    FOR_EACH_IN (row, cases)
        expect_reply(world, row->reply, row->codes, row->parts);
}
