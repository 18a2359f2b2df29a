/* The last stage: which workload is the type's controller, and whether it is up. */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"

/* The workloads that may be the controller. */
struct candidates {
    VEC(struct named_workload);
    enum controller_source source;
    const struct read_result *failed_read; /* why there may be others, or NULL */
};

/* Permissions on a type that mark its controller. The first clue that finds a workload decides. */
static const struct clue {
    const char *subresource;
    const char *const verbs[3];
    enum grant grant;
} clues[] = {
    {"status", {"update", "patch"}, GRANT_NAMES_GROUP},
    {NULL, {"watch"}, GRANT_NAMES_GROUP},
    {NULL, {"watch"}, GRANT_WILDCARD},
};

static struct accounts accounts_with(struct arena *arena, const struct rbac_index *index,
                                     const struct clue *clue, const struct target *target)
{
    struct operator_question question = {
        .type = &target->resource, .subresource = clue->subresource, .verbs = clue->verbs};
    return operator_accounts(arena, index, &question, clue->grant);
}

static const char *namespace_of(const struct judge_context *judge, const struct document *document)
{
    return text_or(value_text(document->object, "metadata.namespace"), judge->cache->namespace);
}

static const struct rbac_index *manifest_rbac(struct judge_context *judge)
{
    struct arena *arena = judge->arena;
    if (judge->manifest_rbac)
        return judge->manifest_rbac;
    judge->manifest_rbac = NEW(arena, struct rbac_index);
    FOR_EACH (document, &judge->cache->spec->install) {
        FOR_EACH_IN (resource, rbac_resources) {
            if (!document_is(document, *resource))
                continue;
            struct rbac_object *object =
                rbac_object_from(arena, *resource, document->object, namespace_of(judge, document));
            /* A role that the manifest ships is the install's own, whatever its name. */
            object->is_for_users = false;
            rbac_index_add(arena, judge->manifest_rbac, object);
        }
    }
    return judge->manifest_rbac;
}

/* NULL unless the document is a workload. */
static const struct resource *workload_resource_of(const struct document *document)
{
    FOR_EACH_IN (resource, workload_resources)
        if (document_is(document, *resource))
            return *resource;
    return NULL;
}

/* The manifest's workloads that run as one of `accounts`, or as anyone if that is NULL. */
static struct candidates manifest_workloads(struct judge_context *judge,
                                            const struct accounts *accounts)
{
    struct candidates central = {0};
    struct candidates agents = {0};
    FOR_EACH (document, &judge->cache->spec->install) {
        const struct resource *resource = workload_resource_of(document);
        if (!resource)
            continue;
        struct workload workload = workload_from(judge->arena, resource, document->object);
        if (!workload.name || !workload.desired)
            continue;
        if (accounts && !workload_runs_as(&workload, judge->cache->namespace, accounts))
            continue;
        struct named_workload named = {.resource = resource,
                                       .namespace = namespace_of(judge, document),
                                       .name = workload.name};
        if (resource == &DAEMON_SETS)
            VEC_ADD(judge->arena, &agents, named);
        else
            VEC_ADD(judge->arena, &central, named);
    }
    /* An agent on every node may write statuses too, but an apply does not wait for it. */
    return central.count ? central : agents;
}

static struct candidates find_in_manifest(struct judge_context *judge, const struct target *target)
{
    const struct rbac_index *index = manifest_rbac(judge);
    FOR_EACH_IN (clue, clues) {
        /* A wildcard is a clue only in the manifest that also brings the CRD. */
        if (clue->grant == GRANT_WILDCARD && !target->wanted->crd_document)
            continue;
        struct accounts accounts = accounts_with(judge->arena, index, clue, target);
        if (!accounts.count)
            continue;
        struct candidates found = manifest_workloads(judge, &accounts);
        if (found.count)
            return found;
    }
    return (struct candidates){0};
}

