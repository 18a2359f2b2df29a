#include "cmd/crdorphans/model/dangling_rules.h"

#include "common/data/json.h"
#include "tests/unit/crdorphans/fixture.h"

#define RULE(groups, resources) "{apiGroups: [" groups "], resources: [" resources "]}"
#define SIBLING "CustomResourceDefinition/vs.x.io: {}"

static const struct value *hooks_left(const char *cluster, const char *hooks,
                                      struct departure departure)
{
    struct strings crds = strings_split(scratch(), "ws.x.io", ',');
    departure.graph = owner_graph_of(cluster);
    departure.crds = &crds;
    const struct value *config = from_yaml(text_format(scratch(), "{webhooks: [%s]}", hooks));
    return without_dangling_rules(scratch(), &departure, config, &(struct strings){0});
}

static void expect_hooks(const char *row, const struct value *got, const char *wanted)
{
    const struct value *hooks = wanted ? from_yaml(text_format(scratch(), "[%s]", wanted)) : NULL;
    expect_text(row, json_format(scratch(), got), json_format(scratch(), hooks));
}

Test(dangling_rules, go_only_where_no_other_type_needs_them)
{
    static const struct {
        const char *cluster, *rules;
        const char *left; /* NULL if nothing changes */
    } cases[] = {
        {"", RULE("x.io", "ws"), ""},
        {"", RULE("x.io", "'*'"), ""},
        {SIBLING, RULE("x.io", "ws, ws/status"), ""},
        {SIBLING, RULE("x.io", "'*'"), NULL},
        {SIBLING, RULE("x.io", "'*/status'"), NULL},
        {SIBLING, RULE("x.io", "vs, ws, 'ws/*', later"), RULE("x.io", "vs, later")},
        {"", RULE("x.io", "ws") "," RULE("''", "pods"), RULE("''", "pods")},
        {"", RULE("x.io, apps", "ws, deployments"), RULE("apps", "deployments")},
        {"", RULE("x.io, apps", "'*'"), RULE("apps", "'*'")},
        {"CustomResourceDefinition/ws.y.io: {}", RULE("x.io, y.io", "ws"), RULE("y.io", "ws")},
        {SIBLING ", CustomResourceDefinition/ws.y.io: {}", RULE("x.io, y.io", "ws"), NULL},
        {"", RULE("'*'", "ws"), NULL},
        {"", RULE("'*'", "'*'"), NULL},
        {"", RULE("sub.x.io", "ws"), NULL},
        {"", RULE("never.io", "'*'"), NULL},
        {"", "", NULL},
    };
    FOR_EACH_IN (row, cases) {
        const char *hook = text_format(scratch(), "{name: h, rules: [%s]}", row->rules);
        const char *left = row->left;
        if (!text_is_empty(left))
            left = text_format(scratch(), "{name: h, rules: [%s]}", left);
        expect_hooks(row->rules, hooks_left(row->cluster, hook, (struct departure){0}), left);
    }
}

#define POD_HOOK(service)                                                                          \
    "{name: " service ", clientConfig: {service: {namespace: ns, name: " service                   \
    "}}, rules: [" RULE("''", "pods") "]}"
#define W_HOOK(name) "{name: " name ", rules: [" RULE("x.io", "ws") "]}"

Test(dangling_rules, a_hook_goes_with_its_service)
{
    struct map services = {0};
    map_add_key(scratch(), &services, "ns/going");
    struct departure departure = {.services = &services};
    expect_hooks("", hooks_left("", POD_HOOK("going") "," POD_HOOK("other"), departure),
                 POD_HOOK("other"));
}

Test(dangling_rules, can_be_taken_from_the_dead_hooks_alone)
{
    struct map hooks = {0};
    map_add_key(scratch(), &hooks, "dead");
    struct departure departure = {.hooks = &hooks};
    expect_hooks("", hooks_left("", W_HOOK("dead") "," W_HOOK("alive"), departure),
                 W_HOOK("alive"));
}
