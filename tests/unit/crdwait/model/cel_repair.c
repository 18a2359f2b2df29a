#include "cmd/crdwait/model/cel_repair.h"
#include "tests/unit/common/check.h"

Test(cel_repair, tries_what_the_rule_and_its_message_mention)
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
        struct cel_repair repair = {.arena = scratch(), .schema = from_yaml(row->schema)};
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