/* The manifest's workloads behind the Service of one of its webhooks. */
static struct candidates find_behind_service(struct judge_context *judge,
                                             const struct webhook_address *address)
{
    struct candidates found = {.source = CONTROLLER_FROM_MANIFEST};
    const struct service *service = find_backend(judge, address).service;
    if (!service)
        return found;
    FOR_EACH (document, &judge->cache->spec->install) {
        const struct resource *resource = workload_resource_of(document);
        if (!resource || !text_equal(namespace_of(judge, document), service->namespace))
            continue;
        struct workload workload = workload_from(judge->arena, resource, document->object);
        struct named_workload named = {
            .resource = resource, .namespace = service->namespace, .name = workload.name};
        if (named.name && workload.desired && service_selects(service, &workload.pod_labels))
            VEC_ADD(judge->arena, &found, named);
    }
    return found;
}

void prefetch_controller(struct judge_context *judge)
{
    const struct wait_spec *spec = judge->cache->spec;
    if (spec->controllers.count || spec->install.count)
        return;
    struct cache *cache = judge->controller_cache ? judge->controller_cache : judge->cache;
    FOR_EACH_IN (resource, rbac_resources)
        cache_get(cache, (struct query){.resource = *resource});
}

static const struct rbac_index *live_rbac(struct judge_context *judge)
{
    if (judge->live_rbac)
        return judge->live_rbac;
    judge->live_rbac = NEW(judge->arena, struct rbac_index);
    cache_index_rbac(judge->arena, judge->cache, judge->live_rbac);
    return judge->live_rbac;
}

bool controller_may(struct judge_context *judge, const struct controller *controller,
                    const struct workload *workload, const struct operator_question *question)
{
    const struct rbac_index *index =
        controller->source == CONTROLLER_FROM_MANIFEST ? manifest_rbac(judge) : live_rbac(judge);
    struct accounts accounts = operator_accounts(judge->arena, index, question, GRANT_NAMES_GROUP);
    return workload_runs_as(workload, NULL, &accounts);
}

static void keep_first_failure(struct candidates *found, const struct collection *collection)
{
    if (collection->read.failure && !found->failed_read)
        found->failed_read = &collection->read;
}

static void add_live_workloads(struct judge_context *judge, const struct account *account,
                               struct candidates *found)
{
    FOR_EACH_IN (resource, workload_resources) {
        struct query query = {.resource = *resource, .namespace = account->namespace};
        const struct collection *workloads = cache_get(judge->cache, query);
        keep_first_failure(found, workloads);
        FOR_EACH (entry, &workloads->objects) {
            const struct workload *workload = entry->value;
            struct named_workload named = {
                .resource = *resource, .namespace = workload->namespace, .name = workload->name};
            if (text_equal(workload->service_account, account->name))
                VEC_ADD(judge->arena, found, named);
        }
    }
}

static struct candidates guess_from_rbac(struct judge_context *judge, const struct target *target)
{
    struct candidates found = {0};
    FOR_EACH_IN (resource, rbac_resources)
        keep_first_failure(&found, cache_get(judge->cache, (struct query){.resource = *resource}));
    const struct rbac_index *index = live_rbac(judge);
    FOR_EACH_IN (clue, clues) {
        /* A live cluster has many holders of a wildcard that are unrelated to the type. */
        if (clue->grant == GRANT_WILDCARD)
            continue;
        struct accounts accounts = accounts_with(judge->arena, index, clue, target);
        FOR_EACH (account, &accounts)
            add_live_workloads(judge, account, &found);
        if (found.count)
            break;
    }
    return found;
}

/* A live workload, or the reason why it is not known. Both are NULL if it does not exist. */
struct found_workload {
    const struct workload *workload;
    const struct read_result *failed_read;
};

/* Of several workloads with the same name, one that is down counts. */
static const struct workload *worst_of(const struct collection *workloads)
{
    const struct workload *workload = NULL;
    FOR_EACH (entry, &workloads->objects) {
        workload = entry->value;
        if (workload->problem)
            break;
    }
    return workload;
}

