#include "common/model/pruning.h"
#include "tests/unit/common/check.h"

#define OPEN "x-kubernetes-preserve-unknown-fields: true"
#define EMBEDDED "x-kubernetes-embedded-resource: true"

static const struct value *with_spec(const char *schema)
{
    return from_yaml(text_format(scratch(), "properties: {spec: {%s}}", schema));
}

Test(pruning, names_the_outermost_field_that_an_object_loses)
{
    static const char *const cases[][3] = {
        {"properties: {a: {}}", "{a: 1, b: {c: 2}}", "spec.b"},
        {"properties: {a: {}}", "{a: {b: 1}, c: null, d: {}}", "spec.a.b|spec.d"},
        {"items: {properties: {a: {}}}", "[{a: 1}, {b: 2}]", "spec[1].b"},
        {"type: string", "[[{a: 1}]]", "spec[0][0].a"},
        {OPEN, "{a: {b: [{c: 1}]}}", ""},
        {OPEN ", properties: {a: {}}", "{a: {b: 1}, c: {d: 1}}", "spec.a.b"},
        {OPEN ", items: {properties: {a: {}}}", "[{a: {b: 1}, c: 1}]", "spec[0].a.b"},
        {"additionalProperties: {properties: {a: {}}}", "{k: {a: 1, b: 2}}", "spec.k.b"},
        {"additionalProperties: true", "{k: 1, l: {a: 1}}", "spec.l.a"},
        {EMBEDDED, "{kind: K, metadata: {labels: {a: b}, odd: 1}, x: 1}",
         "spec.metadata.odd|spec.x"},
        {"properties: {metadata: {}}", "{kind: K, metadata: {name: n}}",
         "spec.kind|spec.metadata.name"},
        {"anyOf: [{properties: {a: {}}}]", "{a: 1}", "spec.a"},
    };
    FOR_EACH_IN (row, cases) {
        const struct value *object = from_yaml(text_format(
            scratch(), "{apiVersion: a/v1, kind: K, metadata: {name: n}, spec: %s}", (*row)[1]));
        expect_text((*row)[0], joined(pruned_fields(scratch(), with_spec((*row)[0]), object)),
                    (*row)[2]);
    }
}

Test(pruning, names_what_one_schema_holds_and_another_drops)
{
    static const char *const cases[][3] = {
        {"properties: {a: {}}", "properties: {a: {}, b: {}}", ""},
        {"properties: {a: {}, b: {}}", "properties: {a: {}}", "spec.b"},
        {"properties: {a: {}}", OPEN, ""},
        {"properties: {a: {}}", "additionalProperties: {}", ""},
        {OPEN, "properties: {a: {" OPEN "}}", "spec.*"},
        {OPEN, OPEN ", properties: {a: {}}", "spec.a.*"},
        {"items: {properties: {a: {}}}", "type: object", "spec[].a"},
        {"additionalProperties: {properties: {a: {}}}", "additionalProperties: {}", "spec.*.a"},
        {EMBEDDED, "type: object", "spec.apiVersion|spec.kind|spec.metadata"},
        {EMBEDDED "," OPEN, EMBEDDED "," OPEN, ""},
        {OPEN, EMBEDDED "," OPEN, "spec.metadata.*"},
    };
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0],
                    joined(pruned_between(scratch(), with_spec((*row)[0]), with_spec((*row)[1]))),
                    (*row)[2]);
}

Test(pruning, reads_the_field_sets_of_managed_fields)
{
    const struct value *set =
        from_yaml("{'f:metadata': {'f:labels': {'f:a': {}}}, 'f:spec': {'.': {}, 'f:gone': {}, "
                  "'f:ports': {'k:{\"port\":80}': {'.': {}, 'f:port': {}, 'f:name': {}}}}}");
    const struct value *schema =
        with_spec("properties: {ports: {items: {properties: {port: {}}}}}");
    expect_text("set", joined(pruned_field_set(scratch(), schema, set)),
                "spec.gone|spec.ports[].name");
    expect_text("path", path_without_indexes(scratch(), "a[12].b[x][3]"), "a[].b[x][]");
}
