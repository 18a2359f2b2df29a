#include "cmd/crdorphans/operators.h"
#include "tests/unit/crdorphans/fixture.h"

static void add_runner(struct workforce *workforce, const char *name, const char *group)
{
    const struct {
        const struct resource *resource;
        const char *body;
    } objects[] = {
        {&CLUSTER_ROLES,
         text_format(scratch(), "rules: [{apiGroups: ['%s'], resources: ['*'], verbs: [patch]}]",
                     group)},
        {&CLUSTER_ROLE_BINDINGS,
         text_format(
             scratch(),
             "roleRef: {name: %s}, subjects: [{kind: ServiceAccount, namespace: ns, name: %s}]",
             name, name)},
        {&PODS, text_format(scratch(), "spec: {serviceAccountName: %s}", name)},
    };
    FOR_EACH_IN (object, objects)
        workforce_add(workforce, object->resource,
                      from_yaml(text_format(
                          scratch(), "{metadata: {name: %s, uid: %s%s}, %s}", name, name,
                          object->resource->namespaced ? ", namespace: ns" : "", object->body)));
}

static const char *names(struct runners runners)
{
    struct strings list = {0};
    FOR_EACH (runner, &runners)
        VEC_ADD(scratch(), &list, (*runner)->ref.name);
    return joined(list);
}

Test(operators, a_wildcard_is_unknown_and_the_database_is_not_its_own_operator)
{
    struct workforce workforce = {scratch()};
    add_runner(&workforce, "operator", "x.io");
    add_runner(&workforce, "database", "x.io");
    add_runner(&workforce, "gitops", "*");
    add_runner(&workforce, "edit", "x.io");
    add_runner(&workforce, "writer", "*");
    add_runner(&workforce, "stranger", "y.io");
    struct forecast operands = {scratch(), inventory_of("W/w: {}, Pod/database: {owners: [W/w]}")};
    forecast_delete(&operands, map_get(&operands.inventory->by_uid, "w"), NULL);
    forecast_run(&operands);

    struct strings managers = strings_split(scratch(), "writer", ',');
    struct operators found =
        operators_of(&workforce, &(struct resource){"x.io", "v1", "ws"}, &managers, &operands);
    expect_text("named", names(found.named), "operator|writer");
    expect_text("possible", names(found.possible), "gitops|edit");
}