/* A workload that --controller names without a namespace is looked for in ours, and then in all. */
static struct found_workload find_live(struct judge_context *judge,
                                       const struct named_workload *named,
                                       enum controller_source source)
{
    struct cache *cache = judge->cache;
    const char *namespace = text_or(named->namespace, cache->namespace);
    struct query query = {.resource = named->resource, .namespace = namespace};
    /* A guess has listed the whole namespace already. */
    if (source != CONTROLLER_FROM_GUESS)
        query.name = named->name;
    const struct collection *here = cache_get(cache, query);
    struct found_workload found = {
        .workload = map_get(&here->objects, object_key(judge->arena, namespace, named->name)),
        .failed_read = here->read.failure ? &here->read : NULL,
    };
    if (found.workload || named->namespace || here->is_loading)
        return found;

    const struct collection *anywhere =
        cache_get(cache, (struct query){.resource = named->resource, .name = named->name});
    if (collection_is_known(anywhere))
        return (struct found_workload){.workload = worst_of(anywhere)};
    return found;
}

static bool is_up(const struct workload *workload)
{
    return workload && !workload->problem;
}

/* All workloads that are down share one finding. `workload` is NULL if it does not exist. */
static void report_unavailable(struct judge_context *judge, struct verdict *verdict,
                               struct object_ref ref, const struct workload *workload)
{
    struct arena *arena = judge->arena;
    bool is_guess = verdict->controller.source == CONTROLLER_FROM_GUESS;
    if (!findings_find(&verdict->findings, CONTROLLER_UNAVAILABLE.code))
        verdict_add(arena, verdict, &CONTROLLER_UNAVAILABLE,
                    "Its controller%s is not up, so its webhooks may not be registered yet.",
                    is_guess ? ", at a guess," : "");
    struct finding *finding = VEC_LAST(&verdict->findings);
    const char *named = object_ref_format(arena, ref);
    finding->group_key = text_format(arena, "%s %s", finding->group_key, named);
    if (workload) {
        follow_workload(judge, workload, finding);
    } else {
        VEC_ADD(arena, &finding->details, text_format(arena, "%s does not exist", named));
        finding->command = shell_command(arena, "kubectl get %s -A", text_lower(arena, ref.kind));
    }
    if (is_guess && !finding->advice)
        finding->advice =
            "If the guess is wrong, name the controller with --controller, or pass --for admitted.";
    verdict->controller.holds_the_wait = finding_blocks(judge->cache->spec, finding);
}

static bool is_daemon_set_without_nodes(const struct workload *workload)
{
    return workload && workload->resource == &DAEMON_SETS && !workload->desired;
}

static void report_those_down(struct judge_context *judge, struct verdict *verdict,
                              const struct candidates *candidates)
{
    struct arena *arena = judge->arena;
    struct controller *controller = &verdict->controller;
    /* A manifest may have a DaemonSet for nodes that this cluster lacks, such as Windows nodes. */
    bool may_have_spares =
        controller->source == CONTROLLER_FROM_MANIFEST && controller->workloads.count > 0;
    FOR_EACH (named, candidates) {
        struct found_workload found = find_live(judge, named, controller->source);
        if (is_up(found.workload))
            continue;
        if (may_have_spares && is_daemon_set_without_nodes(found.workload))
            continue;
        struct object_ref ref = resource_ref(arena, named->resource, named->namespace, named->name);
        if (found.workload)
            ref = workload_ref(arena, found.workload);
        VEC_ADD(arena, &controller->workloads, ref);
        if (!found.failed_read)
            report_unavailable(judge, verdict, ref, found.workload);
    }
}

static void report_unchecked(struct judge_context *judge, struct verdict *verdict,
                             const struct read_result *failed_read)
{
    struct finding *finding = verdict_add(judge->arena, verdict, &CONTROLLER_UNCHECKED,
                                          "Whether its controller is up is unknown: %s.",
                                          read_problem(judge->arena, failed_read));
    if (verdict->controller.source == CONTROLLER_FROM_FLAG)
        finding->advice = "Grant get, list and watch on the controller's workload.";
    else
        finding->advice = "Name the controller with --controller NAMESPACE/KIND/NAME, or leave "
                          "this stage out with --for admitted.";
}

