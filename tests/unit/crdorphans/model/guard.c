#include "tests/unit/crdorphans/fixture.h"

Test(guard, is_written_again_only_if_it_differs)
{
    struct guard guard = guard_over("a.x.io,b.x.io");
    expect_text("expression",
                value_text(value_at(guard.policy, "spec.validations")->first, "expression"),
                "!(oldObject.metadata.name in [\"a.x.io\",\"b.x.io\"])");
    cr_expect(guard_covers(&guard, "b.x.io"));
    cr_expect_not(guard_covers(&guard, "c.x.io"));
    cr_expect_null(guard_new_policy(scratch(), &guard, &guard.crds));
    cr_expect_not_null(guard_new_policy(scratch(), &guard, &(struct strings){0}));
    cr_expect_null(guard_new_binding(scratch(), &guard));

    guard.policy = from_yaml("metadata: {uid: new}");
    const struct value *binding = guard_new_binding(scratch(), &guard);
    expect_text("a new policy", object_annotation(binding, "kubectl-crdorphans.policy-uid"), "new");
}

Test(guard, covers_nothing_once_it_is_edited)
{
    static const struct {
        bool in_binding;
        const char *key, *yaml;
        bool parses;
    } cases[] = {
        {false, "matchConditions", "[{expression: 'false'}]", true},
        {false, "matchConstraints", "{}", true},
        {true, "validationActions", "[Warn]", true},
        {false, "validations", "[{expression: 'true'}]", false},
        {false, "validations", "[{expression: '!(oldObject.metadata.name in params)'}]", false},
    };
    FOR_EACH_IN (row, cases) {
        struct guard written = guard_over("a.x.io");
        struct value *policy = value_copy(scratch(), written.policy);
        struct value *binding = value_copy(scratch(), written.binding);
        value_put_copy(scratch(), value_get(row->in_binding ? binding : policy, "spec"), row->key,
                       from_yaml(row->yaml));
        struct guard guard = {.policy = policy, .binding = binding};
        struct error err;
        expect_number(row->yaml, guard_parse(scratch(), &guard, &err), row->parses);
        cr_expect_not(guard_covers(&guard, "a.x.io"), "%s", row->yaml);
    }
}

Test(guard, holds_more_names_than_fit_into_one_expression)
{
    struct strings names = {0};
    for (int i = 0; i < 5000; i++)
        VEC_ADD(scratch(), &names,
                text_format(scratch(), "configurationrule%d.service.cloud.example.com", i));
    struct guard guard = guard_over(strings_join(scratch(), &names, ","));
    expect_text("all are read back", joined(guard.crds), joined(names));
    FOR_EACH_ITEM (rule, value_at(guard.policy, "spec.validations"))
        cr_expect(strlen(value_text(rule, "expression")) < 100000);
}
