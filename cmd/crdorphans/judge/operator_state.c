#include "cmd/crdorphans/judge/operator_state.h"

#include "cmd/crdorphans/model/known_tools.h"

#define FRESH_STATUS (5 * MINUTE)

/* What ties a workload to a CRD, from the weakest. */
enum tie {
    TIE_NONE,
    TIE_BROAD_ROLE,
    TIE_OPERAND, /* it has a role for the type, but an operator seems to have made it */
    TIE_READS,
    TIE_WRITES,
};

struct inquiry {
    struct arena *arena;
    const struct resource *type;
    const struct finalizer_evidence *evidence;
    const struct cascade *operands;
    struct type_users users;
};

static bool runs_as(const struct operator_workload *workload, const struct accounts *accounts)
{
    return accounts_contain(accounts, workload->ref.namespace, workload->account);
}

static bool has_written(const struct operator_workload *workload,
                        const struct finalizer_evidence *evidence)
{
    const char *const names[] = {workload->ref.name, workload->account};
    FOR_EACH_IN (name, names)
        if (strings_contain(&evidence->managers, *name) ||
            text_equal(evidence->status_writer, *name))
            return true;
    return false;
}

static enum tie tie_by_role(const struct inquiry *inquiry, const struct operator_workload *workload)
{
    const char *group = inquiry->type->group;
    bool is_tool = workload->tool != NULL;
    bool is_own_group = is_tool && general_tool_serves(workload->tool, group);
    if (is_tool && !is_own_group)
        return TIE_NONE;
    if (runs_as(workload, &inquiry->users.writers))
        return TIE_WRITES;
    if (runs_as(workload, &inquiry->users.broad_writers)) {
        if (is_own_group || has_written(workload, inquiry->evidence))
            return TIE_WRITES;
        if (!runs_as(workload, &inquiry->users.readers))
            return TIE_BROAD_ROLE;
    }
    return runs_as(workload, &inquiry->users.readers) ? TIE_READS : TIE_NONE;
}

static enum tie tie_of(const struct inquiry *inquiry, const struct operator_workload *workload)
{
    enum tie tie = tie_by_role(inquiry, workload);
    if (tie == TIE_NONE || has_written(workload, inquiry->evidence))
        return tie;
    bool is_owned_in_group = text_equal(workload->owner_group, inquiry->type->group);
    if (is_owned_in_group && text_equal(workload->owner_kind, inquiry->type->kind))
        return TIE_NONE;
    /* Some operators start a second controller for the other types of their group. */
    if (is_owned_in_group)
        return TIE_OPERAND;
    if (inquiry->operands && cascade_fate(inquiry->operands, workload->uid) >= FATE_AT_RISK)
        return TIE_OPERAND;
    return tie;
}

static void add_workload(struct arena *arena, struct operator_workloads *workloads,
                         struct operator_workload *workload)
{
    FOR_EACH (other, workloads)
        if (*other == workload)
            return;
    VEC_ADD(arena, workloads, workload);
}

void operator_verdict_add(struct arena *arena, struct operator_verdict *all,
                          const struct operator_verdict *one)
{
    if (one->state < all->state)
        return;
    if (one->state > all->state)
        *all = (struct operator_verdict){.state = one->state};
    FOR_EACH (workload, &one->workloads)
        add_workload(arena, &all->workloads, *workload);
    FOR_EACH (reason, &one->reasons)
        strings_add_once(arena, &all->reasons, *reason);
}

/* `workload` may be NULL. If it is not, `words` follow its name. */
static void add_sign(struct arena *arena, struct operator_verdict *verdict,
                     enum operator_state state, struct operator_workload *workload,
                     const char *words)
{
    struct operator_verdict sign = {.state = state};
    if (workload) {
        VEC_ADD(arena, &sign.workloads, workload);
        words = text_format(arena, "%s %s", object_ref_format(arena, workload->ref), words);
    }
    VEC_ADD(arena, &sign.reasons, words);
    operator_verdict_add(arena, verdict, &sign);
}