static void report_not_identified(struct judge_context *judge, struct verdict *verdict)
{
    if (judge->cache->spec->controller_context) {
        struct finding *finding =
            verdict_add(judge->arena, verdict, &CONTROLLER_UNCHECKED,
                        "No workload in this context has permissions that name its group.");
        finding->advice = "Name the controller with --controller NAMESPACE/KIND/NAME.";
        return;
    }
    struct finding *finding = verdict_add(
        judge->arena, verdict, &NO_CONTROLLER,
        "No workload has permissions that name its group, so no controller was awaited.");
    finding->advice = "If it has a controller, name that with --controller KIND/NAME.";
}

static struct candidates find_candidates(struct judge_context *judge, const struct target *target)
{
    const struct wait_spec *spec = judge->cache->spec;
    struct candidates found = {.source = CONTROLLER_FROM_FLAG};
    FOR_EACH (named, &spec->controllers)
        VEC_ADD(judge->arena, &found, *named);
    if (found.count)
        return found;

    if (target->kind == TARGET_WEBHOOK)
        return find_behind_service(judge, &target->webhook->address);
    found = find_in_manifest(judge, target);
    found.source = CONTROLLER_FROM_MANIFEST;
    if (found.count)
        return found;

    found = guess_from_rbac(judge, target);
    const struct read_result *failed_read = found.failed_read;
    if (!found.count && target->wanted->crd_document)
        found = manifest_workloads(judge, NULL);
    found.source = found.count ? CONTROLLER_FROM_GUESS : CONTROLLER_NOT_IDENTIFIED;
    found.failed_read = failed_read;
    return found;
}

static void check_workloads(struct judge_context *judge, struct verdict *verdict)
{
    struct controller *controller = &verdict->controller;
    struct candidates candidates = find_candidates(judge, &verdict->target);
    const struct read_result *failed_read = candidates.failed_read;
    controller->source = candidates.source;
    FOR_EACH (named, &candidates) {
        struct found_workload found = find_live(judge, named, controller->source);
        if (found.failed_read)
            failed_read = found.failed_read;
        if (!is_up(found.workload))
            continue;
        VEC_ADD(judge->arena, &controller->workloads, workload_ref(judge->arena, found.workload));
        VEC_ADD(judge->arena, &controller->running, found.workload);
    }
    /* One workload that is up satisfies a guess. A flag or a manifest needs all of them. */
    if (controller->source == CONTROLLER_FROM_GUESS && controller->workloads.count)
        return;

    report_those_down(judge, verdict, &candidates);
    if (failed_read)
        report_unchecked(judge, verdict, failed_read);
    else if (!candidates.count && verdict->target.kind == TARGET_TYPE)
        report_not_identified(judge, verdict);
}

static bool has_controller(const struct judge_context *judge, const struct target *target)
{
    if (target->kind != TARGET_TYPE && targets_have_types(judge->targets))
        return false;
    if (judge->cache->spec->controllers.count)
        return true;
    return target->kind == TARGET_TYPE ? !target->has_no_crd : target->webhook != NULL;
}

void check_controller(struct judge_context *judge, struct verdict *verdict)
{
    if (!has_controller(judge, &verdict->target))
        return;
    if (!judge->controller_cache) {
        check_workloads(judge, verdict);
        return;
    }
    struct judge_context there = {
        .arena = judge->arena,
        .cache = judge->controller_cache,
        .live_rbac = judge->live_rbac,
    };
    size_t before = verdict->findings.count;
    check_workloads(&there, verdict);
    judge->live_rbac = there.live_rbac;
    for (size_t i = before; i < verdict->findings.count; i++)
        verdict->findings.items[i].context = judge->cache->spec->controller_context;
}
