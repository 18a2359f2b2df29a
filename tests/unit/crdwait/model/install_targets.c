#include "tests/unit/crdwait/fixture.h"

#define CONFIG_MAP(metadata) DOCUMENT("v1", "ConfigMap", "metadata: {name: c, " metadata "}")
#define CLUSTER CORE_TYPES WIDGET_CRD NAMESPACE("shop", "")
#define GUARD(fields)                                                                              \
    HOOK("Validating", "h", AT_SERVICE ON_CORE("CREATE, UPDATE", "configmaps") fields "")
#define BACKEND SERVICE READY_ENDPOINT
#define POLICY                                                                                     \
    SERVED_TYPE("validatingadmissionpolicies", "admissionregistration.k8s.io",                     \
                "ValidatingAdmissionPolicy")                                                       \
    DOCUMENT("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy",                       \
             "metadata: {name: p}, spec: {matchConstraints: {resourceRules: [{apiGroups: [''], "   \
             "apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]}}")
#define BY_RBAC "403 c is forbidden: User \"u\" cannot create resource \"configmaps\""
#define REFUSED CALL_FAILED("h", "connection refused")

Test(install_targets, a_built_in_object_is_tried_if_admission_may_stop_it)
{
    static const struct {
        const char *about;
        struct world world;
        bool is_tried;
    } cases[] = {
        {"nothing guards it", {.live = CLUSTER}, false},
        {"a webhook", {.live = CLUSTER GUARD("")}, true},
        {"a webhook for other labels",
         {.live = CLUSTER GUARD("objectSelector: {matchLabels: {a: b}}")},
         false},
        {"a webhook for the labels that it is stored with",
         {.live = CLUSTER GUARD("objectSelector: {matchLabels: {a: b}}")
              CONFIG_MAP("namespace: shop, labels: {a: b}")},
         true},
        {"a policy", {.live = CLUSTER POLICY}, true},
        {"unknown webhooks", {.live = CLUSTER, .forbidden = "mutatingwebhookconfigurations"}, true},
        {"no namespace", {.live = CORE_TYPES WIDGET_CRD}, true},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = row->world;
        world.file = CONFIG_MAP("");
        world.names_no_type = true;
        struct verdict verdict = judge_world(STAGE_ADMITTED, &world);
        expect_number(row->about, verdict.is_probed, row->is_tried);
        expect_number(row->about, (int64_t)verdict.plan.unguarded_objects, !row->is_tried);
    }
}

Test(install_targets, the_reply_for_a_built_in_object_counts_if_the_apply_would_get_it)
{
    const struct example examples[] = {
        {"it passes", {.live = CLUSTER GUARD("") BACKEND, .file = CONFIG_MAP("")}, ""},
        {"its webhook is down",
         {.live = CLUSTER GUARD("") SERVICE,
          .names_no_type = true,
          .file = CONFIG_MAP(""),
          .replies = REPLIES(REFUSED)},
         "webhook-no-endpoints"},
        {"its webhook is down and fails open",
         {.live = CLUSTER GUARD(FAILS_OPEN), .file = CONFIG_MAP("")},
         "webhook-service-missing"},
        {"it is denied",
         {.live = CLUSTER GUARD("") BACKEND,
          .names_no_type = true,
          .file = CONFIG_MAP(""),
          .replies = REPLIES(DENIED_BY("h"))},
         "object-denied",
         "configmap/c -n shop"},
        {"no permission",
         {.live = CLUSTER GUARD("") BACKEND,
          .names_no_type = true,
          .file = CONFIG_MAP(""),
          .replies = REPLIES(BY_RBAC)},
         "not-tried|webhook-inferred",
         "note[not-tried]|create on configmaps|note[webhook-inferred]"},
        {"it needs another object of the file",
         {.live = CLUSTER POLICY,
          .names_no_type = true,
          .file = CONFIG_MAP("") DOCUMENT("v1", "ServiceAccount", "metadata: {name: app}"),
          .replies = REPLIES("403 c is forbidden: serviceaccount \"app\" not found")},
         "not-tried",
         "it needs serviceaccount/app"},
        {"it needs an object that nothing creates",
         {.live = CLUSTER POLICY,
          .names_no_type = true,
          .file = CONFIG_MAP(""),
          .replies = REPLIES("403 c is forbidden: serviceaccount \"app\" not found")},
         "dry-run-failed"},
        {"it is a Helm hook",
         {.live = CLUSTER GUARD(""), .file = CONFIG_MAP("annotations: {helm.sh/hook: test}")},
         ""},
        {"its version is gone",
         {.live = CLUSTER,
          .file = DOCUMENT("policy/v1beta1", "PodSecurityPolicy", "metadata: {name: p}")},
         "version-not-served",
         "error[|has no kind PodSecurityPolicy.policy"},
    };
    EXPECT_EXAMPLES(STAGE_ADMITTED, examples);
}

