#include "tests/unit/crdwait/fixture.h"

Test(webhook_errors, tell_the_faults_of_a_call_apart)
{
    static const struct {
        const char *error, *code;
    } cases[] = {
        {"service \"x\" not found", "webhook-service-missing"},
        {"no service port 9 found for service \"x\"", "webhook-port-wrong"},
        {"no endpoints available for service \"x\"", "webhook-no-endpoints"},
        {"dial tcp 127.0.0.9:443: connect: connection refused", "webhook-refused"},
        {"x509: certificate signed by unknown authority", "webhook-ca-wrong"},
        {"x509: certificate has expired or is not yet valid", "webhook-certificate-expired"},
        {"x509: certificate is valid for a, not b", "webhook-certificate-name"},
        {"context deadline exceeded", "webhook-timeout"},
        {"the server could not find the requested resource", "webhook-failing"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->error, call_fault(NULL, NULL, row->error)->code, row->code);
}

#define GUARDED_WITH(ca) WIDGET_CRD HOOK("Validating", "v", AT_SERVICE_WITH(ca))
#define FAILS(why) REPLIES(CALL_FAILED("v", why))

Test(webhook_errors, are_explained_with_the_clusters_objects)
{
    const struct example examples[] = {
        {"refused, with a ready pod",
         {.live = GUARDED_WITH(CA_BUNDLE) SERVICE READY_ENDPOINT,
          .replies = FAILS("connection refused")},
         "webhook-refused",
         "targetPort|kubectl logs -n op -l app=hook"},
        {"refused, with no pod and no caBundle",
         {.live = GUARDED_WITH("") SERVICE, .replies = FAILS("connection refused")},
         "webhook-no-endpoints",
         "also, the caBundle in validatingwebhookconfiguration/v is empty"},
        {"an unknown authority, with no caBundle",
         {.live = GUARDED_WITH("") SERVICE READY_ENDPOINT,
          .replies = FAILS("signed by unknown authority")},
         "webhook-ca-empty",
         "is empty; the operator or its installer should fill it in"},
        {"an unknown authority, with a caBundle",
         {.live = GUARDED_WITH(CA_BUNDLE) SERVICE READY_ENDPOINT,
          .replies = FAILS("signed by unknown authority")},
         "webhook-ca-wrong",
         "is of another CA"},
        {"a webhook that we have not seen",
         {.live = WIDGET_CRD, .replies = FAILS("EOF")},
         "webhook-failing",
         "The webhook 'v' fails when it is called|the server said: EOF"},
        {"a crash on a made-up object",
         {.live = GUARDED_WITH(CA_BUNDLE) SERVICE READY_ENDPOINT, .replies = FAILS("EOF")},
         "webhook-failing",
         "that crdwait made up, so whether an apply works is unknown|pass a real object"},
        {"a crash on the user's object",
         {.live = GUARDED_WITH(CA_BUNDLE) SERVICE READY_ENDPOINT,
          .file = WIDGET,
          .replies = FAILS("EOF")},
         "webhook-failing",
         "so an apply would fail"},
        {"a wrong path",
         {.live = GUARDED_WITH(CA_BUNDLE) SERVICE READY_ENDPOINT,
          .replies = FAILS("the server could not find the requested resource")},
         "webhook-failing",
         "so an apply would fail"},
        {"conversion",
         {.live = WIDGET_CRD_WITH("", WITH_V2 CONVERTS, ESTABLISHED),
          .replies = REPLIES("201", "500 conversion webhook for Widget failed: EOF")},
         "webhook-failing",
         "The conversion webhook fails|in another version than the stored one"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}
