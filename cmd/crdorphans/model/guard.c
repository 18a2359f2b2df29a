#include "cmd/crdorphans/model/guard.h"

#include "common/base/escape.h"
#include "common/data/json.h"

#define EXPRESSION_START "!(oldObject.metadata.name in "
#define POLICY_UID_ANNOTATION "kubectl-crdorphans.policy-uid"

enum {
    MOST_RACES = 50
};

static const struct resource POLICIES = {"admissionregistration.k8s.io", "v1",
                                         "validatingadmissionpolicies",
                                         "ValidatingAdmissionPolicy"};
static const struct resource BINDINGS = {"admissionregistration.k8s.io", "v1",
                                         "validatingadmissionpolicybindings",
                                         "ValidatingAdmissionPolicyBinding"};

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

const char *guard_expression(struct arena *arena, const struct strings *crds)
{
    const struct value *list = value_put_strings(arena, value_new(arena, VALUE_ARRAY), NULL, crds);
    return text_format(arena, EXPRESSION_START "%s)", json_format(arena, list));
}

bool guard_expression_parse(struct arena *arena, const char *expression, struct strings *crds)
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
    struct error ignored;
    return must_exist(json_parse(arena, json, strlen(json), NULL, &ignored));
}

static struct value *spec_for(struct arena *arena, const struct strings *crds)
{
    struct value *spec = parse_spec(arena, policy_spec);
    value_put_text(arena, value_get(spec, "validations")->first, "expression",
                   guard_expression(arena, crds));
    return spec;
}

/* The live policy and binding; either may be NULL. */
struct parts {
    struct value *policy, *binding;
    struct strings crds;
};

static bool read_part(struct cluster *cluster, const struct resource *resource, struct value **part,
                      struct failure *failure)
{
    struct kube_reply reply =
        cluster_get(cluster->arena, cluster, resource, NULL, GUARD_NAME, NULL);
    *part = kube_ok(&reply) ? reply.body : NULL;
    return kube_ok(&reply) || reply.status == 404 || failure_from(failure, &reply);
}

/* The binding is read first: see write_binding. */
static bool read_parts(struct cluster *cluster, struct parts *parts, struct failure *failure)
{
    *parts = (struct parts){0};
    if (!read_part(cluster, &BINDINGS, &parts->binding, failure) ||
        !read_part(cluster, &POLICIES, &parts->policy, failure))
        return false;
    const struct value *rule =
        value_first(value_at(parts->policy, "spec.validations"), VALUE_ARRAY);
    failure->status = 422;
    return !parts->policy ||
           guard_expression_parse(cluster->arena, value_text(rule, "expression"), &parts->crds) ||
           error_set(&failure->err, "the expression of the policy " GUARD_NAME " was edited, and "
                                    "is no longer a list of CRDs; restore it or delete the policy");
}

static bool is_intact(struct arena *arena, const struct parts *parts)
{
    const struct value *spec = value_get(parts->policy, "spec");
    const struct value *wanted = spec_for(arena, &parts->crds);
    return value_equal(value_get(spec, "matchConstraints"),
                       value_get(wanted, "matchConstraints")) &&
           !value_get(spec, "matchConditions") &&
           value_equal(value_get(parts->binding, "spec"), parse_spec(arena, binding_spec));
}

bool guard_read(struct cluster *cluster, struct guard *guard, struct failure *failure)
{
    *guard = (struct guard){
        .is_supported = discovery_find_plural(cluster->discovery, POLICIES.group, POLICIES.version,
                                              POLICIES.plural) != NULL,
    };
    struct parts parts = {0};
    if (guard->is_supported && !read_parts(cluster, &parts, failure))
        return false;
    guard->crds = parts.crds;
    guard->is_enforced = is_intact(cluster->arena, &parts);
    return true;
}

bool guard_covers(const struct guard *guard, const char *crd)
{
    return guard->is_enforced && strings_contain(&guard->crds, crd);
}

/* Creates the part, or replaces `live` if nobody else has meanwhile. */
static struct kube_reply write_part(struct cluster *cluster, const struct resource *resource,
                                    struct value *live, const struct value *spec,
                                    const char *policy_uid)
{
    struct arena *arena = cluster->arena;
    struct value *object = live ? live : value_new(arena, VALUE_OBJECT);
    value_put_text(arena, object, "apiVersion", resource_api_version(arena, resource));
    value_put_text(arena, object, "kind", resource->kind);
    value_put_text(arena, value_ensure(arena, object, "metadata"), "name", GUARD_NAME);
    value_put_text(arena, value_ensure(arena, object, "metadata.labels"),
                   "app.kubernetes.io/managed-by", "kubectl-crdorphans");
    if (policy_uid)
        patch_annotation(arena, object, POLICY_UID_ANNOTATION, policy_uid);
    value_put_copy(arena, object, "spec", spec);
    struct kube_request request = {
        .method = live ? "PUT" : "POST",
        .path = live ? object_path(arena, resource, NULL, GUARD_NAME, NULL)
                     : collection_path(arena, resource, NULL, NULL),
        .body = object,
    };
    return kube_fetch(arena, cluster->client, &request);
}

