#include "common/model/webhook_health.h"
#include "tests/unit/common/check.h"

#define SERVICE(spec)                                                                              \
    "{metadata: {name: hook, namespace: op}, spec: {ports: [{port: 443}], " spec "}}"
#define SLICE(ready)                                                                               \
    "{metadata: {namespace: op, labels: {kubernetes.io/service-name: hook}}, ports: [{}], "        \
    "endpoints: [{conditions: {ready: " ready "}}]}"

static const char FORBIDDEN_READ[] = "forbidden";

enum {
    NOW = 1000
};

static void put(struct snapshot *snapshot, struct query query, const char *yaml)
{
    struct read_result *result = snapshot_open(snapshot, read_key_of(&query));
    if (yaml == FORBIDDEN_READ) {
        result->failure = yaml;
    } else if (yaml) {
        result->object = from_yaml(yaml);
        VEC_ADD(scratch(), &result->items, result->object);
    }
}

static const char *describe(const struct webhook_address *address, struct webhook_health health)
{
    if (health.state == WEBHOOK_STATE_UP)
        return "up";
    if (health.state == WEBHOOK_STATE_UNKNOWN)
        return health.failed_read ? "unreadable" : "outside";
    const char *first = webhook_fault_describe(scratch(), address, health.fault);
    if (health.certain_fault == health.fault)
        return first;
    const char *certain = webhook_fault_describe(scratch(), address, health.certain_fault);
    return text_format(scratch(), "%s; certain: %s", first, text_or(certain, "nothing"));
}

Test(webhook_health, follows_from_the_service_its_endpoints_and_the_ca)
{
    static const struct {
        const char *service, *slice;
        enum ca_state ca;
        const char *wanted;
    } cases[] = {
        {SERVICE(""), SLICE("true"), CA_PRESENT, "up"},
        {NULL, NULL, CA_PRESENT, "the Service op/hook does not exist"},
        {"{spec: {ports: [{port: 80}]}}", NULL, CA_PRESENT, "the Service op/hook has no port 443"},
        {SERVICE(""), SLICE("false"), CA_PRESENT, "the Service op/hook has no ready endpoint"},
        {SERVICE("clusterIP: None"), SLICE("true"), CA_PRESENT,
         "the Service op/hook is headless; certain: nothing"},
        {SERVICE("clusterIP: None"), NULL, CA_PRESENT,
         "the Service op/hook is headless; certain: the Service op/hook has no ready endpoint"},
        {SERVICE(""), SLICE("true"), CA_UNREADABLE, "its caBundle holds no certificate"},
        {SERVICE(""), SLICE("true"), CA_EMPTY, "its caBundle is empty; certain: nothing"},
        {SERVICE("type: ExternalName"), NULL, CA_PRESENT, "outside"},
        {FORBIDDEN_READ, NULL, CA_PRESENT, "unreadable"},
        {SERVICE(""), FORBIDDEN_READ, CA_PRESENT, "unreadable"},
        {FORBIDDEN_READ, NULL, CA_UNREADABLE, "its caBundle holds no certificate"},
    };
    FOR_EACH_IN (row, cases) {
        struct webhook_address address = {
            .namespace = "op", .service = "hook", .port = 443, .ca = row->ca, .ca_expires_at = NOW};
        struct snapshot snapshot = {.arena = scratch()};
        put(&snapshot, webhook_service_query(&address), row->service);
        put(&snapshot, webhook_slices_query(scratch(), &address), row->slice);
        struct webhook_backend backend = webhook_backend_in(scratch(), &snapshot, &address);
        expect_text(row->wanted, describe(&address, webhook_health(&address, &backend, NOW)),
                    row->wanted);
    }
}

Test(webhook_health, a_url_needs_no_ca_but_a_given_one_must_be_valid)
{
    struct webhook_backend none = {0};
    struct webhook_address url = {.ca = CA_EMPTY};
    expect_text("empty", describe(&url, webhook_health(&url, &none, NOW)), "outside");
    url.ca = CA_PRESENT;
    url.ca_expires_at = NOW - 1;
    expect_part("expired", describe(&url, webhook_health(&url, &none, NOW)), "has expired");
}

Test(webhook_health, a_service_that_was_never_read_is_unknown)
{
    struct webhook_address address = {.service = "hook", .ca = CA_PRESENT, .ca_expires_at = NOW};
    struct snapshot empty = {.arena = scratch()};
    struct webhook_backend backend = webhook_backend_in(scratch(), &empty, &address);
    expect_text("unread", describe(&address, webhook_health(&address, &backend, NOW)),
                "unreadable");
}

Test(webhook_selects, yes_no_or_maybe)
{
    static const struct {
        const char *hook, *namespace;
        bool namespace_is_unknown;
        enum match wanted;
    } cases[] = {
        {"", "shop", true, MATCH_YES},
        {"objectSelector: {matchLabels: {app: web}}", "shop", false, MATCH_YES},
        {"objectSelector: {matchLabels: {app: db}}", "shop", false, MATCH_NO},
        {"namespaceSelector: {matchLabels: {team: a}}", "shop", false, MATCH_YES},
        {"namespaceSelector: {matchLabels: {team: b}}", "shop", true, MATCH_NO},
        {"namespaceSelector: {matchLabels: {env: prod}}", "shop", false, MATCH_NO},
        {"namespaceSelector: {matchLabels: {env: prod}}", "shop", true, MATCH_MAYBE},
        {"namespaceSelector: {matchLabels: {env: prod}}", NULL, false, MATCH_YES},
        {"matchConditions: [{expression: x}]", "shop", false, MATCH_MAYBE},
    };
    FOR_EACH_IN (row, cases) {
        struct webhook_config config = webhook_config_from(
            scratch(), from_yaml(text_format(scratch(), "webhooks: [{%s}]", row->hook)), false);
        struct webhook_subject subject = {
            .labels = labels_from(scratch(), from_yaml("app: web")),
            .namespace = row->namespace,
            .namespace_labels = labels_from(scratch(), from_yaml("team: a")),
            .namespace_is_unknown = row->namespace_is_unknown,
        };
        expect_number(row->hook, webhook_selects(config.hooks.items, &subject), row->wanted);
    }
}
