#include "common/model/selector.h"
#include "tests/unit/common/check.h"

struct match {
    const char *selector;
    bool matches;
};

static bool matches_web(struct selector selector)
{
    struct labels labels =
        labels_from(scratch(), from_yaml("{app: web, a.io/rank: '5', bare: ''}"));
    return selector_matches(&selector, &labels);
}

Test(selector, text_matches_as_on_the_server)
{
    static const struct match cases[] = {
        {"", true},
        {"app=web", true},
        {" app == web , bare ", true},
        {"app=db"},
        {"app!=db,other!=x", true},
        {"app in (db, web)", true},
        {"other in (x)"},
        {"other notin (x,y)", true},
        {"app notin(web)"},
        {"!other", true},
        {"!bare"},
        {"bare=", true},
        {"other="},
        {"a.io/rank>4", true},
        {"a.io/rank<5"},
        {"app>1"},
    };
    struct selector selector;
    struct error err;
    FOR_EACH_IN (row, cases) {
        cr_assert(selector_parse(scratch(), row->selector, &selector, &err), "%s", row->selector);
        expect_number(row->selector, matches_web(selector), row->matches);
        cr_assert(
            selector_parse(scratch(), selector_format(scratch(), &selector), &selector, &err));
        expect_number(row->selector, matches_web(selector), row->matches);
    }
}

Test(selector, refuses_other_text)
{
    static const char *const cases[] = {"a b",    "a=b=c",   "a,",   ",",   "=b",
                                        "a in b", "a in (b", "!a=b", "a>x", "app:web"};
    struct selector selector;
    struct error err;
    FOR_EACH_IN (text, cases)
        cr_expect_not(selector_parse(scratch(), *text, &selector, &err), "%s", *text);
}

Test(selector, an_empty_struct_matches_all_and_a_missing_one_nothing)
{
    static const struct match cases[] = {
        {"{}", true},
        {"{matchLabels: {app: web}, matchExpressions: [{key: x, operator: DoesNotExist}]}", true},
        {"{matchLabels: {app: web}, matchExpressions: [{key: x, operator: Exists}]}"},
        {"{matchExpressions: [{key: app, operator: Is, values: [web]}]}"},
    };
    FOR_EACH_IN (row, cases)
        expect_number(row->selector,
                      matches_web(selector_from(scratch(), from_yaml(row->selector))),
                      row->matches);
    cr_expect_not(matches_web(selector_from(scratch(), NULL)));
}
