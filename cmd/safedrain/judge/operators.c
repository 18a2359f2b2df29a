/*
 * Only its operator recreates a custom owner's pods, so the operator must run, and must move first.
 * Nothing links the two. The operator is taken to be what runs as an account that may both watch
 * the owner's type and create pods.
 */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/model/operator.h"

/* What runs as one account, or has one label. */
struct runners {
    struct {
        VEC(const struct workload *);
    } deployed;                   /* in the whole cluster */
    struct workload_plans moving; /* with a pod that this drain evicts */
};

/* Who may operate one type in one namespace. */
struct suspects {
    struct runners runners;
    struct accounts accounts;
    bool is_weak_guess;
};

struct search {
    struct drain_plan *plan;
    const struct read_result *failure; /* NULL if all lists were read */
    struct rbac_index rbac;
    struct map pod_creators; /* a set of accounts, by object_key */
    struct runners all;      /* only `deployed` */
    struct map by_account, by_label, by_type;
};

static struct runners *runners_under(struct arena *arena, struct map *index, const char *key)
{
    struct runners *runners = map_get(index, key);
    if (!runners) {
        runners = NEW(arena, struct runners);
        map_set(arena, index, key, runners);
    }
    return runners;
}

static struct runners *runners_as(struct search *search, const char *namespace, const char *account)
{
    struct arena *arena = search->plan->arena;
    return runners_under(arena, &search->by_account, object_key(arena, namespace, account));
}

static const struct values *listed(struct search *search, const struct resource *type)
{
    const struct read_result *result =
        snapshot_get(&search->plan->state->snapshot, type, NULL, NULL);
    if (result->failure && !search->failure)
        search->failure = result;
    return &result->items;
}

static void index_permissions(struct search *search)
{
    static const char *const create[] = {"create", NULL};
    static const enum grant grants[] = {GRANT_NAMES_GROUP, GRANT_WILDCARD, GRANT_FOR_USERS};
    struct arena *arena = search->plan->arena;
    FOR_EACH_IN (type, rbac_resources) {
        const struct values *objects = listed(search, *type);
        FOR_EACH (object, objects) {
            const char *namespace = value_text(*object, "metadata.namespace");
            rbac_index_add(arena, &search->rbac,
                           rbac_object_from(arena, *type, *object, namespace));
        }
    }
    struct operator_question question = {.type = &PODS, .verbs = create};
    FOR_EACH_IN (grant, grants) {
        struct accounts accounts = operator_accounts(arena, &search->rbac, &question, *grant);
        FOR_EACH (account, &accounts)
            map_add_key(arena, &search->pod_creators,
                        object_key(arena, account->namespace, account->name));
    }
}

/* A custom owner's pods count as no operator, which rules out a circle of waits. */
static bool may_be_moving_operator(const struct pod_plan *planned)
{
    return action_evicts(planned->action) && pod_is_active(planned->pod) &&
           !owner_is_custom(planned->workload->owner.ref);
}

static void index_workloads(struct search *search)
{
    struct arena *arena = search->plan->arena;
    FOR_EACH_IN (type, workload_resources) {
        const struct values *objects = listed(search, *type);
        FOR_EACH (object, objects) {
            struct workload *workload = NEW(arena, struct workload);
            *workload = workload_from(arena, *type, *object);
            struct runners *runners =
                runners_as(search, workload->namespace, workload->service_account);
            VEC_ADD(arena, &runners->deployed, workload);
            VEC_ADD(arena, &search->all.deployed, workload);
        }
    }
    FOR_EACH (each, &search->plan->pods) {
        const struct pod_plan *planned = *each;
        if (!may_be_moving_operator(planned))
            continue;
        struct runners *runners =
            runners_as(search, planned->pod->namespace, pod_service_account(planned->object));
        VEC_ADD(arena, &runners->moving, planned->workload);
    }
}

