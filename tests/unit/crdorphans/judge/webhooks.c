#include "common/model/webhook_health.h"
#include "tests/unit/crdorphans/scan_fixture.h"

/* A self-signed certificate that expires in 2036. */
#define GOOD_CA                                                                                    \
    "caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSFNNSUdGQWhRd2hYaHNRVFF4QkxKYUpWdG5OdE"     \
    "xzYXBOQi96QUZCZ01yWlhBd0RERUtNQWdHQTFVRUF3d0IKWXpBZUZ3MHlOakV5TWpjeE1UUXdNalZhRncwek5qRX"     \
    "lNalF4TVRRd01qVmFNQXd4Q2pBSUJnTlZCQU1NQVdNdwpLakFGQmdNclpYQURJUURKazczdVcvZFBxaTlrNkRCbD"     \
    "IrWDZ1eDJ0b1Faci92bzY4YkUzVWV0Z1NqQUZCZ01yClpYQURRUUExYlZSOU9pdi9ma2tIbXNuUi84dXI4Rm5UcE"     \
    "NkZS9SVjVtamRPTFZoWGsxdkNxNm1IY1VmeVpEa28KeHZiYm5KUDM4MDBHTlprR2k0VWZEbkRqY1FVQwotLS0tLU"     \
    "VORCBDRVJUSUZJQ0FURS0tLS0tCg==, "
#define BAD_CA "caBundle: cGxhY2Vob2xkZXI=, "
#define TO_SERVICE "service: {namespace: ns, name: hook}"
#define TO_URL "url: 'https://hook.example'"
#define HOOK(client, more)                                                                         \
    "ValidatingWebhookConfiguration/c: {webhooks: [{name: h, rules: [{apiGroups: [y.io]}], "       \
    "clientConfig: {" client "}, " more "}]}, "
#define CONVERTS(client)                                                                           \
    W_CRD("spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {" client "}}}}")
#define SERVICE(spec) "Service/hook: {spec: {ports: [{port: 443}], " spec "}}, "
#define READY                                                                                      \
    "EndpointSlice/s: {metadata: {labels: {kubernetes.io/service-name: hook}}, "                   \
    "ports: [{name: ''}], endpoints: [{conditions: {ready: true}}]}"

Test(webhooks, an_admission_webhook_needs_its_service_and_a_certificate)
{
    static const struct scan_case cases[] = {
        {HOOK(GOOD_CA TO_SERVICE, "") SERVICE("") READY, ""},
        {HOOK(GOOD_CA TO_SERVICE, ""), "admission-webhook-down:error", "ns/hook does not exist"},
        {HOOK(GOOD_CA TO_SERVICE, "failurePolicy: Ignore"), "admission-webhook-down:warning",
         "go unchecked"},
        {HOOK(GOOD_CA TO_SERVICE, "") SERVICE(""), "admission-webhook-down:error",
         "no ready endpoint"},
        {HOOK(GOOD_CA TO_SERVICE, "") "Service/hook: {}", "admission-webhook-down:error",
         "no port 443"},
        {HOOK(BAD_CA TO_SERVICE, "") SERVICE("") READY, "admission-webhook-down:error",
         "holds no certificate"},
        {HOOK(BAD_CA TO_URL, ""), "admission-webhook-down:error", "holds no certificate"},
        {HOOK(GOOD_CA TO_SERVICE, "") SERVICE("clusterIP: None"), "admission-webhook-down:error",
         "no ready endpoint"},
        {HOOK(TO_URL, ""), "webhook-unchecked:note"},
        {HOOK(GOOD_CA TO_SERVICE, "") SERVICE("type: ExternalName"), "webhook-unchecked:note"},
    };
    EXPECT_SCANS(check_admission_webhooks, cases);
}

Test(webhooks, what_some_servers_can_call_is_a_warning_even_with_strict)
{
    static const char *const cases[][2] = {
        {HOOK(GOOD_CA TO_SERVICE, "") SERVICE("clusterIP: None") READY, "is headless"},
        {HOOK(TO_SERVICE, "") SERVICE("") READY, "caBundle is empty"},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_admission_webhooks(scan_of((*row)[0]), &findings);
        expect_findings_are((*row)[1], &findings, "admission-webhook-down:warning", (*row)[1]);
        FOR_EACH (finding, &findings)
            cr_expect(finding->stays_warning, "%s", (*row)[1]);
    }
}

Test(webhooks, what_could_not_be_read_is_neither_up_nor_down)
{
    struct webhook_address address = {.namespace = "ns", .service = "hook"};
    struct query queries[] = {webhook_service_query(&address),
                              webhook_slices_query(scratch(), &address)};
    FOR_EACH_IN (query, queries) {
        struct scan *scan = scan_of(HOOK(GOOD_CA TO_SERVICE, "") SERVICE("") READY);
        struct read_result *read = scan_read(scan, *query);
        *read =
            (struct read_result){.permission = read->permission, .status = 403, .failure = "no"};
        expect_scan(query->resource->plural, scan, check_admission_webhooks,
                    "not-listed:error webhook-unchecked:note", "Use an account");
    }
}

Test(webhooks, a_scan_of_named_crds_leaves_out_the_hooks_of_other_groups)
{
    struct scan *scan = scan_of(HOOK(TO_SERVICE, ""));
    scan->is_narrowed = true;
    expect_scan("y.io", scan, check_admission_webhooks, "", NULL);
}

Test(webhooks, a_conversion_webhook_is_an_error_once_a_read_fails)
{
    static const struct {
        const char *cluster, *failure, *codes, *words;
    } cases[] = {
        {CONVERTS(GOOD_CA TO_SERVICE) SERVICE("") READY, NULL, ""},
        {CONVERTS(BAD_CA TO_SERVICE) SERVICE("clusterIP: None") READY, NULL, ""},
        {CONVERTS(TO_SERVICE), NULL, "conversion-webhook-down:warning", "does not exist"},
        {CONVERTS(BAD_CA TO_SERVICE) SERVICE("") READY, "conversion webhook for W failed",
         "conversion-webhook-down:error", "cannot be read as v2"},
        {CONVERTS(TO_SERVICE) SERVICE("") READY, "forbidden", ""},
        {CONVERTS(TO_URL), NULL, "webhook-unchecked:note"},
        {CONVERTS(TO_URL) "W/w: {}", NULL, ""},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan = scan_of(row->cluster);
        struct conversion_probe probe = {
            .crd = scan->crds.items[0], .version = "v2", .failure = row->failure};
        VEC_ADD(scratch(), &scan->conversion_probes, probe);
        expect_scan(row->cluster, scan, check_conversion_webhooks, row->codes, row->words);
    }
}
