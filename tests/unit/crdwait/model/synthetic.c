#include "cmd/crdwait/model/synthetic.h"
#include "tests/unit/common/check.h"

Test(synthetic, fits_the_schema)
{
    static const struct {
        const char *schema, *json;
    } cases[] = {
        {"{type: string, minLength: 3}", "\"aaa\""},
        {"{type: string, enum: ['', B]}", "\"B\""},
        {"{type: string, format: date, default: x}", "\"x\""},
        {"{type: string, format: ipv4}", "\"192.0.2.1\""},
        {"{type: integer, minimum: 5, exclusiveMinimum: true}", "6"},
        {"{type: integer, maximum: -2}", "-2"},
        {"{type: integer, minimum: 7, multipleOf: 5}", "10"},
        {"{type: number, minimum: 0, maximum: 1, exclusiveMaximum: true}", "0.5"},
        {"{x-kubernetes-int-or-string: true}", "1"},
        {"{type: array, minItems: 2, items: {type: string}}", "[\"a\",\"aa\"]"},
        {"{type: object, minProperties: 1, additionalProperties: {type: boolean}}",
         "{\"a0\":false}"},
        {"{required: [a], oneOf: [{required: [b]}, {required: [c]}], properties: {a: {type: "
         "integer}, b: {}, c: {}}}",
         "{\"a\":1,\"b\":{}}"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->schema,
                    json_format(scratch(), synthetic_value(scratch(), from_yaml(row->schema))),
                    row->json);
}

Test(synthetic, is_bounded_whatever_the_schema_asks)
{
    const struct value *schema = from_yaml("{type: array, minItems: 999999, items: {type: array, "
                                           "minItems: 999999, items: {minProperties: 999999}}}");
    cr_expect_lt(strlen(json_format(scratch(), synthetic_value(scratch(), schema))), 100000);
}

Test(synthetic, an_outline_drops_descriptions_but_not_a_field_of_that_name)
{
    expect_text("outline",
                schema_outline(scratch(),
                               from_yaml("{description: x, properties: {description: {type: "
                                         "string, description: t}}, default: {description: z}}")),
                "{\"properties\":{\"description\":{\"type\":\"string\"}},\"default\":{"
                "\"description\":\"z\"}}");
}
