#include "cmd/crdwait/gather/stored_objects.h"
#include "cmd/crdwait/model/crd_diff.h"
#include "cmd/crdwait/model/metrics.h"
#include "tests/unit/common/check.h"

static const struct value *crd_with(const char *spec, const char *schema)
{
    return from_yaml(text_format(scratch(),
                                 "{spec: {names: {kind: W}, versions: [{name: v1, schema: "
                                 "{openAPIV3Schema: {type: object, %s}}}], %s}}",
                                 schema, spec));
}

Test(spec_match, ignores_only_what_the_server_adds_or_drops)
{
#define IN_SCHEMA "spec.versions[0].schema.openAPIV3Schema."
    static const struct {
        const char *file_spec, *file_schema, *live_spec, *live_schema, *path;
    } cases[] = {
        {"", "", "names: {kind: W, singular: w, listKind: WList}, conversion: {strategy: None}",
         ""},
        {"preserveUnknownFields: false", "nullable: false, required: [], description: ''", "", ""},
        {"", "examples: [1], maximum: 1.0e+3", "", "maximum: 1000"},
        {"", "x-kubernetes-patch-strategy: merge", "", ""},
        {"", "maximum: 9223372036854775807", "", "maximum: 9223372036854776000"},
        {"version: v1, names: {kind: W, short: w}", "", "", ""},
        {"versions: [{name: v1, description: a, subresources: {status: null}}]", "",
         "versions: [{name: v1, subresources: {}}]", ""},
        {"", "maximum: 9", "", "maximum: 8", IN_SCHEMA "maximum"},
        {"", "x-kubernetes-list-type: set", "", "", IN_SCHEMA "x-kubernetes-list-type"},
        {"conversion: {strategy: Webhook, webhook: {a: 1}}", "",
         "conversion: {strategy: Webhook, webhook: {a: 2}}", ""},
        {"conversion: {strategy: Webhook}", "", "conversion: {strategy: None}", "",
         "spec.conversion.strategy"},
        {"", "minimum: 0", "", "", IN_SCHEMA "minimum"},
        {"", "default: false", "", "", IN_SCHEMA "default"},
        {"", "properties: {a: {}, examples: {type: string}}", "", "properties: {a: {}}",
         IN_SCHEMA "properties.examples"},
        {"", "properties: {a: {}}", "", "properties: {a: {}, old: {type: string}}",
         IN_SCHEMA "properties.old"},
        {"versions: [{name: v1, subresources: {status: {}}}]", "", "versions: [{name: v1}]", "",
         "spec.versions[0].subresources"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(text_or(row->file_schema, row->file_spec),
                    crd_difference(scratch(), crd_with(row->file_spec, row->file_schema),
                                   crd_with(row->live_spec, row->live_schema)),
                    row->path);
}

Test(existing, names_what_a_hook_changed_and_not_what_the_server_sets)
{
    const struct value *stored =
        from_yaml("{metadata: {name: web, uid: a}, spec: {service: web-svc}, status: {x: 1}}");
    const struct value *copy = from_yaml("{metadata: {name: crdwait-1, uid: b, labels: {tier: x}}, "
                                         "spec: {service: crdwait-1-svc, size: 3}}");
    expect_text("fields", joined(mutated_fields(scratch(), stored, copy, false)),
                "metadata.labels.tier|spec.size");

    stored = from_yaml(
        "{metadata: {name: a}, spec: {user: ann, groups: [x], extra: {k: v}, ports: [{n: 1}]}}");
    copy = from_yaml("{metadata: {name: crdwait-1}, spec: {user: bob, groups: [p, q], ports: [{n: "
                     "1, tls: true}]}}");
    expect_text("added", joined(mutated_fields(scratch(), stored, copy, true)),
                "spec.ports[0].tls");
}

static struct counters reading(int started_at, int answered, int failed)
{
    return counters_parse(
        scratch(),
        text_format(scratch(),
                    "# HELP apiserver_admission_webhook_fail_open_count text\n"
                    "apiserver_admission_webhook_fail_open_count{name=\"h\",type=\"admit\"} %d\n"
                    "apiserver_admission_webhook_request_total{code=\"200\",name=\"h\",operation="
                    "\"CREATE\",type=\"validating\"} %d\n"
                    "apiserver_admission_webhook_request_total{code=\"503\",name=\"h\",operation="
                    "\"CREATE\",type=\"validating\"} 1e+06\n"
                    "process_start_time_seconds %d",
                    failed, answered, started_at));
}

Test(metrics, counts_calls_between_two_readings_of_one_server)
{
    struct counters before = reading(1, 5, 2), after = reading(1, 6, 4), other = reading(2, 9, 9);
    struct map calls = counters_since(scratch(), &before, &after);
    const struct hook_calls *mutating = map_get(&calls, "mutating/h"),
                            *validating = map_get(&calls, "validating/h");
    cr_assert(mutating && validating);
    cr_expect(mutating->failed == 2 && mutating->answered == 0);
    cr_expect(validating->failed == 0 && validating->answered == 1);
    cr_expect_eq(counters_since(scratch(), &before, &before).count, 0);
    cr_expect_eq(counters_since(scratch(), &before, &other).count, 0);
}