#define POD_HOOK(operation, fields)                                                                \
    HOOK("Mutating", "h", AT_SERVICE ON_CORE(operation, "pods") fields "")
#define HOOK_DEPLOYMENT(status) WORKLOAD("Deployment", "op", "hook", "", status)
#define INSTALLED(hook) .names_no_type = true, .file = "" hook "", .live = CLUSTER hook ""

Test(install_targets, each_webhook_of_an_install_is_proved_without_a_crd)
{
    const struct example examples[] = {
        {"it answers", {INSTALLED(POD_HOOK("CREATE", "")) BACKEND}, ""},
        {"it is down",
         {INSTALLED(POD_HOOK("CREATE", "")) SERVICE, .replies = REPLIES(REFUSED)},
         "webhook-no-endpoints"},
        {"another webhook fails first",
         {INSTALLED(POD_HOOK("CREATE", "")) BACKEND, .replies = REPLIES(CALL_FAILED("x", "EOF"))},
         "webhook-inferred"},
        {"it guards only deletes, and is down",
         {INSTALLED(POD_HOOK("DELETE", "")) SERVICE},
         "webhook-no-endpoints"},
        {"it guards only deletes",
         {INSTALLED(POD_HOOK("DELETE", "")) BACKEND},
         "webhook-inferred",
         "note["},
        {"it selects another namespace",
         {INSTALLED(POD_HOOK("CREATE", "namespaceSelector: {matchLabels: {a: b}}"))
              BACKEND NAMESPACE("meshed", "a: b"),
          .namespace = "shop"},
         ""},
        {"it is not registered",
         {.names_no_type = true, .file = POD_HOOK("CREATE", ""), .live = CLUSTER},
         "webhook-missing"},
        {"another is required",
         {INSTALLED(POD_HOOK("CREATE", "")) BACKEND, .required_webhook = "other"},
         "webhook-missing",
         "No webhook 'other'"},
        {"its workload is rolling out",
         {.names_no_type = true,
          .file = POD_HOOK("CREATE", "") HOOK_DEPLOYMENT(""),
          .live = CLUSTER POD_HOOK("CREATE", "")
              BACKEND HOOK_DEPLOYMENT("availableReplicas: 1, replicas: 2, updatedReplicas: 1")},
         "controller-unavailable"},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}

#define AVAILABLE(status)                                                                          \
    API_SERVICE("conditions: [{type: Available, status: '" status "', reason: Why}]")
#define BY_NAME .name = "apiservice/v1.example.com"

Test(install_targets, an_api_service_is_awaited_by_name_or_from_the_file)
{
    const struct example examples[] = {
        {"it is available", {BY_NAME, .live = AVAILABLE("True")}, ""},
        {"it is down",
         {BY_NAME, .live = AVAILABLE("False")},
         "api-unavailable",
         "(Why)|service/api -n op"},
        {"it is absent", {BY_NAME, .live = ""}, "api-unavailable", "apiservice/v1.example.com"},
        {"it is unreadable", {BY_NAME, .live = "", .forbidden = "apiservices"}, "forbidden"},
        {"it is unreadable, but in discovery",
         {BY_NAME, .live = WIDGET_CRD, .forbidden = "apiservices"},
         ""},
        {"it came with the file, and is unreadable",
         {.names_no_type = true, .file = API_SERVICE(""), .live = "", .forbidden = "apiservices"},
         "not-tried"},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}
