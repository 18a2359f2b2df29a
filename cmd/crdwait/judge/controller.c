/* The last stage: which workload is the type's controller, and whether it is up. */
#include "cmd/crdwait/judge/service_trace.h"

#include "common/base/escape.h"

struct candidates {
    VEC(struct named_workload);
};

/* Tried in order; the first that finds a workload decides. */
static const struct clue {
    const char *suffix;
    const char *const verbs[3];
    bool by_wildcard; /* a live cluster has many unrelated holders, so only a manifest's count */
} clues[] = {
    {"/status", {"update", "patch"}},
    {"", {"watch"}},
    {"", {"watch"}, true},
};

static const struct resource *const rbac_resources[] = {&CLUSTER_ROLES, &ROLES,
                                                        &CLUSTER_ROLE_BINDINGS, &ROLE_BINDINGS};

static struct accounts holders(struct arena *arena, const struct rbac *rbac,
                               const struct clue *clue, const struct resource *resource)
{
    return rbac_holders(arena, rbac, clue->by_wildcard ? "*" : resource->group,
                        text_format(arena, "%s%s", resource->plural, clue->suffix), clue->verbs);
}

static const char *namespace_of(const struct judge_context *judge, const struct document *document)
{
    return text_or(value_text(document->object, "metadata.namespace"), judge->cache->namespace);
}

static const struct rbac *manifest_rbac(struct judge_context *judge)
{
    struct arena *arena = judge->arena;
    if (judge->manifest_rbac)
        return judge->manifest_rbac;
    struct rbac *rbac = judge->manifest_rbac = NEW(arena, struct rbac);
    FOR_EACH (document, &judge->cache->spec->install) {
        bool local = document_is(document, &ROLES) || document_is(document, &ROLE_BINDINGS);
        const char *namespace = local ? namespace_of(judge, document) : NULL;
        if (document_is(document, &ROLES) || document_is(document, &CLUSTER_ROLES)) {
            struct role *role = NEW(arena, struct role);
            *role = role_from(arena, document->object, namespace);
            rbac_add_role(arena, rbac, role);
        } else if (local || document_is(document, &CLUSTER_ROLE_BINDINGS)) {
            struct role_binding *binding = NEW(arena, struct role_binding);
            *binding = role_binding_from(arena, document->object, namespace);
            rbac_add_binding(arena, rbac, binding);
        }
    }
    return rbac;
}

/* The manifest's workloads that run as one of `accounts`, or as anyone if that is NULL. */
static struct candidates manifest_workloads(struct judge_context *judge,
                                            const struct accounts *accounts)
{
    struct candidates central = {0}, agents = {0};
    FOR_EACH (document, &judge->cache->spec->install) {
        FOR_EACH_IN (resource, workload_resources) {
            if (!document_is(document, *resource))
                continue;
            struct workload workload = workload_from(judge->arena, *resource, document->object);
            struct named_workload named = {*resource, namespace_of(judge, document), workload.name};
            struct candidates *list = *resource == &DAEMON_SETS ? &agents : &central;
            if (workload.name && workload.desired &&
                (!accounts ||
                 accounts_contain(accounts, named.namespace, workload.service_account)))
                VEC_ADD(judge->arena, list, named);
        }
    }
    /* An agent on every node may write statuses too, but an apply does not wait for it. */
    return central.count ? central : agents;
}

static struct candidates find_in_manifest(struct judge_context *judge, const struct target *target)
{
    struct candidates found = {0};
    FOR_EACH_IN (clue, clues) {
        struct accounts accounts =
            holders(judge->arena, manifest_rbac(judge), clue, &target->resource);
        if (!found.count && accounts.count && (!clue->by_wildcard || target->wanted->crd_document))
            found = manifest_workloads(judge, &accounts);
    }
    return found;
}

