/*
 * Finds a webhook that exempts other namespaces, but not the one that it runs in. If it must admit
 * its own pods and fails closed, they can never be created again once they are all gone.
 */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

struct served_hook {
    const struct object_index *index;
    struct object *configuration;
    const struct admission_hook *hook;
    const struct object *service;
    const struct object *namespace; /* of the Service; NULL if the index lacks it */
};

static bool selects_own_namespace(const struct served_hook *served)
{
    struct arena *arena = served->index->arena;
    struct labels labels = {0};
    VEC_ADD(arena, &labels, (struct label){NAMESPACE_NAME_LABEL, served->service->id.namespace});
    if (served->namespace)
        FOR_EACH (label, &served->namespace->labels)
            VEC_ADD(arena, &labels, *label);
    return selector_matches(&served->hook->webhook->namespace_selector, &labels);
}

/* The workload behind the Service whose pods cannot be created without the webhook, or NULL. */
static const struct object *locked_out_workload(const struct served_hook *served)
{
    const struct webhook *webhook = served->hook->webhook;
    const struct admission_request create_pod = {.operation = "CREATE", .resource = &PODS};
    if (webhook->fails_open || webhook->has_conditions)
        return NULL;
    if (!webhook_matching_rule(webhook, &create_pod))
        return NULL;
    FOR_EACH (reference, &served->service->references)
        FOR_EACH (target, &(*reference)->targets)
            if ((*target)->runs_pods &&
                selector_matches(&webhook->object_selector, &(*target)->pod_labels))
                return *target;
    return NULL;
}

/* The name that seems meant for the webhook's own namespace, or NULL. */
static const struct exemption *stand_in(const struct served_hook *served)
{
    FOR_EACH (exemption, &served->hook->exemptions) {
        const char *name = exemption->field.text;
        if (exemption->is_key && text_equal(name, served->service->id.namespace))
            return exemption;
        if (!exemption->is_key && !is_system_namespace(name))
            return exemption;
    }
    return NULL;
}

static const struct exemption *first_name(const struct admission_hook *hook)
{
    FOR_EACH (exemption, &hook->exemptions)
        if (!exemption->is_key)
            return exemption;
    return NULL;
}

static bool may_be_exempt_by_label(const struct served_hook *served, const struct exemption *blamed)
{
    /* A live namespace shows its labels. In files, someone may add them afterwards. */
    bool is_live = served->index->is_live;
    if (is_live && served->namespace)
        return false;
    FOR_EACH (exemption, &served->hook->exemptions)
        if (exemption->is_key && (is_live || exemption != blamed))
            return true;
    return false;
}

static struct problem problem_at(const struct served_hook *served, const struct exemption *blamed)
{
    struct arena *arena = served->index->arena;
    const char *own = served->service->id.namespace;
    const char *written = namespace_to_write(served->index, served->configuration, own);
    struct problem problem = {
        .type = &MISSED_EXEMPTION,
        .object = served->configuration,
        .field = &blamed->field,
        .advice = text_format(arena, "Exempt %s too.", written),
    };
    if (blamed->is_key) {
        problem.advice = text_format(arena, "Use the key %s, with NotIn and the value %s.",
                                     NAMESPACE_NAME_LABEL, written);
    } else if (!is_system_namespace(blamed->field.text)) {
        problem.namespace = own;
        problem.advice = text_format(arena, "Change it to %s, or add that.", written);
    }
    return problem;
}

static void add_lockout(const struct served_hook *served, const struct object *workload,
                        struct problems *problems)
{
    struct arena *arena = served->index->arena;
    const struct exemption *meant = stand_in(served);
    const struct exemption *blamed = meant ? meant : first_name(served->hook);
    if (!blamed)
        return;
    struct problem problem = problem_at(served, blamed);
    problem.message = text_format(
        arena,
        "It exempts %s%s, but not the namespace %s where it runs, and it fails closed; so once "
        "the pods of %s %s are all gone, they cannot be created again.",
        blamed->is_key ? "namespaces with a label called " : "", blamed->field.text,
        served->service->id.namespace, workload->id.kind,
        text_or(workload->id.name, "without a name"));
    if (may_be_exempt_by_label(served, blamed))
        problem.doubt = "A label on the namespace may exempt it.";
    else if (!meant)
        problem.doubt = "It may not be meant to exempt itself.";
    problem.may_be_healthy = problem.doubt != NULL;
    VEC_ADD(arena, problems, problem);
}

static void add_odd_one_out(const struct served_hook *served, struct problems *problems)
{
    struct arena *arena = served->index->arena;
    const struct exemption *blamed = stand_in(served);
    if (!blamed || blamed->is_key)
        return;
    struct problem problem = problem_at(served, blamed);
    problem.message = text_format(
        arena,
        "It exempts %s, while other webhooks of Service %s exempt %s, where they run; so it may "
        "hold up its own install.",
        blamed->field.text, served->service->id.name, served->service->id.namespace);
    problem.may_be_healthy = true;
    VEC_ADD(arena, problems, problem);
}

static struct served_hook served_hook_of(const struct object_index *index,
                                         struct object *configuration,
                                         const struct admission_hook *hook)
{
    const struct webhook_address *address = &hook->webhook->address;
    return (struct served_hook){
        .index = index,
        .configuration = configuration,
        .hook = hook,
        .service = index_find(index, "Service", address->namespace, address->service),
        .namespace = index_find(index, "Namespace", NULL, address->namespace),
    };
}

/* The addresses of the Services that have a webhook which exempts their namespace by name. */
static struct map self_exempting_services(const struct object_index *index)
{
    struct map services = {0};
    FOR_EACH (object, &index->objects) {
        FOR_EACH (hook, &(*object)->hooks) {
            const struct object *service = served_hook_of(index, *object, hook).service;
            FOR_EACH (exemption, &hook->exemptions)
                if (service && text_equal(exemption->field.text, service->id.namespace))
                    map_add_key(index->arena, &services, address_key(index->arena, service));
        }
    }
    return services;
}

void check_exemptions(const struct object_index *index, struct problems *problems)
{
    struct map self_exempting = self_exempting_services(index);
    FOR_EACH (object, &index->objects) {
        FOR_EACH (hook, &(*object)->hooks) {
            struct served_hook served = served_hook_of(index, *object, hook);
            if (!served.service || !served.service->in_scope || !selects_own_namespace(&served))
                continue;
            const struct object *workload = locked_out_workload(&served);
            if (workload)
                add_lockout(&served, workload, problems);
            else if (map_has(&self_exempting, address_key(index->arena, served.service)))
                add_odd_one_out(&served, problems);
        }
    }
}
