#include "cmd/crdorphans/model/guard.h"

#include "common/data/json.h"

#include <string.h>

#define EXPRESSION_START "!(oldObject.metadata.name in "
#define POLICY_UID_ANNOTATION "kubectl-crdorphans.policy-uid"

/* The server takes 100,000 characters in one expression, so a long list goes into several. */
enum {
    NAME_BYTES_PER_EXPRESSION = 50 * 1000
};

const struct resource GUARD_POLICIES =
    RESOURCE("admissionregistration.k8s.io", "validatingadmissionpolicies",
             "ValidatingAdmissionPolicy", false);
const struct resource GUARD_BINDINGS =
    RESOURCE("admissionregistration.k8s.io", "validatingadmissionpolicybindings",
             "ValidatingAdmissionPolicyBinding", false);

/* With the server's defaults spelled out, so that a live spec can be compared with them. */
static const char policy_spec[] =
    "{\"failurePolicy\": \"Fail\", \"matchConstraints\": {"
    "\"matchPolicy\": \"Equivalent\", \"namespaceSelector\": {}, \"objectSelector\": {},"
    "\"resourceRules\": [{\"apiGroups\": [\"apiextensions.k8s.io\"], \"apiVersions\": [\"*\"],"
    "\"operations\": [\"DELETE\"], \"resources\": [\"customresourcedefinitions\"], \"scope\": "
    "\"*\"}]},"
    "\"validations\": [{\"reason\": \"Forbidden\","
    "\"message\": \"this CRD is protected; to lift that: kubectl crdorphans unprotect CRD\","
    "\"messageExpression\": \"'this CRD is protected, because deleting it deletes all of its "
    "resources; to lift that: kubectl crdorphans unprotect ' + oldObject.metadata.name\"}]}";
static const char binding_spec[] =
    "{\"policyName\": \"" GUARD_NAME "\", \"validationActions\": [\"Deny\"]}";

static const char *format_expression(struct arena *arena, const struct strings *crds)
{
    const struct value *list = value_put_strings(arena, value_new(arena, VALUE_ARRAY), NULL, crds);
    return text_format(arena, EXPRESSION_START "%s)", json_format(arena, list));
}

static bool parse_expression(struct arena *arena, const char *expression, struct strings *crds)
{
    if (!text_starts_with(expression, EXPRESSION_START) || !text_ends_with(expression, ")"))
        return false;
    const char *json = expression + strlen(EXPRESSION_START);
    struct error ignored;
    const struct value *list = json_parse(arena, json, strlen(json) - 1, NULL, &ignored);
    FOR_EACH_ITEM (name, list)
        VEC_ADD(arena, crds, text_or(name->text, ""));
    return value_is(list, VALUE_ARRAY);
}

static struct value *parse_spec(struct arena *arena, const char *json)
{
    return must_exist(json_or_null(arena, json));
}

static bool has_our_binding_spec(struct arena *arena, const struct guard *guard)
{
    return value_equal(value_get(guard->binding, "spec"), parse_spec(arena, binding_spec));
}

static bool is_intact(struct arena *arena, const struct guard *guard)
{
    const struct value *spec = value_get(guard->policy, "spec");
    const struct value *wanted = parse_spec(arena, policy_spec);
    if (!value_equal(value_get(spec, "matchConstraints"), value_get(wanted, "matchConstraints")))
        return false;
    return !value_get(spec, "matchConditions") && has_our_binding_spec(arena, guard);
}

bool guard_parse(struct arena *arena, struct guard *guard, struct error *err)
{
    if (!guard->policy)
        return true;
    const struct value *rules = value_at(guard->policy, "spec.validations");
    bool is_list = value_count(rules) > 0;
    FOR_EACH_ITEM (rule, rules)
        if (!parse_expression(arena, value_text(rule, "expression"), &guard->crds))
            is_list = false;
    if (!is_list)
        return error_set(err, "an expression of the policy " GUARD_NAME " was edited, and is no "
                              "longer a list of CRDs; restore it or delete the policy");
    guard->is_enforced = is_intact(arena, guard);
    return true;
}

bool guard_covers(const struct guard *guard, const char *crd)
{
    return guard->is_enforced && strings_contain(&guard->crds, crd);
}

/* A copy of `live` keeps its resourceVersion, so that the write fails if another run came first. */
static struct value *with_spec(struct arena *arena, const struct resource *resource,
                               const struct value *live, const struct value *spec)
{
    struct value *object = live ? value_copy(arena, live) : value_new(arena, VALUE_OBJECT);
    value_put_text(arena, object, "apiVersion", resource_api_version(arena, resource));
    value_put_text(arena, object, "kind", resource->kind);
    value_put_text(arena, value_ensure(arena, object, "metadata"), "name", GUARD_NAME);
    value_put_text(arena, value_ensure(arena, object, "metadata.labels"),
                   "app.kubernetes.io/managed-by", "kubectl-crdorphans");
    value_put_copy(arena, object, "spec", spec);
    return object;
}

/* The names from `*next` on that fit into one expression. */
static struct strings next_share(struct arena *arena, const struct strings *crds, size_t *next)
{
    struct strings share = {0};
    for (size_t bytes = 0; *next < crds->count && bytes < NAME_BYTES_PER_EXPRESSION; ++*next) {
        VEC_ADD(arena, &share, crds->items[*next]);
        bytes += strlen(crds->items[*next]) + strlen("\"\",");
    }
    return share;
}

struct value *guard_new_policy(struct arena *arena, const struct guard *guard,
                               const struct strings *crds)
{
    struct value *spec = parse_spec(arena, policy_spec);
    const struct value *pattern = value_copy(arena, value_get(spec, "validations")->first);
    struct value *rules = value_put(arena, spec, "validations", VALUE_ARRAY);
    for (size_t next = 0; next < crds->count;) {
        struct strings share = next_share(arena, crds, &next);
        struct value *rule = value_put_copy(arena, rules, NULL, pattern);
        value_put_text(arena, rule, "expression", format_expression(arena, &share));
    }
    if (value_equal(value_get(guard->policy, "spec"), spec))
        return NULL;
    return with_spec(arena, &GUARD_POLICIES, guard->policy, spec);
}

struct value *guard_new_binding(struct arena *arena, const struct guard *guard)
{
    const char *uid = value_text(guard->policy, "metadata.uid");
    bool names_policy = text_equal(object_annotation(guard->binding, POLICY_UID_ANNOTATION), uid);
    if (names_policy && has_our_binding_spec(arena, guard))
        return NULL;
    struct value *binding =
        with_spec(arena, &GUARD_BINDINGS, guard->binding, parse_spec(arena, binding_spec));
    value_put_text(arena, value_ensure(arena, binding, "metadata.annotations"),
                   POLICY_UID_ANNOTATION, uid);
    return binding;
}
