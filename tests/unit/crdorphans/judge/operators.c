#include "cmd/crdorphans/judge/operators.h"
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

    struct finalized finalized = {.managers = strings_split(scratch(), "writer", ',')};
    struct operators found =
        operators_of(&workforce, &(struct resource){"x.io", "v1", "ws"}, &finalized, &operands);
    expect_text("named", names(found.named), "operator|writer");
    expect_text("possible", names(found.possible), "gitops|edit");
}

static struct operators operators_in(const struct workforce *workforce, const char *namespace)
{
    struct finalized finalized = {0};
    finalized_add(scratch(), &finalized, namespace, NULL);
    struct forecast operands = {scratch(), inventory_of("W/w: {}")};
    return operators_of(workforce, &(struct resource){"x.io", "v1", "ws"}, &finalized, &operands);
}

Test(operators, one_that_is_bound_in_another_namespace_is_no_concern)
{
    struct workforce workforce = {scratch()};
    add_runner(&workforce, "global", "x.io");
    workforce_add(&workforce, &ROLE_BINDINGS,
                  from_yaml("{metadata: {name: b, namespace: shop}, roleRef: {name: global}, "
                            "subjects: [{kind: ServiceAccount, namespace: ns, name: local}]}"));
    workforce_add(&workforce, &PODS,
                  from_yaml("{metadata: {name: local, namespace: ns, uid: local}, "
                            "spec: {serviceAccountName: local}}"));
    expect_text("in shop", names(operators_in(&workforce, "shop").named), "global|local");
    expect_text("elsewhere", names(operators_in(&workforce, "bank").named), "global");
    expect_text("of a cluster-scoped type", names(operators_in(&workforce, NULL).named), "global");
}

Test(operators, a_lease_is_evidence)
{
    struct workforce workforce = {scratch()};
    add_runner(&workforce, "operator", "x.io");
    const struct value *lease =
        from_yaml("{metadata: {name: l, namespace: ns}, "
                  "spec: {holderIdentity: operator_1, renewTime: '2025-01-01T00:00:00.000000Z'}}");
    workforce_add(&workforce, &LEASES, lease);
    struct operators found = operators_in(&workforce, "ns");
    struct strings lines = {0};
    operators_describe(scratch(), &found, value_time(lease, "spec.renewTime") + 7000, &lines);
    expect_text("evidence", lines.items[lines.count - 1],
                "operator_1 last renewed its lease 7s ago");
}