/*
 * A binding names the policy that it was written for. So whoever creates a policy also writes the
 * binding, and the removal of an earlier guard, which read the binding before, cannot delete it.
 */
static struct kube_reply write_binding(struct cluster *cluster, const struct parts *parts)
{
    const struct value *spec = parse_spec(cluster->arena, binding_spec);
    const char *uid = value_text(parts->policy, "metadata.uid");
    if (value_equal(value_get(parts->binding, "spec"), spec) &&
        text_equal(object_annotation(parts->binding, POLICY_UID_ANNOTATION), uid))
        return (struct kube_reply){0};
    return write_part(cluster, &BINDINGS, parts->binding, spec, uid);
}

static struct kube_reply delete_part(struct cluster *cluster, const struct resource *resource,
                                     const struct value *live)
{
    if (!live)
        return (struct kube_reply){0};
    struct arena *arena = cluster->arena;
    struct value *options = delete_options(arena, value_text(live, "metadata.uid"), false);
    value_put_text(arena, value_get(options, "preconditions"), "resourceVersion",
                   value_text(live, "metadata.resourceVersion"));
    struct kube_request request = {"DELETE", object_path(arena, resource, NULL, GUARD_NAME, NULL),
                                   options};
    return kube_fetch(arena, cluster->client, &request);
}

static struct kube_reply write_guard(struct cluster *cluster, struct parts *parts,
                                     const struct strings *crds)
{
    if (!crds->count) {
        struct kube_reply reply = delete_part(cluster, &POLICIES, parts->policy);
        return kube_ok(&reply) ? delete_part(cluster, &BINDINGS, parts->binding) : reply;
    }
    const struct value *spec = spec_for(cluster->arena, crds);
    if (!value_equal(value_get(parts->policy, "spec"), spec)) {
        struct kube_reply reply = write_part(cluster, &POLICIES, parts->policy, spec, NULL);
        if (!kube_ok(&reply))
            return reply;
        parts->policy = reply.body;
    }
    return write_binding(cluster, parts);
}

static bool change_guard(struct cluster *cluster, const struct strings *added,
                         const struct strings *removed, struct failure *failure)
{
    for (unsigned races = 0;; races++) {
        struct parts parts;
        if (!read_parts(cluster, &parts, failure))
            return false;
        struct strings crds = {0};
        FOR_EACH (crd, &parts.crds)
            if (!strings_contain(removed, *crd))
                VEC_ADD(cluster->arena, &crds, *crd);
        FOR_EACH (crd, added)
            strings_add_once(cluster->arena, &crds, *crd);
        strings_sort(&crds);
        struct kube_reply reply = write_guard(cluster, &parts, &crds);
        if (kube_ok(&reply))
            return true;
        if ((reply.status != 409 && reply.status != 404) || races == MOST_RACES)
            return failure_from(failure, &reply);
        loop_sleep(clock_now() + backoff(races / 8));
    }
}

bool guard_add(struct cluster *cluster, const struct strings *crds, struct failure *failure)
{
    return change_guard(cluster, crds, &(struct strings){0}, failure);
}

bool guard_remove(struct cluster *cluster, const struct strings *crds, struct failure *failure)
{
    return change_guard(cluster, &(struct strings){0}, crds, failure);
}

const char *guard_await(struct cluster *cluster, const char *crd, bool refuses, millis deadline)
{
    struct arena *scratch = arena_new();
    const char *problem = NULL;
    for (unsigned tries = 0;; tries++) {
        struct kube_request request = {
            .method = "DELETE",
            .path = object_path(scratch, &CRDS, NULL, crd, "?dryRun=All"),
            .body = delete_options(scratch, NULL, true),
            .skip = (const char *const[]){SKIP_SCHEMAS, SKIP_MANAGED_FIELDS, NULL},
        };
        struct kube_reply reply = kube_fetch(scratch, cluster->client, &request);
        bool refused = text_contains(reply.message, "'" GUARD_NAME "'");
        if (reply.status && refused == refuses)
            break;
        bool may_change = kube_ok(&reply) || refused || text_contains(reply.message, "denied");
        if (!may_change || clock_now() >= deadline) {
            problem = text_copy(cluster->arena, text_or(reply.message, "the delete was allowed"));
            break;
        }
        loop_sleep(MIN(clock_now() + backoff(MIN(tries, 3)), deadline));
        arena_reset(scratch);
    }
    arena_free(scratch);
    return problem;
}
