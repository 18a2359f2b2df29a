#include "common/model/admission.h"
#include "common/model/pod.h"
#include "common/model/webhook.h"
#include "tests/unit/common/check.h"

Test(admission, goes_by_the_first_phrase_and_then_by_the_status)
{
    static const struct {
        int status;
        const char *message;
        enum admission_outcome outcome;
        const char *name;
    } cases[] = {
        {201, NULL, ADMISSION_PASSED},
        {409, "widgets.example.com \"w\" already exists", ADMISSION_PASSED},
        {0, "cannot connect", ADMISSION_NO_ANSWER},
        {404, "404 page not found", ADMISSION_NOT_SERVED},
        {404, "namespaces \"x\" not found", ADMISSION_NAMESPACE_MISSING},
        {409, "admission webhook \"h\" denied the request: it already exists", ADMISSION_DENIED,
         "h"},
        {500, "admission webhook \"h\" denied the request: failed calling webhook \"x\": EOF",
         ADMISSION_DENIED, "h"},
        {500, "Internal error occurred: failed calling webhook \"h\": the server could not find it",
         ADMISSION_WEBHOOK_FAILED, "h"},
        {500, "conversion webhook for a.io/v2, Kind=W failed: EOF", ADMISSION_CONVERSION_FAILED},
        {422,
         "w \"a\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no",
         ADMISSION_POLICY_DENIED, "p"},
        {422, "W \"a\" is invalid: spec: exceeded quota: x, says a rule", ADMISSION_INVALID},
        {403, "w \"a\" is forbidden: exceeded quota: q, requested: 1", ADMISSION_QUOTA_EXCEEDED,
         "q"},
        {403, "w is forbidden: User \"u\" cannot create resource", ADMISSION_FORBIDDEN},
        {405, "create not allowed while custom resource definition is terminating",
         ADMISSION_CRD_TERMINATING},
        {503, "service unavailable", ADMISSION_API_UNAVAILABLE},
        {500, "something new", ADMISSION_OTHER},
        {403, "pods \"p\" is forbidden: violates PodSecurity", ADMISSION_REFUSED},
        {403, "w is forbidden: not yet ready to handle request", ADMISSION_OTHER},
    };
    FOR_EACH_IN (row, cases) {
        struct admission admission = admission_classify(scratch(), row->status, row->message);
        expect_number(text_or(row->message, "success"), admission.outcome, row->outcome);
        expect_text(text_or(row->message, "success"), admission.name, row->name);
    }
}

Test(webhook, matches_resources_as_the_server_does)
{
    static const struct {
        const char *pattern;
        bool pods, eviction;
    } cases[] = {
        {"pods", true, false},
        {"*", true, false},
        {"*/*", true, true},
        {"pods/*", true, true},
        {"pods/eviction", false, true},
        {"*/eviction", false, true},
        {"pods/status", false, false},
        {"pod", false, false},
    };
    FOR_EACH_IN (row, cases) {
        const char *text = text_format(scratch(),
                                       "{webhooks: [{rules: [{apiGroups: [''], apiVersions: [v1], "
                                       "operations: ['*'], resources: ['%s']}]}]}",
                                       row->pattern);
        const struct webhook *hook =
            webhook_config_from(scratch(), from_yaml(text), true).hooks.items;
        expect_number(row->pattern,
                      !!webhook_matching_rule(hook, &(struct admission_request){"CREATE", &PODS}),
                      row->pods);
        expect_number(
            row->pattern,
            !!webhook_matching_rule(hook, &(struct admission_request){.operation = "CREATE",
                                                                      .resource = &PODS,
                                                                      .subresource = "eviction"}),
            row->eviction);
    }
}

Test(pod, says_why_it_is_not_ready)
{
    static const struct {
        const char *status, *problem;
    } cases[] = {
        {"conditions: [{type: Ready, status: 'True'}]", NULL},
        {"conditions: [{type: PodScheduled, status: 'False', message: no room}]",
         "is Unschedulable: no room"},
        {"initContainerStatuses: [{name: i, state: {waiting: {reason: ErrImagePull}}}]",
         "is in ErrImagePull (container 'i')"},
        {"containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}, lastState: "
         "{terminated: {exitCode: 137, reason: OOMKilled}}}]",
         "is in CrashLoopBackOff: container 'c' ended with exit code 137 (OOMKilled)"},
        {"phase: Running", "is running but not Ready"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->status,
                    pod_problem(scratch(), from_yaml(text_format(
                                               scratch(), "{spec: {nodeName: a}, status: {%s}}",
                                               row->status))),
                    row->problem);
}

Test(admission, leaves_out_the_objects_that_a_message_quotes)
{
    static const struct {
        const char *message, *kept;
    } cases[] = {
        {"spec.size: Invalid value: 5: too big", "spec.size: Invalid value: 5: too big"},
        {"patch: Invalid value: \"{\\\"a\\\":\\\"s3cret: x\\\"}\": unknown field",
         "patch: Invalid value: (left out): unknown field"},
        {"patch: Invalid value: \"map[a:s3cret]\": no", "patch: Invalid value: (left out): no"},
        {"Invalid value: \"{unfinished", "Invalid value: (left out)"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->message, without_quoted_objects(scratch(), row->message), row->kept);
}
