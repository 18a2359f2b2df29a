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

static const char *namespace_of(const struct judging *judging, const struct document *document)
{
    return text_or(value_text(document->object, "metadata.namespace"), judging->facts->namespace);
}

static const struct rbac *install_rbac(struct judging *judging)
{
    struct arena *arena = judging->arena;
    if (judging->install_rbac)
        return judging->install_rbac;
    struct rbac *rbac = judging->install_rbac = NEW(arena, struct rbac);
    FOR_EACH (document, &judging->facts->wishes->install) {
        bool local = document_is(document, &ROLES) || document_is(document, &ROLE_BINDINGS);
        const char *namespace = local ? namespace_of(judging, document) : NULL;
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
static struct candidates shipped_workloads(struct judging *judging, const struct accounts *accounts)
{
    struct candidates central = {0}, agents = {0};
    FOR_EACH (document, &judging->facts->wishes->install) {
        FOR_EACH_IN (resource, workload_resources) {
            if (!document_is(document, *resource))
                continue;
            struct workload workload = workload_from(judging->arena, *resource, document->object);
            struct named_workload named = {*resource, namespace_of(judging, document),
                                           workload.name};
            struct candidates *list = *resource == &DAEMON_SETS ? &agents : &central;
            if (workload.name && workload.desired &&
                (!accounts ||
                 accounts_contain(accounts, named.namespace, workload.service_account)))
                VEC_ADD(judging->arena, list, named);
        }
    }
    /* An agent on every node may write statuses too, but an apply does not wait for it. */
    return central.count ? central : agents;
}

static struct candidates find_in_manifest(struct judging *judging, const struct target *target)
{
    struct candidates found = {0};
    FOR_EACH_IN (clue, clues) {
        struct accounts accounts =
            holders(judging->arena, install_rbac(judging), clue, &target->resource);
        if (!found.count && accounts.count && (!clue->by_wildcard || target->wish->definition))
            found = shipped_workloads(judging, &accounts);
    }
    return found;
}

void controller_prefetch(struct judging *judging)
{
    const struct wishes *wishes = judging->facts->wishes;
    if (!wishes->controllers.count && !wishes->install.count)
        FOR_EACH_IN (resource, rbac_resources)
            facts_ask(judging->facts, (struct query){*resource});
}

/* Installs add their types to these, so whoever holds one has rights on many that are not its own.
 */
static bool is_for_users(const struct role *role)
{
    return !role->namespace && TEXT_IS(role->name, "admin", "edit", "view");
}

static const struct rbac *live_rbac(struct judging *judging, const struct collection **unreadable)
{
    struct arena *arena = judging->arena;
    bool is_built = judging->live_rbac != NULL;
    judging->live_rbac = is_built ? judging->live_rbac : NEW(arena, struct rbac);
    FOR_EACH_IN (resource, rbac_resources) {
        const struct collection *found = facts_ask(judging->facts, (struct query){*resource});
        if (found->state == COLLECTION_UNREADABLE && !*unreadable)
            *unreadable = found;
        for (size_t i = 0; !is_built && i < found->objects.count; i++) {
            const void *item = found->objects.items[i].value;
            if (*resource != &ROLES && *resource != &CLUSTER_ROLES)
                rbac_add_binding(arena, judging->live_rbac, item);
            else if (!is_for_users(item))
                rbac_add_role(arena, judging->live_rbac, item);
        }
    }
    return judging->live_rbac;
}

static void add_workloads_of(struct judging *judging, const struct account *account,
                             struct candidates *found, const struct collection **unreadable)
{
    FOR_EACH_IN (resource, workload_resources) {
        const struct collection *workloads =
            facts_ask(judging->facts, (struct query){*resource, account->namespace});
        if (workloads->state == COLLECTION_UNREADABLE && !*unreadable)
            *unreadable = workloads;
        FOR_EACH (entry, &workloads->objects) {
            const struct workload *workload = entry->value;
            if (text_equal(workload->service_account, account->name))
                VEC_ADD(judging->arena, found,
                        (struct named_workload){*resource, workload->namespace, workload->name});
        }
    }
}

static struct candidates guess_from_rbac(struct judging *judging, const struct target *target,
                                         const struct collection **unreadable)
{
    const struct rbac *rbac = live_rbac(judging, unreadable);
    struct candidates found = {0};
    FOR_EACH_IN (clue, clues) {
        if (found.count || clue->by_wildcard)
            break;
        struct accounts accounts = holders(judging->arena, rbac, clue, &target->resource);
        FOR_EACH (account, &accounts)
            add_workloads_of(judging, account, &found, unreadable);
    }
    return found;
}

/* One that --controller names without a namespace is looked for in ours, and then in all. */
static const struct workload *find_live(struct judging *judging, const struct named_workload *named,
                                        bool by_name, const struct collection **unreadable)
{
    struct facts *facts = judging->facts;
    const char *namespace = text_or(named->namespace, facts->namespace);
    const struct collection *found =
        facts_ask(facts, (struct query){named->resource, namespace, by_name ? named->name : NULL});
    const struct workload *workload =
        map_get(&found->objects, object_key(judging->arena, namespace, named->name));
    if (!workload && !named->namespace && found->state != COLLECTION_LOADING) {
        const struct collection *anywhere =
            facts_ask(facts, (struct query){named->resource, .name = named->name});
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
static void report_unavailable(struct judging *judging, struct verdict *verdict,
                               struct object_ref ref, const struct workload *workload)
{
    struct arena *arena = judging->arena;
    bool guessed = text_equal(verdict->controller.source, "guess");
    if (!findings_find(&verdict->findings, CONTROLLER_UNAVAILABLE.code))
        verdict_add(judging, verdict, &CONTROLLER_UNAVAILABLE,
                    "Its controller%s is not up, so its webhooks may not be registered yet.",
                    guessed ? ", at a guess," : "");
    struct finding *finding = VEC_LAST(&verdict->findings);
    const char *named = object_ref_format(arena, ref);
    finding->group_key = text_format(arena, "%s %s", finding->group_key, named);
    if (workload) {
        follow_workload(judging, workload, finding);
    } else {
        VEC_ADD(arena, &finding->details, text_format(arena, "%s does not exist", named));
        finding->command = shell_command(arena, "kubectl get %s -A", text_lower(arena, ref.kind));
    }
    if (guessed)
        finding->advice =
            "If the guess is wrong, name the controller with --controller, or pass --for admitted.";
    verdict->controller.holds_the_wait = finding_blocks(judging->facts->wishes, finding);
}

/*
 * A guess holds the wait only while none of its candidates is up. Otherwise all must be, but for a
 * manifest's DaemonSet for nodes that this cluster lacks, such as Windows ones.
 */
static void judge_candidates(struct judging *judging, struct verdict *verdict,
                             const struct candidates *candidates,
                             const struct collection **unreadable)
{
    struct arena *arena = judging->arena;
    struct controller *controller = &verdict->controller;
    bool guessed = text_equal(controller->source, "guess");
    FOR_EACH (named, candidates) {
        const struct workload *workload = find_live(judging, named, !guessed, unreadable);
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
        const struct workload *workload = find_live(judging, named, !guessed, &hidden);
        bool is_spare = any_is_up && text_equal(controller->source, "manifest") && workload &&
                        workload->resource == &DAEMON_SETS && !workload->desired;
        if (is_spare || (workload && !workload->problem))
            continue;
        struct object_ref ref =
            workload ? workload_ref(arena, workload)
                     : resource_ref(arena, named->resource, named->namespace, named->name);
        VEC_ADD(arena, &controller->workloads, ref);
        if (!hidden)
            report_unavailable(judging, verdict, ref, workload);
    }
}

void judge_controller(struct judging *judging, struct verdict *verdict)
{
    const struct wishes *wishes = judging->facts->wishes;
    const struct target *target = &verdict->target;
    const struct collection *unreadable = NULL;
    struct candidates candidates = {wishes->controllers.items, wishes->controllers.count};
    const char *source = "flag";
    if (!candidates.count && target->has_no_crd)
        return;
    if (!candidates.count) {
        source = "manifest";
        candidates = find_in_manifest(judging, target);
    }
    if (!candidates.count) {
        source = "guess";
        candidates = guess_from_rbac(judging, target, &unreadable);
    }
    if (!candidates.count && target->wish->definition)
        candidates = shipped_workloads(judging, NULL);

    verdict->controller.source = candidates.count ? source : NULL;
    judge_candidates(judging, verdict, &candidates, &unreadable);
    if (unreadable)
        verdict_add(judging, verdict, &CONTROLLER_UNCHECKED,
                    "Whether its controller is up is unknown: %s.",
                    collection_problem(judging->arena, unreadable))
            ->advice = wishes->controllers.count ? "Grant get, list and watch on it."
                                                 : "Name it with --controller NAMESPACE/KIND/NAME, "
                                                   "or leave this stage out with --for admitted.";
    else if (!candidates.count)
        verdict_add(judging, verdict, &NO_CONTROLLER,
                    "No workload has rights that name its group, so no controller was awaited.")
            ->advice = "If it has one, name it with --controller KIND/NAME.";
}