static const struct runners *runners_with(struct search *search, const struct label *label)
{
    struct arena *arena = search->plan->arena;
    const char *key = object_key(arena, label->key, label->value);
    if (map_has(&search->by_label, key))
        return map_get(&search->by_label, key);
    struct runners *runners = runners_under(arena, &search->by_label, key);
    FOR_EACH (workload, &search->all.deployed)
        if (text_equal(labels_get(&(*workload)->pod_labels, label->key), label->value))
            VEC_ADD(arena, &runners->deployed, *workload);
    FOR_EACH (planned, &search->plan->pods)
        if (may_be_moving_operator(*planned) &&
            text_equal(labels_get(&(*planned)->pod->labels, label->key), label->value))
            VEC_ADD(arena, &runners->moving, (*planned)->workload);
    return runners;
}

static void add_runners(struct arena *arena, struct runners *sum, const struct runners *more)
{
    FOR_EACH (workload, &more->deployed)
        VEC_ADD(arena, &sum->deployed, *workload);
    FOR_EACH (workload, &more->moving)
        VEC_ADD(arena, &sum->moving, *workload);
}

static struct accounts find_permitted(struct search *search, const struct workload_plan *workload,
                                      struct operator_question question, enum grant grant)
{
    struct arena *arena = search->plan->arena;
    struct strings namespaces = {0};
    VEC_ADD(arena, &namespaces, workload->ref.namespace);
    question.type = workload->owner.result->permission.resource;
    question.namespaces = &namespaces;
    return operator_accounts(arena, &search->rbac, &question, grant);
}

static struct accounts find_creating_watchers(struct search *search,
                                              const struct workload_plan *workload,
                                              enum grant grant)
{
    static const char *const watch[] = {"watch", "list", "update", "patch", NULL};
    struct arena *arena = search->plan->arena;
    struct accounts watchers =
        find_permitted(search, workload, (struct operator_question){.verbs = watch}, grant);
    struct accounts creators = {0};
    FOR_EACH (account, &watchers)
        if (map_has(&search->pod_creators, object_key(arena, account->namespace, account->name)))
            VEC_ADD(arena, &creators, *account);
    return creators;
}

static void find_accounts(struct search *search, const struct workload_plan *workload,
                          struct suspects *suspects)
{
    static const char *const write[] = {"update", "patch", NULL};
    suspects->accounts = find_creating_watchers(search, workload, GRANT_NAMES_GROUP);
    if (suspects->accounts.count)
        return;
    struct operator_question question = {.subresource = "status", .verbs = write};
    suspects->accounts = find_permitted(search, workload, question, GRANT_NAMES_GROUP);
    suspects->is_weak_guess = true;
}

/* Any of these might be the operator. That is enough to move them first, but not to blame one. */
static void add_moving_admins(struct search *search, const struct workload_plan *workload,
                              struct suspects *suspects)
{
    struct arena *arena = search->plan->arena;
    struct accounts admins = find_creating_watchers(search, workload, GRANT_WILDCARD);
    FOR_EACH (account, &admins) {
        const struct runners *runners = runners_as(search, account->namespace, account->name);
        FOR_EACH (moving, &runners->moving)
            VEC_ADD(arena, &suspects->runners.moving, *moving);
    }
}

static void find_suspects(struct search *search, const struct workload_plan *workload,
                          struct suspects *suspects)
{
    struct arena *arena = search->plan->arena;
    const struct label *label = operator_label_of(workload->owner.ref);
    if (label)
        add_runners(arena, &suspects->runners, runners_with(search, label));
    if (suspects->runners.deployed.count || suspects->runners.moving.count)
        return;
    find_accounts(search, workload, suspects);
    if (!suspects->accounts.count)
        add_moving_admins(search, workload, suspects);
    FOR_EACH (account, &suspects->accounts)
        add_runners(arena, &suspects->runners,
                    runners_as(search, account->namespace, account->name));
}

static const struct suspects *suspects_for(struct search *search,
                                           const struct workload_plan *workload)
{
    struct arena *arena = search->plan->arena;
    const struct owner_ref *owner = workload->owner.ref;
    const char *key =
        text_format(arena, "%s.%s/%s", owner->kind, owner->group, workload->ref.namespace);
    struct suspects *suspects = map_get(&search->by_type, key);
    if (!suspects) {
        suspects = NEW(arena, struct suspects);
        find_suspects(search, workload, suspects);
        map_set(arena, &search->by_type, key, suspects);
    }
    return suspects;
}

