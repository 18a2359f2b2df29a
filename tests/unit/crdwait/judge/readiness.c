#include "tests/unit/crdwait/fixture.h"

Test(readiness, goes_no_further_than_the_stage_that_is_asked_for)
{
    static const struct {
        enum stage stage;
        const char *name, *codes;
    } cases[] = {
        {STAGE_ESTABLISHED, "widgets.v2.example.com", ""},
        {STAGE_SERVED, "widgets.v1.example.com", ""},
        {STAGE_ADMITTED, "widgets.v1.example.com", "dry-run-failed"},
        {STAGE_READY, "widgets.v1.example.com", "dry-run-failed|no-controller"},
        {STAGE_READY, "widgets.v2.example.com", "version-not-served"},
        {STAGE_READY, "gadgets.example.com", "crd-missing"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {.name = row->name, .live = WIDGET_CRD, .replies = REPLIES("500 no")};
        struct verdict verdict = judge_world(row->stage, &world);
        expect_findings(stage_names[row->stage], &verdict.findings, row->codes, NULL);
    }
}

Test(readiness, says_whether_waiting_can_help)
{
    const char *const *denied = REPLIES(DENIED_BY("v"));
    const struct {
        const char *about;
        struct world world;
        bool ends_wait;
        int64_t permanent_errors;
    } cases[] = {
        {"a denial", {.live = WIDGET_CRD, .file = WIDGET, .replies = denied}, true, 0},
        {"a denial that is allowed",
         {.live = WIDGET_CRD, .file = WIDGET, .replies = denied, .allow = "object-denied"},
         false,
         0},
        {"a denial before the controller is up",
         {.live = WIDGET_CRD, .file = WIDGET, .replies = denied, .controller = "deploy/manager"},
         false,
         0},
        {"a denial before a required webhook is registered",
         {.live = WIDGET_CRD, .file = WIDGET, .replies = denied, .required_webhook = "m"},
         false,
         0},
        {"the schema refuses an object of --expect-denied",
         {.live = WIDGET_CRD, .denied_file = WIDGET, .replies = REPLIES("422 no")},
         false,
         1},
        {"a webhook that can never be checked",
         {.live = WIDGET_CRD HOOK("Validating", "v", FAILS_OPEN)},
         false,
         1},
        {"a webhook that a permission would let us check",
         {.live = WIDGET_CRD HOOK("Validating", "v", AT_SERVICE FAILS_OPEN),
          .forbidden = "services"},
         false,
         0},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(STAGE_READY, &row->world);
        expect_number(row->about, verdict.ends_wait, row->ends_wait);
        expect_number(row->about, (int64_t)verdict.permanent_errors, row->permanent_errors);
    }
}
