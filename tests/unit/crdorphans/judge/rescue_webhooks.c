#include "tests/unit/crdorphans/rescue_fixture.h"

#define SERVICE "{metadata: {namespace: ns, name: hook}, spec: {ports: [{port: 443}]}}"
#define HEADLESS                                                                                   \
    "{metadata: {namespace: ns, name: hook}, spec: {clusterIP: None, ports: [{port: 443}]}}"
#define READY                                                                                      \
    "{metadata: {namespace: ns, labels: {kubernetes.io/service-name: hook}}, ports: [{}], "        \
    "endpoints: [{conditions: {ready: true}}]}"
#define FORBIDDEN_READ "forbidden"
#define AT_SERVICE "service: {namespace: ns, name: hook}"
#define NO_CERTIFICATE "caBundle: cGxhY2Vob2xkZXI="
#define IN_THE_WAY "webhook-in-the-way:config"

/* `yaml` is the one object that was found, NULL for none, or FORBIDDEN_READ. */
static void put_read(struct rescue_state *state, struct query query, const char *yaml)
{
    struct read_result *result = snapshot_open(&state->snapshot, read_key_of(&query));
    result->permission.resource = query.resource;
    if (text_equal(yaml, FORBIDDEN_READ)) {
        result->status = 403;
        result->failure = yaml;
    } else if (yaml) {
        result->object = from_yaml(yaml);
        VEC_ADD(scratch(), &result->items, result->object);
    }
}

/* A configuration whose hook is for the creation of W, unless `fields` says otherwise. */
static const char *config_with(const char *fields)
{
    return text_format(scratch(),
                       "{metadata: {name: config}, webhooks: [{name: h, clientConfig: {" AT_SERVICE
                       "}, rules: [{apiGroups: [x.io], apiVersions: [v1], resources: [ws], "
                       "operations: [CREATE]}], %s}]}",
                       fields);
}

static struct rescue_state *with_hooks(const char *cluster, const char *mutating,
                                       const char *validating)
{
    struct rescue_state *state = rescue_of(cluster);
    state->snapshot.arena = scratch();
    put_read(state, (struct query){.resource = &MUTATING_WEBHOOKS}, mutating);
    put_read(state, (struct query){.resource = &VALIDATING_WEBHOOKS}, validating);
    state->webhooks = webhook_configs_in(scratch(), &state->snapshot);
    return state;
}

static void put_backend(struct rescue_state *state, const char *service, const char *slice)
{
    struct webhook_address address = {.namespace = "ns", .service = "hook"};
    put_read(state, webhook_service_query(&address), service);
    put_read(state, webhook_slices_query(scratch(), &address), slice);
}

/* `namespace` is what a read of the namespace gives, if the judge asks for one. */
static void check_hooks(struct rescue_state *state, const char *namespace,
                        struct findings *findings)
{
    const struct rescued_crd *crd = &state->crds.items[0];
    check_webhooks_listed(state, findings);
    struct configured_hooks hooks = unprobed_hooks(state, crd, findings);
    struct map names = namespaces_to_match(state, crd, &hooks, 0);
    FOR_EACH (name, &names)
        put_read(state, (struct query){.resource = &NAMESPACES, .name = name->key}, namespace);
    check_hooks_up(state, crd, &hooks, 0, findings);
}

Test(rescue_webhooks, only_a_hook_that_no_api_server_can_call_stops_the_rescue)
{
    static const struct {
        const char *name, *client_config, *service, *slice;
        const char *findings, *words;
    } cases[] = {
        {"empty caBundle", AT_SERVICE, SERVICE, READY, "", ""},
        {"headless", AT_SERVICE, HEADLESS, READY, "", ""},
        {"ExternalName", AT_SERVICE, "{spec: {type: ExternalName}}", FORBIDDEN_READ, "", ""},
        {"url", "url: 'https://hook'", NULL, NULL, "", ""},
        {"no Service", AT_SERVICE, NULL, FORBIDDEN_READ, IN_THE_WAY, "ns/hook does not exist"},
        {"no port", AT_SERVICE, "{spec: {ports: [{port: 80}]}}", READY, IN_THE_WAY, "no port 443"},
        {"no endpoint", AT_SERVICE, SERVICE, NULL, IN_THE_WAY, "no ready endpoint"},
        {"headless, no endpoint", AT_SERVICE, HEADLESS, NULL, IN_THE_WAY, "no ready endpoint"},
        {"no certificate", AT_SERVICE ", " NO_CERTIFICATE, SERVICE, READY, IN_THE_WAY,
         "holds no certificate"},
        {"url, no certificate", "url: 'https://hook', " NO_CERTIFICATE, NULL, NULL, IN_THE_WAY,
         "holds no certificate"},
        {"Service unknown", AT_SERVICE, FORBIDDEN_READ, READY, "not-listed:services", ""},
        {"endpoints unknown", AT_SERVICE, SERVICE, FORBIDDEN_READ,
         "not-listed:endpointslices.discovery.k8s.io", ""},
    };
    FOR_EACH_IN (row, cases) {
        const char *fields = text_format(scratch(), "clientConfig: {%s}", row->client_config);
        struct rescue_state *state = with_hooks(DELETED_CRD DELETED_W, NULL, config_with(fields));
        put_backend(state, row->service, row->slice);
        struct findings findings = {0};
        check_hooks(state, NULL, &findings);
        expect_text(row->name, codes_of(&findings), row->findings);
        expect_part(row->name, words_of(&findings), row->words);
    }
}