static void weigh_operator(struct arena *arena, struct operator_workload *workload,
                           struct operator_verdict *verdict)
{
    if (workload->pods)
        add_sign(arena, verdict, OPERATOR_IS_RUNNING, workload,
                 text_format(arena, "has %s", text_count(arena, workload->pods, "pod")));
    else if (workload->desired)
        add_sign(arena, verdict, OPERATOR_IS_RUNNING, workload, "is to run, but has no pod now");
    else if (text_equal(workload->ref.kind, CRON_JOBS.kind))
        add_sign(arena, verdict, OPERATOR_IS_UNKNOWN, workload, "has a role for these resources");
    else
        add_sign(arena, verdict, OPERATOR_IS_STOPPED, workload, "is scaled to 0");
}

static void weigh_workloads(const struct inquiry *inquiry, const struct operator_index *index,
                            struct operator_verdict *verdict)
{
    struct arena *arena = inquiry->arena;
    struct operator_workloads readers = {0};
    FOR_EACH (workload, &index->workloads) {
        enum tie tie = tie_of(inquiry, *workload);
        if (tie == TIE_WRITES)
            weigh_operator(arena, *workload, verdict);
        else if (tie == TIE_READS)
            VEC_ADD(arena, &readers, *workload);
        else if (tie == TIE_OPERAND)
            add_sign(arena, verdict, OPERATOR_IS_UNKNOWN, *workload,
                     "may use these resources, but belongs to a custom resource itself");
        else if (tie == TIE_BROAD_ROLE)
            add_sign(arena, verdict, OPERATOR_IS_UNKNOWN, *workload,
                     "has a broad role, so it could be the operator");
    }
    if (verdict->state >= OPERATOR_IS_STOPPED)
        return;
    /* An ingress controller may only watch. But no watcher wrote a finalizer or a status. */
    bool needs_writer = inquiry->evidence->managers.count || inquiry->evidence->status_writer;
    FOR_EACH (workload, &readers) {
        if (needs_writer)
            add_sign(arena, verdict, OPERATOR_IS_UNKNOWN, *workload,
                     "may read these resources, but not write them");
        else
            weigh_operator(arena, *workload, verdict);
    }
}

struct operator_verdict judge_operator(const struct operator_index *index,
                                       const struct resource *type,
                                       const struct finalizer_evidence *evidence,
                                       const struct cascade *operands)
{
    struct arena *arena = index->arena;
    const struct strings *namespaces = evidence->namespaces.count ? &evidence->namespaces : NULL;
    struct inquiry inquiry = {
        .arena = arena,
        .type = type,
        .evidence = evidence,
        .operands = operands,
        .users = operator_index_users(index, type, namespaces),
    };
    struct operator_verdict verdict = {0};
    weigh_workloads(&inquiry, index, &verdict);
    if (verdict.state != OPERATOR_IS_RUNNING && !index->is_whole) {
        verdict = (struct operator_verdict){0};
        add_sign(arena, &verdict, OPERATOR_IS_UNKNOWN, NULL,
                 "not all roles and workloads could be listed");
        return verdict;
    }

    FOR_EACH (subject, &inquiry.users.outsiders)
        add_sign(arena, &verdict, OPERATOR_IS_UNKNOWN, NULL,
                 text_format(arena, "%s has a controller's permissions on these resources",
                             subject->name));
    const char *platform = platform_that_serves(type->group);
    if (platform)
        add_sign(arena, &verdict, OPERATOR_IS_UNKNOWN, NULL,
                 text_format(arena, "%s may serve this group from its control plane", platform));
    add_sign(arena, &verdict, OPERATOR_IS_NONE_FOUND, NULL,
             "no workload has a role for these resources");
    return verdict;
}

void operator_verdict_add_crd(const struct operator_index *index, struct operator_verdict *all,
                              const struct crd_entry *crd)
{
    static const struct finalizer_evidence none;
    struct operator_verdict one = judge_operator(index, &crd->crd.resource, &none, NULL);
    operator_verdict_add(index->arena, all, &one);
}

const char *operator_state_name(enum operator_state state)
{
    static const char *const names[] = {
        [OPERATOR_IS_NONE_FOUND] = "none found",
        [OPERATOR_IS_UNKNOWN] = "unknown",
        [OPERATOR_IS_STOPPED] = "stopped",
        [OPERATOR_IS_RUNNING] = "running",
    };
    return names[state];
}

bool status_is_fresh(const struct finalizer_evidence *evidence, millis now)
{
    return evidence->status_writer && now - evidence->status_written_at < FRESH_STATUS;
}