/* It runs, or this drain waits until it does. */
static bool will_run(const struct runners *runners)
{
    FOR_EACH (workload, &runners->deployed)
        if ((*workload)->available > 0)
            return true;
    FOR_EACH (workload, &runners->moving)
        FOR_EACH (planned, &(*workload)->pods)
            if ((*planned)->pod->ready || (*planned)->is_stranded)
                return true;
    return false;
}

static void report_absent(struct drain_plan *plan, const struct pod_plan *planned,
                          const struct account *account)
{
    struct finding *finding =
        plan_report(plan, planned, &OPERATOR_STOPPED,
                    "Only the operator of its %s recreates it, and no workload runs as that "
                    "operator's account, %s/%s.",
                    planned->workload->ref.kind, account->namespace, account->name);
    finding->advice = "Check that the operator runs.";
    finding->stays_warning = true;
}

static void report_stopped(struct drain_plan *plan, const struct pod_plan *planned,
                           const struct suspects *suspects)
{
    struct arena *arena = plan->arena;
    if (!suspects->runners.deployed.count) {
        report_absent(plan, planned, suspects->accounts.items);
        return;
    }
    const struct workload *stopped = suspects->runners.deployed.items[0];
    struct object_ref ref = workload_ref(arena, stopped);
    struct finding *finding = plan_report(
        plan, planned, &OPERATOR_STOPPED,
        "Only its operator recreates it, and %s %s, so it would stay down until that runs.",
        workload_title(arena, ref), stopped->problem);
    finding->stays_warning = suspects->is_weak_guess;
    if (stopped->desired || stopped->resource == &DAEMON_SETS) {
        finding->advice = "Repair the operator first.";
        finding->command = object_ref_command(arena, "describe", ref);
    } else {
        finding->advice = "Unless it was stopped on purpose, start the operator first.";
        finding->command = object_ref_command(arena, "scale --replicas=1", ref);
    }
}

static void set_operators(struct arena *arena, struct workload_plan *workload,
                          const struct runners *runners)
{
    struct map seen = {0};
    FOR_EACH (moving, &runners->moving) {
        if (map_add_key(arena, &seen, (*moving)->key)) {
            VEC_ADD(arena, &workload->operators, *moving);
            (*moving)->is_operator = true;
        }
    }
}

static void check_workload(struct search *search, struct workload_plan *workload)
{
    struct drain_plan *plan = search->plan;
    const struct suspects *suspects = suspects_for(search, workload);
    set_operators(plan->arena, workload, &suspects->runners);
    if (search->failure) {
        plan_note_unchecked(plan, search->failure,
                            "whether the operators that recreate pods run, and move first");
        return;
    }
    bool is_identified = suspects->runners.deployed.count || suspects->accounts.count;
    if (!is_identified || will_run(&suspects->runners))
        return;
    FOR_EACH (planned, &workload->pods)
        if (action_is_awaited((*planned)->action))
            report_stopped(plan, *planned, suspects);
}

static bool needs_operator(const struct workload_plan *workload)
{
    if (!owner_is_custom(workload->owner.ref) || !workload->owner.object)
        return false;
    FOR_EACH (planned, &workload->pods)
        if (action_is_awaited((*planned)->action) && !(*planned)->pod->deleted_at)
            return true;
    return false;
}

void check_operators(struct drain_plan *plan)
{
    struct workload_plans operated = {0};
    FOR_EACH (workload, &plan->workloads)
        if (needs_operator(*workload))
            VEC_ADD(plan->arena, &operated, *workload);
    if (!operated.count)
        return;
    struct search search = {.plan = plan};
    index_permissions(&search);
    index_workloads(&search);
    FOR_EACH (workload, &operated)
        check_workload(&search, *workload);
}