Test(rescue_webhooks, a_bundle_stops_the_rescue_only_once_all_of_it_has_expired)
{
    static const struct {
        millis expires_at; /* check_hooks judges at the time 0 */
        const char *findings;
    } cases[] = {{HOUR, ""}, {-HOUR, IN_THE_WAY}};
    FOR_EACH_IN (row, cases) {
        struct rescue_state *state = with_hooks(DELETED_CRD DELETED_W, NULL, config_with(""));
        put_backend(state, SERVICE, READY);
        struct webhook_address *address = &state->webhooks.items[0].hooks.items[0].address;
        address->ca = CA_PRESENT;
        address->ca_expires_at = row->expires_at;
        struct findings findings = {0};
        check_hooks(state, NULL, &findings);
        expect_text("expiry", codes_of(&findings), row->findings);
    }
}

#define IN_PRODUCTION "namespaceSelector: {matchLabels: {env: prod}}"

Test(rescue_webhooks, a_dead_hook_matters_only_if_it_may_be_asked)
{
    static const struct {
        const char *fields, *namespace, *findings;
    } cases[] = {
        {"failurePolicy: Ignore", NULL, ""},
        {"rules: [{apiGroups: [x.io], apiVersions: [v1], resources: [ts], operations: ['*']}]",
         NULL, ""},
        {"objectSelector: {matchLabels: {tier: gold}}", NULL, IN_THE_WAY},
        {"objectSelector: {matchLabels: {tier: tin}}", NULL, ""},
        {"matchConditions: [{name: c}]", NULL, IN_THE_WAY},
        {IN_PRODUCTION, "{metadata: {labels: {env: prod}}}", IN_THE_WAY},
        {IN_PRODUCTION, "{metadata: {}}", ""},
        {IN_PRODUCTION, FORBIDDEN_READ, IN_THE_WAY},
    };
    FOR_EACH_IN (row, cases) {
        struct rescue_state *state = with_hooks(
            DELETED_CRD "W/w: {metadata: {labels: {tier: gold}}}", NULL, config_with(row->fields));
        put_backend(state, NULL, NULL);
        struct findings findings = {0};
        check_hooks(state, row->namespace, &findings);
        expect_text(row->fields, codes_of(&findings), row->findings);
    }
}

Test(rescue_webhooks, under_a_healthy_crd_the_dry_runs_decide_until_one_meets_a_dead_hook)
{
    struct rescue_state *state = with_hooks(DELETED_W, config_with(""), config_with(""));
    put_backend(state, NULL, NULL);
    struct findings findings = {0};
    check_hooks(state, NULL, &findings);
    expect_text("no dry run failed", codes_of(&findings), "");

    cr_expect(add_failed_webhook(state, "h", "refused", &findings));
    check_hooks(state, NULL, &findings);
    expect_text("same name", codes_of(&findings), IN_THE_WAY "|" IN_THE_WAY);
    expect_part("first", findings.items[0].command, "mutatingwebhookconfiguration");
    expect_part("second", findings.items[1].command, "validatingwebhookconfiguration");
}

Test(rescue_webhooks, configurations_that_cannot_be_listed_do_not_pass_for_none)
{
    struct findings findings = {0};
    check_hooks(with_hooks(DELETED_W, FORBIDDEN_READ, NULL), NULL, &findings);
    expect_text("code", codes_of(&findings),
                "not-listed:mutatingwebhookconfigurations.admissionregistration.k8s.io");
}