void controller_prefetch(struct judge_context *judge)
{
    const struct wait_spec *spec = judge->cache->spec;
    if (!spec->controllers.count && !spec->install.count)
        FOR_EACH_IN (resource, rbac_resources)
            cache_get(judge->cache, (struct query){*resource});
}

/* Installs add their types to these, so whoever holds one has rights on many that are not its own.
 */
static bool is_for_users(const struct role *role)
{
    return !role->namespace && TEXT_IS(role->name, "admin", "edit", "view");
}

static const struct rbac *live_rbac(struct judge_context *judge,
                                    const struct collection **unreadable)
{
    struct arena *arena = judge->arena;
    bool is_built = judge->live_rbac != NULL;
    judge->live_rbac = is_built ? judge->live_rbac : NEW(arena, struct rbac);
    FOR_EACH_IN (resource, rbac_resources) {
        const struct collection *found = cache_get(judge->cache, (struct query){*resource});
        if (found->state == COLLECTION_UNREADABLE && !*unreadable)
            *unreadable = found;
        for (size_t i = 0; !is_built && i < found->objects.count; i++) {
            const void *item = found->objects.items[i].value;
            if (*resource != &ROLES && *resource != &CLUSTER_ROLES)
                rbac_add_binding(arena, judge->live_rbac, item);
            else if (!is_for_users(item))
                rbac_add_role(arena, judge->live_rbac, item);
        }
    }
    return judge->live_rbac;
}

static void add_workloads_of(struct judge_context *judge, const struct account *account,
                             struct candidates *found, const struct collection **unreadable)
{
    FOR_EACH_IN (resource, workload_resources) {
        const struct collection *workloads =
            cache_get(judge->cache, (struct query){*resource, account->namespace});
        if (workloads->state == COLLECTION_UNREADABLE && !*unreadable)
            *unreadable = workloads;
        FOR_EACH (entry, &workloads->objects) {
            const struct workload *workload = entry->value;
            if (text_equal(workload->service_account, account->name))
                VEC_ADD(judge->arena, found,
                        (struct named_workload){*resource, workload->namespace, workload->name});
        }
    }
}

static struct candidates guess_from_rbac(struct judge_context *judge, const struct target *target,
                                         const struct collection **unreadable)
{
    const struct rbac *rbac = live_rbac(judge, unreadable);
    struct candidates found = {0};
    FOR_EACH_IN (clue, clues) {
        if (found.count || clue->by_wildcard)
            break;
        struct accounts accounts = holders(judge->arena, rbac, clue, &target->resource);
        FOR_EACH (account, &accounts)
            add_workloads_of(judge, account, &found, unreadable);
    }
    return found;
}

/* One that --controller names without a namespace is looked for in ours, and then in all. */
static const struct workload *find_live(struct judge_context *judge,
                                        const struct named_workload *named, bool by_name,
                                        const struct collection **unreadable)
{
    struct cache *cache = judge->cache;
    const char *namespace = text_or(named->namespace, cache->namespace);
    const struct collection *found =
        cache_get(cache, (struct query){named->resource, namespace, by_name ? named->name : NULL});
    const struct workload *workload =
        map_get(&found->objects, object_key(judge->arena, namespace, named->name));
    if (!workload && !named->namespace && found->state != COLLECTION_LOADING) {
        const struct collection *anywhere =
            cache_get(cache, (struct query){named->resource, .name = named->name});
        FOR_EACH (entry, &anywhere->objects)
            if (!workload || !workload->problem)
                workload = entry->value;
        found = anywhere->state == COLLECTION_KNOWN ? anywhere : found;
    }
    if (found->state == COLLECTION_UNREADABLE)
        *unreadable = found;
    return workload;
}

