#include "cmd/crdorphans/judge/operators.h"
#include "tests/unit/crdorphans/fixture.h"

static const struct resource WS = RESOURCE("x.io", "ws", "W", true);

static void add_operator_workload(struct operator_index *index, const char *name, const char *group)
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
        operator_index_add(
            index, object->resource,
            from_yaml(text_format(scratch(), "{metadata: {name: %s, uid: %s%s}, %s}", name, name,
                                  object->resource->namespaced ? ", namespace: ns" : "",
                                  object->body)));
}

static const char *names(struct operator_workloads workloads)
{
    struct strings list = {0};
    FOR_EACH (workload, &workloads)
        VEC_ADD(scratch(), &list, (*workload)->ref.name);
    return joined(list);
}

Test(operators, a_wildcard_is_unknown_and_the_database_is_not_its_own_operator)
{
    struct operator_index index = {.arena = scratch()};
    add_operator_workload(&index, "operator", "x.io");
    add_operator_workload(&index, "database", "x.io");
    add_operator_workload(&index, "gitops", "*");
    add_operator_workload(&index, "edit", "x.io");
    add_operator_workload(&index, "writer", "*");
    add_operator_workload(&index, "stranger", "y.io");
    struct cascade operands = {.arena = scratch(),
                               .graph = owner_graph_of("W/w: {}, Pod/database: {owners: [W/w]}")};
    cascade_delete(&operands, map_get(&operands.graph->by_uid, "w"), NULL);
    cascade_run(&operands);

    struct finalizer_evidence evidence = {.managers = strings_split(scratch(), "writer", ',')};
    struct operators found = operators_of(&index, &WS, &evidence, &operands);
    expect_text("named", names(found.named), "operator|writer");
    expect_text("possible", names(found.possible), "gitops|edit");
}

static struct operators operators_in(const struct operator_index *index, const char *namespace)
{
    struct finalizer_evidence evidence = {0};
    finalizer_evidence_add(scratch(), &evidence, namespace, NULL);
    struct cascade operands = {.arena = scratch(), .graph = owner_graph_of("W/w: {}")};
    return operators_of(index, &WS, &evidence, &operands);
}

Test(operators, one_that_is_bound_in_another_namespace_is_no_concern)
{
    struct operator_index index = {.arena = scratch()};
    add_operator_workload(&index, "global", "x.io");
    operator_index_add(
        &index, &ROLE_BINDINGS,
        from_yaml("{metadata: {name: b, namespace: shop}, roleRef: {name: global}, "
                  "subjects: [{kind: ServiceAccount, namespace: ns, name: local}]}"));
    operator_index_add(&index, &PODS,
                       from_yaml("{metadata: {name: local, namespace: ns, uid: local}, "
                                 "spec: {serviceAccountName: local}}"));
    expect_text("in shop", names(operators_in(&index, "shop").named), "global|local");
    expect_text("elsewhere", names(operators_in(&index, "bank").named), "global");
    expect_text("of a cluster-scoped type", names(operators_in(&index, NULL).named), "global");
}

Test(operators, a_lease_is_evidence)
{
    struct operator_index index = {.arena = scratch()};
    add_operator_workload(&index, "operator", "x.io");
    const struct value *lease =
        from_yaml("{metadata: {name: l, namespace: ns}, "
                  "spec: {holderIdentity: operator_1, renewTime: '2025-01-01T00:00:00.000000Z'}}");
    operator_index_add(&index, &LEASES, lease);
    struct operators found = operators_in(&index, "ns");
    struct strings lines = {0};
    operators_describe(scratch(), &found, value_time(lease, "spec.renewTime") + 7000, &lines);
    expect_text("evidence", lines.items[lines.count - 1],
                "operator_1 last renewed its lease 7s ago");
}
