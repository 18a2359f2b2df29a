#include "tests/unit/crdwait/fixture.h"

static const char *labels_of_targets(const struct world *world)
{
    struct verdicts verdicts = judge_all(STAGE_SERVED, world);
    struct strings labels = {0};
    FOR_EACH (verdict, &verdicts)
        VEC_ADD(scratch(), &labels, verdict->target.label);
    return joined(labels);
}

#define POLICY_CRD(conditions)                                                                     \
    CRD_OF("policies", "example.com", "kind: Policy, shortNames: [pol]", "", "", conditions)

Test(targets, every_spelling_of_a_name_finds_the_crd)
{
    static const char *const cases[][2] = {
        {"policies.example.com", "policies.example.com"},
        {"crd/policies.example.com", "policies.example.com"},
        {"customresourcedefinition.apiextensions.k8s.io/policies.example.com",
         "policies.example.com"},
        {"Policy.example.com", "policies.example.com"},
        {"Policy", "policies.example.com"},
        {"policy", "policies.example.com"},
        {"policies", "policies.example.com"},
        {"pol", "policies.example.com"},
        {"policies.v1.example.com", "policies.v1.example.com"},
        {"Policy.v1.example.com", "policies.v1.example.com"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {.name = (*row)[0], .live = POLICY_CRD(ESTABLISHED)};
        expect_text(world.name, labels_of_targets(&world), (*row)[1]);
    }
}

Test(targets, a_kind_finds_a_crd_that_is_not_served)
{
    struct world world = {.name = "Policy", .live = POLICY_CRD("")};
    expect_text("Policy", labels_of_targets(&world), "policies.example.com");
}

Test(targets, a_group_or_a_selector_stands_for_each_crd_that_matches)
{
    static const struct {
        const char *name, *groups, *selector, *labels;
    } cases[] = {
        {NULL, "example.com", NULL, "gadgets.example.com|widgets.example.com"},
        {NULL, NULL, "set in (a)", "widgets.example.com"},
        {NULL, "example.com", "!set", "gadgets.example.com"},
        {"Widget", "example.com", NULL, "widgets.example.com|gadgets.example.com"},
        {NULL, "example.org", "set", "-l set --group example.org"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {
            .name = row->name,
            .groups = row->groups,
            .selector = row->selector,
            .live = WIDGET_CRD_WITH("labels: {set: a}", "", ESTABLISHED) GADGET_CRD,
        };
        expect_text(row->labels, labels_of_targets(&world), row->labels);
    }
}
