#include "cmd/nsaudit/model/model.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define CRD(group, kind, scope)                                                                    \
    OBJECT("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a", UNSET,                      \
           "spec: {group: " group ", scope: " scope ", names: {kind: " kind "}}")
#define USES(kind) CUSTOM("Database", UNSET, "ref: {kind: " kind ", name: it, namespace: other}")
#define ISSUED_BY(kind) CUSTOM("Certificate", UNSET, "issuerRef: {kind: " kind ", name: it}")
#define WRONG_USE "error wrong-namespace Database spec.ref.namespace"

Test(kind_scope, a_crd_in_the_input_says_whether_a_reference_is_checked)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *findings;
    } cases[] = {
        {CRD("example.com", "AWSClusterTemplate", "Namespaced") CUSTOM("AWSClusterTemplate", UNSET, "") USES("AWSClusterTemplate"), WRONG_USE},
        {CRD("example.com", "MachineClass", "Namespaced") CUSTOM("MachineClass", UNSET, "") USES("MachineClass"), WRONG_USE},
        {CRD("example.com", "Tenant", "Cluster") CUSTOM("Tenant", "ignored", "") USES("Tenant"), ""},
        {CUSTOM("Tenant", UNSET, "") USES("Tenant"), WRONG_USE},
        /* A custom kind does not change the scope of a built-in kind of the same name. */
        {CRD("example.com", "Secret", "Cluster") SECRET("it", UNSET) USES("Secret"), WRONG_USE},
        {CRD("example.com", "StorageClass", "Namespaced") CUSTOM("StorageClass", UNSET, "") USES("StorageClass"), ""},
        /* Nothing says that these are namespaced, so they must pass without even a warning. */
        {CUSTOM("ClusterIssuer", "ignored", "") ISSUED_BY("ClusterIssuer"), ""},
        {CUSTOM("GatewayClass", "ignored", "") USES("GatewayClass"), ""},
        {CORE("ClusterRole", "it", "ignored", "") USES("ClusterRole"), ""},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const char *findings = findings_on(arena, row->yaml);
        cr_expect(text_equal(findings, row->findings), "'%s' in\n%s", findings, row->yaml);
    }
    arena_free(arena);
}

Test(kind_scope, a_cluster_issuer_without_its_crd_gets_not_even_a_note)
{
    struct arena *arena = arena_new();
    cr_expect_eq(problems_find(index_from(arena, ISSUED_BY("ClusterIssuer"), OURS)).count, 0);
    cr_expect_eq(problems_find(index_from(arena, ISSUED_BY("Issuer"), OURS)).count, 1);
    arena_free(arena);
}

Test(kind_scope, discovery_comes_before_the_table_and_the_name)
{
    struct resource served[] = {
        {.group = "capi.io",
         .plural = "clusterclasses",
         .kind = "ClusterClass",
         .namespaced = true},
        {.group = "longhorn.io", .plural = "nodes", .kind = "Node", .namespaced = true},
        {.group = "ipam.io", .plural = "ipaddresses", .kind = "IPAddress", .namespaced = true},
        {.group = "openshift.io", .plural = "ingresses", .kind = "Ingress"},
        {.group = "a.io", .plural = "tenants", .kind = "Tenant"},
        {.group = "a.io", .plural = "pools", .kind = "Pool"},
        {.group = "b.io", .plural = "pools", .kind = "Pool", .namespaced = true},
    };
    static const struct {
        const char *group, *kind;
        bool is_cluster_wide;
    } cases[] = {
        {"capi.io", "ClusterClass", false},
        {NULL, "ClusterClass", false},
        {NULL, "Tenant", true},
        {"longhorn.io", "Node", false},
        {NULL, "Node", true},
        {"a.io", "Pool", true},
        {"b.io", "Pool", false},
        {NULL, "Pool", false},
        {"networking.k8s.io", "ServiceCIDR", true},
        {"ipam.capi.io", "IPAddress", false},
        {NULL, "IPAddress", false},
        {NULL, "Ingress", false},
        {"unknown.io", "Node", true},
        {"apps", "Deployment", false},
        {"unknown.io", "ClusterIssuer", true},
        {"unknown.io", "Cluster", false},
        {NULL, NULL, false},
    };
    struct discovery types = {.arena = arena_new()};
    FOR_EACH_IN (type, served)
        discovery_add(&types, type);
    FOR_EACH_IN (row, cases)
        cr_expect_eq(kind_is_cluster_wide(&types, row->group, row->kind), row->is_cluster_wide,
                     "%s.%s", text_or(row->kind, "?"), text_or(row->group, "?"));
    arena_free(types.arena);
}
