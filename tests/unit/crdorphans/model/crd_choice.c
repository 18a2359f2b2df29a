#include "cmd/crdorphans/model/crd_choice.h"
#include "tests/unit/crdorphans/fixture.h"

#define CRD(name, labels) "CustomResourceDefinition/" name ": {metadata: {labels: {" labels "}}}, "

Test(crd_choice, groups_add_to_names_and_labels_narrow_groups)
{
    static const struct {
        const char *typed, *groups, *selector, *chosen;
    } cases[] = {
        {"w", "", NULL, "w"},
        {"", "a.io", NULL, "as.a.io|bs.a.io"},
        {"w", "sub.a.io", NULL, "w|cs.sub.a.io"},
        {"", "", "app=db", "as.a.io|cs.sub.a.io"},
        {"", "a.io", "app in (db)", "as.a.io"},
        {"", "a.io,x.io", "!app", "ws.x.io|bs.a.io"},
        {"", "", "app=web", ""},
        {"", "a.oi", NULL, "there is no CRD in the group 'a.oi'; did you mean 'a.io'?"},
        {"w", "", "app=db", "choose CRDs by their names or with -l, but not both"},
        {"", "", "", "-l is empty, which would choose every CRD"},
        {"", "a.io", " ", "-l is empty, which would choose every CRD"},
    };
    const struct crd_list *crd_list =
        crd_list_in(CRD("as.a.io", "app: db") CRD("bs.a.io", "") CRD("cs.sub.a.io", "app: db"));
    FOR_EACH_IN (row, cases) {
        struct crd_choice choice = {strings_split(scratch(), row->groups, ','), row->selector};
        struct strings names = strings_split(scratch(), row->typed, ',');
        struct error err;
        bool is_valid = crd_choice_expand(&choice, crd_list, &names, &err);
        expect_text(row->chosen, is_valid ? joined(names) : err.message, row->chosen);
    }
}

/* A retire that is run again has removed some of its groups already. */
Test(crd_choice, an_absent_group_does_not_hide_the_others)
{
    const struct crd_list *crd_list = crd_list_in(CRD("as.a.io", ""));
    struct crd_choice choice = {.groups = strings_split(scratch(), "gone.io,a.io", ',')};
    struct strings names = {0};
    struct error err;
    cr_expect(!crd_choice_expand(&choice, crd_list, &names, &err));
    expect_text("chosen", joined(names), "as.a.io");
    expect_text("absent", joined(crd_choice_absent_groups(&choice, crd_list)), "gone.io");
}
