#include "common/model/built_in.h"
#include "tests/unit/common/check.h"

static struct discovery *two_groups(void)
{
    static struct resource types[] = {
        {"a.io", "v2", "issuers", "Issuer", true},
        {"a.io", "v1", "issuers", "Issuer", true},
        {"b.io", "v1", "issuers", "Issuer", false},
        {"b.io", "v1", "machineclasses", "MachineClass", true},
        {"c.io.example", "v1", "routes", "Route", true},
    };
    struct discovery *discovery = NEW(scratch(), struct discovery);
    discovery->arena = scratch();
    FOR_EACH_IN (type, types)
        discovery_add(discovery, type);
    return discovery;
}

Test(api_types, the_first_version_is_preferred)
{
    const struct resource *issuers = discovery_find_kind(two_groups(), "a.io", NULL, "Issuer");
    expect_text("preferred", issuers->version, "v2");
}

Test(api_types, a_typed_name_gives_each_type_that_it_can_mean)
{
    static const char *const cases[][2] = {
        {"issuer", "issuers.a.io|issuers.b.io"},
        {"Issuers.v1.a.io", "issuers.a.io"},
        {"issuers.c.io", ""},
        {"Issuer.B", "issuers.b.io"},
        {"issuers.a.i", "issuers.a.io"},
        {"issuers.", ""},
        {"routes.c.io", ""},
        {"", ""},
    };
    const struct discovery *discovery = two_groups();
    FOR_EACH_IN (row, cases)
        expect_text((*row)[0], joined(discovery_names_for(scratch(), discovery, (*row)[0])),
                    (*row)[1]);
}

Test(api_types, english_plurals)
{
    static const struct {
        const char *word, *singular;
        bool wanted;
    } cases[] = {
        {"druid", "druid", true},     {"druids", "druid", true},     {"classes", "class", true},
        {"policies", "policy", true}, {"gateways", "gateway", true}, {"druidsets", "druid", false},
        {"polic", "policy", false},   {"p", "policy", false},
    };
    FOR_EACH_IN (row, cases)
        expect_number(row->word, is_singular_or_plural(row->word, row->singular), row->wanted);
}

Test(api_types, a_scope_comes_from_the_server_or_the_table_and_never_from_the_name)
{
    static const struct {
        const char *group, *kind;
        enum kind_scope served, built_in;
    } cases[] = {
        {"a.io", "Issuer", KIND_SCOPE_NAMESPACED, KIND_SCOPE_UNKNOWN},
        {"b.io", "Issuer", KIND_SCOPE_CLUSTER, KIND_SCOPE_UNKNOWN},
        {NULL, "Issuer", KIND_SCOPE_UNKNOWN, KIND_SCOPE_UNKNOWN},
        {NULL, "MachineClass", KIND_SCOPE_NAMESPACED, KIND_SCOPE_UNKNOWN},
        {NULL, "StorageClass", KIND_SCOPE_UNKNOWN, KIND_SCOPE_CLUSTER},
        {"", "Node", KIND_SCOPE_UNKNOWN, KIND_SCOPE_CLUSTER},
        {"longhorn.io", "Node", KIND_SCOPE_UNKNOWN, KIND_SCOPE_UNKNOWN},
        {NULL, "Ingress", KIND_SCOPE_UNKNOWN, KIND_SCOPE_NAMESPACED},
        {"apps", "Deployment", KIND_SCOPE_UNKNOWN, KIND_SCOPE_NAMESPACED},
    };
    const struct discovery *discovery = two_groups();
    FOR_EACH_IN (row, cases) {
        expect_number(row->kind, discovery_scope(discovery, row->group, row->kind), row->served);
        expect_number(row->kind, built_in_scope(row->group, row->kind), row->built_in);
    }
}

Test(api_types, a_group_under_k8s_io_need_not_be_built_in)
{
    cr_expect(group_is_built_in(NULL));
    cr_expect(group_is_built_in("networking.k8s.io"));
    cr_expect_not(group_is_built_in("gateway.networking.k8s.io"));
}
