#include "common/model/operator.h"
#include "tests/unit/common/check.h"

static const struct resource WIDGETS = RESOURCE("x.io", "widgets", "Widget", true);

/* Binds the account ops/ACCOUNT to a ClusterRole, in `namespace` or else everywhere. */
static void grant(struct rbac_index *index, const char *account, const char *role, const char *rule,
                  const char *namespace)
{
    struct value *role_object =
        from_yaml(text_format(scratch(), "{metadata: {name: %s}, rules: [{%s}]}", role, rule));
    struct value *binding = from_yaml(
        text_format(scratch(),
                    "{roleRef: {kind: ClusterRole, name: %s}, subjects: [{kind: User, name: "
                    "'system:serviceaccount:ops:%s'}]}",
                    role, account));
    const struct resource *kind = namespace ? &ROLE_BINDINGS : &CLUSTER_ROLE_BINDINGS;
    rbac_index_add(scratch(), index,
                   rbac_object_from(scratch(), &CLUSTER_ROLES, role_object, NULL));
    rbac_index_add(scratch(), index, rbac_object_from(scratch(), kind, binding, namespace));
}

Test(operator, accounts_by_how_they_come_by_the_permission)
{
    static const struct {
        const char *subresource, *namespace;
        enum grant grant;
        const char *wanted;
    } cases[] = {
        {NULL, NULL, GRANT_NAMES_GROUP, "operator|local"},
        {NULL, "shop", GRANT_NAMES_GROUP, "operator"},
        {"status", NULL, GRANT_NAMES_GROUP, "reporter"},
        {NULL, NULL, GRANT_WILDCARD, "root"},
        {NULL, NULL, GRANT_FOR_USERS, "ci"},
    };
    struct rbac_index index = {0};
    grant(&index, "operator", "a", "apiGroups: [x.io], resources: [widgets], verbs: ['*']", NULL);
    grant(&index, "local", "b", "apiGroups: [x.io], resources: [widgets], verbs: [patch]", "lab");
    grant(&index, "reader", "c", "apiGroups: [x.io], resources: ['*'], verbs: [get]", NULL);
    grant(&index, "reporter", "d", "apiGroups: [x.io], resources: ['*/status'], verbs: [patch]",
          NULL);
    grant(&index, "root", "e", "apiGroups: ['*'], resources: ['*'], verbs: ['*']", NULL);
    grant(&index, "ci", "edit", "apiGroups: [x.io], resources: [widgets], verbs: [patch]", NULL);
    FOR_EACH_IN (row, cases) {
        struct strings namespaces = strings_split(scratch(), text_or(row->namespace, ""), ',');
        struct operator_question question = {
            .type = &WIDGETS,
            .subresource = row->subresource,
            .verbs = (const char *const[]){"update", "patch", NULL},
            .namespaces = row->namespace ? &namespaces : NULL,
        };
        struct accounts accounts = operator_accounts(scratch(), &index, &question, row->grant);
        struct strings names = {0};
        FOR_EACH (account, &accounts)
            VEC_ADD(scratch(), &names, account->name);
        expect_text(row->wanted, joined(names), row->wanted);
    }
}
