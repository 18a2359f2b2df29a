#include "common/model/validation.h"
#include "tests/unit/common/check.h"

Test(validation, only_what_can_refuse_a_stored_object_is_tighter)
{
    static const char *const cases[][3] = {
        {"minimum: 1, maximum: 9", "minimum: 2, maximum: 10", "the object: minimum 2"},
        {"type: string", "type: string, minLength: 0, description: new", ""},
        {"type: integer", "type: number", ""},
        {"items: {type: number}", "items: {type: integer}", "[]: type integer"},
        {"enum: [a, b]", "enum: [b, c, a]", ""},
        {"enum: [a, b]", "enum: [a]", "the object: enum"},
        {"pattern: a", "", ""},
        {"", "required: [a]", "the object: requires a"},
        {"", "required: [a], properties: {a: {default: 1}}", ""},
        {"", "properties: {new: {required: [a]}}", ""},
        {"x-kubernetes-preserve-unknown-fields: true",
         "properties: {a: {type: string}, kind: {type: string}}", "a: type string"},
        {"properties: {a: {}}", "additionalProperties: {maxLength: 3}", "a: maxLength 3"},
        {"x-kubernetes-validations: [{rule: a}]",
         "x-kubernetes-validations: [{rule: a, message: m}, {rule: b}]", "the object: rule b"},
        {"", "x-kubernetes-list-type: atomic", ""},
        {"", "x-kubernetes-list-type: set", "the object: x-kubernetes-list-type set"},
    };
    FOR_EACH_IN (row, cases) {
        const struct value *from = from_yaml(text_format(scratch(), "{%s}", (*row)[0]));
        const struct value *to = from_yaml(text_format(scratch(), "{%s}", (*row)[1]));
        expect_text((*row)[1], joined(tightened_rules(scratch(), from, to)), (*row)[2]);
    }
}
