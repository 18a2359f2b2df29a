#include "cmd/crdwait/model/synthetic.h"
#include "cmd/crdwait/model/cel_repair.h"
#include "cmd/crdwait/model/regex_example.h"
#include "tests/unit/common/check.h"

#include <regex.h>

Test(pattern, gives_a_string_that_matches)
{
    static const struct {
        const char *pattern;
        size_t min_length;
        const char *example;
    } cases[] = {
        {"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", 1, "a"},
        {"^(http|https)://.*$", 1, "http://"},
        {"^$|^oci://.+", 1, "oci://a"},
        {"^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$", 1, "1ms"},
        {"^\\d{4}-\\d{2}$", 1, "1111-11"},
        {"(?i)^(?:sha256):[[:xdigit:]]{3,}$", 1, "sha256:aaa"},
        {"^(?P<name>[^a-z1])\\/\\p{Lu}$", 1, "A/A"},
        {"^[]x]é+?$", 1, "xé"},
        {"^v[0-9]*$", 4, "v111"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->pattern, regex_example(scratch(), row->pattern, row->min_length),
                    row->example);
}

static unsigned next_random(unsigned *state, size_t bound)
{
    *state = *state * 1103515245U + 12345U;
    return (*state >> 16) % bound;
}

static void add_random_pattern(struct buf *pattern, unsigned *seed, int depth)
{
    static const char *const atoms[] = {"a",      "Z",     ".",   "[0-9]",
                                        "[^a-m]", "[-_.]", "\\.", "[[:upper:]]"};
    static const char *const repeats[] = {"", "", "*", "+", "?", "{2}", "{1,3}", "{2,}"};
    for (unsigned parts = 1 + next_random(seed, 3); parts; parts--) {
        if (depth < 2 && next_random(seed, 3) == 0) {
            buf_add(pattern, "(");
            add_random_pattern(pattern, seed, depth + 1);
            buf_add(pattern, "|");
            add_random_pattern(pattern, seed, depth + 1);
            buf_add(pattern, ")");
        } else {
            buf_add(pattern, atoms[next_random(seed, COUNT_OF(atoms))]);
        }
        buf_add(pattern, repeats[next_random(seed, COUNT_OF(repeats))]);
    }
}

Test(pattern, agrees_with_the_c_library_on_seeded_patterns)
{
    for (unsigned seed = 1, round = 0; round < 300; round++) {
        struct buf pattern = buf_new(scratch());
        buf_add(&pattern, "^");
        add_random_pattern(&pattern, &seed, 0);
        buf_add(&pattern, "$");
        const char *example = regex_example(scratch(), buf_text(&pattern), round % 6);
        regex_t compiled;
        cr_assert_eq(regcomp(&compiled, buf_text(&pattern), REG_EXTENDED | REG_NOSUB), 0);
        cr_expect_eq(regexec(&compiled, example, 0, NULL, 0), 0, "%s: <%s>", buf_text(&pattern),
                     example);
        regfree(&compiled);
    }
}

Test(pattern, survives_malformed_and_huge_ones)
{
    const char *patterns[] = {"[",
                              "[a-",
                              "(",
                              "(?",
                              "\\",
                              "\\p",
                              "\\p{",
                              "\\x4",
                              "a{9",
                              "((a{999}){999}){999}",
                              repeated("(", 5000)};
    FOR_EACH_IN (pattern, patterns)
        cr_expect_leq(strlen(regex_example(scratch(), *pattern, 1000000)), 4096);
}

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

Test(repair, tries_what_the_rule_and_its_message_mention)
{
    static const struct {
        const char *schema, *field, *message, *first;
    } cases[] = {
        {"{properties: {spec: {properties: {kind: {type: string}, port: {type: integer}}}}}",
         "spec", "Invalid value: \\\"object\\\": Must have Port",
         "{\"metadata\":{},\"spec\":{\"port\":1}}"},
        {"{properties: {spec: {properties: {all: {type: boolean}}, x-kubernetes-validations: "
         "[{rule: self.all, message: nope}]}}}",
         "spec", "nope", "{\"metadata\":{},\"spec\":{\"all\":true}}"},
        {"{x-kubernetes-validations: [{rule: \"self.metadata.name == 'cluster'\"}]}", "<nil>",
         "one only", "{\"metadata\":{\"name\":\"cluster\"},\"spec\":{}}"},
        {"{properties: {spec: {properties: {size: {type: integer}}}}}", "spec.size",
         "Required value", "{\"metadata\":{},\"spec\":{\"size\":1}}"},
    };
    FOR_EACH_IN (row, cases) {
        struct cel_repair repair = {scratch(), from_yaml(row->schema)};
        const struct value *causes = from_yaml(
            text_format(scratch(), "[{field: '%s', message: \"%s\"}]", row->field, row->message));
        struct value *next =
            cel_repair_next(&repair, from_yaml("{metadata: {}, spec: {}}"), causes);
        expect_text(row->message, json_format(scratch(), next), row->first);

        size_t tries = 0;
        for (; next; tries++)
            next = cel_repair_next(&repair, next, causes);
        cr_expect_leq(tries, 40);
    }
}
