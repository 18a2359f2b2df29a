#include "cmd/crdwait/model/crd_diff.h"
#include "tests/unit/common/check.h"

static const struct value *crd_with(const char *spec, const char *schema)
{
    return from_yaml(text_format(scratch(),
                                 "{spec: {names: {kind: W}, versions: [{name: v1, schema: "
                                 "{openAPIV3Schema: {type: object, %s}}}], %s}}",
                                 schema, spec));
}

Test(crd_diff, ignores_only_what_the_server_adds_or_drops)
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
                                   crd_with(row->live_spec, row->live_schema))
                        .path,
                    row->path);
}

#define SPEC(fields) "properties: {spec: {type: object, properties: {" fields "}}}"

Test(crd_diff, names_the_worst_difference_first)
{
    static const struct {
        const char *file_spec, *file_schema, *live_schema, *summary;
    } cases[] = {
        {"", "description: new", "description: old", "changes only descriptions"},
        {"", "description: new, " SPEC("a: {type: string}, b: {type: string}"),
         "description: old, " SPEC("a: {type: string}"), "adds spec.b"},
        {"", SPEC("b: {type: string}"), SPEC("a: {type: string}"), "drops spec.a, adds spec.b"},
        {"names: {kind: W, categories: [all]}", "default: 1", "",
         "changes spec.versions[0].schema.openAPIV3Schema.default"},
        {"names: {kind: W, categories: [all]}", "", "", "changes spec.names.categories"},
    };
    FOR_EACH_IN (row, cases) {
        struct value *live = value_copy(scratch(), crd_with("", row->live_schema));
        value_put_copy(scratch(), live, "status", from_yaml("{storedVersions: [v1]}"));
        struct crd_difference difference =
            crd_difference(scratch(), crd_with(row->file_spec, row->file_schema), live);
        expect_text(row->file_schema, difference.summary, row->summary);
    }
}