/* One finding, with the chain of each workload that is down. */
static void report_unavailable(struct judge_context *judge, struct verdict *verdict,
                               struct object_ref ref, const struct workload *workload)
{
    struct arena *arena = judge->arena;
    bool guessed = text_equal(verdict->controller.source, "guess");
    if (!findings_find(&verdict->findings, CONTROLLER_UNAVAILABLE.code))
        verdict_add(judge, verdict, &CONTROLLER_UNAVAILABLE,
                    "Its controller%s is not up, so its webhooks may not be registered yet.",
                    guessed ? ", at a guess," : "");
    struct finding *finding = VEC_LAST(&verdict->findings);
    const char *named = object_ref_format(arena, ref);
    finding->group_key = text_format(arena, "%s %s", finding->group_key, named);
    if (workload) {
        follow_workload(judge, workload, finding);
    } else {
        VEC_ADD(arena, &finding->details, text_format(arena, "%s does not exist", named));
        finding->command = shell_command(arena, "kubectl get %s -A", text_lower(arena, ref.kind));
    }
    if (guessed)
        finding->advice =
            "If the guess is wrong, name the controller with --controller, or pass --for admitted.";
    verdict->controller.holds_the_wait = finding_blocks(judge->cache->spec, finding);
}

/*
 * A guess holds the wait only while none of its candidates is up. Otherwise all must be, but for a
 * manifest's DaemonSet for nodes that this cluster lacks, such as Windows ones.
 */
static void judge_candidates(struct judge_context *judge, struct verdict *verdict,
                             const struct candidates *candidates,
                             const struct collection **unreadable)
{
    struct arena *arena = judge->arena;
    struct controller *controller = &verdict->controller;
    bool guessed = text_equal(controller->source, "guess");
    FOR_EACH (named, candidates) {
        const struct workload *workload = find_live(judge, named, !guessed, unreadable);
        if (workload && !workload->problem)
            VEC_ADD(arena, &controller->workloads, workload_ref(arena, workload));
    }
    bool any_is_up = controller->workloads.count > 0;
    if (guessed && any_is_up) {
        *unreadable = NULL;
        return;
    }
    FOR_EACH (named, candidates) {
        const struct collection *hidden = NULL;
        const struct workload *workload = find_live(judge, named, !guessed, &hidden);
        bool is_spare = any_is_up && text_equal(controller->source, "manifest") && workload &&
                        workload->resource == &DAEMON_SETS && !workload->desired;
        if (is_spare || (workload && !workload->problem))
            continue;
        struct object_ref ref =
            workload ? workload_ref(arena, workload)
                     : resource_ref(arena, named->resource, named->namespace, named->name);
        VEC_ADD(arena, &controller->workloads, ref);
        if (!hidden)
            report_unavailable(judge, verdict, ref, workload);
    }
}

void check_controller(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    const struct target *target = &verdict->target;
    const struct collection *unreadable = NULL;
    struct candidates candidates = {spec->controllers.items, spec->controllers.count};
    const char *source = "flag";
    if (!candidates.count && target->has_no_crd)
        return;
    if (!candidates.count) {
        source = "manifest";
        candidates = find_in_manifest(judge, target);
    }
    if (!candidates.count) {
        source = "guess";
        candidates = guess_from_rbac(judge, target, &unreadable);
    }
    if (!candidates.count && target->wanted->crd_document)
        candidates = manifest_workloads(judge, NULL);

    verdict->controller.source = candidates.count ? source : NULL;
    judge_candidates(judge, verdict, &candidates, &unreadable);
    if (unreadable)
        verdict_add(judge, verdict, &CONTROLLER_UNCHECKED,
                    "Whether its controller is up is unknown: %s.",
                    collection_problem(judge->arena, unreadable))
            ->advice = spec->controllers.count ? "Grant get, list and watch on it."
                                               : "Name it with --controller NAMESPACE/KIND/NAME, "
                                                 "or leave this stage out with --for admitted.";
    else if (!candidates.count)
        verdict_add(judge, verdict, &NO_CONTROLLER,
                    "No workload has rights that name its group, so no controller was awaited.")
            ->advice = "If it has one, name it with --controller KIND/NAME.";
}
