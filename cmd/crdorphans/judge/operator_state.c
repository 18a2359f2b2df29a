#include "cmd/crdorphans/judge/operator_state.h"

#include "cmd/crdorphans/model/known_tools.h"

#define FRESH_STATUS (5 * MINUTE)

/* What ties a workload to a CRD, from the weakest. */
enum tie {
    TIE_NONE,
    TIE_OWN_OPERAND, /* a resource of this very type owns it */
    TIE_BROAD_ROLE,
    TIE_BY_NAME,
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
    const struct type_users *users = &inquiry->users;
    if (workload->tool && !general_tool_serves(workload->tool, inquiry->type))
        return TIE_NONE;
    if (operator_workload_runs_as(workload, &users->writers))
        return TIE_WRITES;
    bool is_broad = operator_workload_runs_as(workload, &users->broad_writers);
    bool is_by_name = operator_workload_runs_as(workload, &users->by_name);
    bool is_vouched_for = workload->tool || has_written(workload, inquiry->evidence);
    if (is_vouched_for && (is_broad || is_by_name))
        return TIE_WRITES;
    if (operator_workload_runs_as(workload, &users->readers))
        return TIE_READS;
    if (is_by_name)
        return TIE_BY_NAME;
    return is_broad ? TIE_BROAD_ROLE : TIE_NONE;
}

static enum tie tie_of(const struct inquiry *inquiry, const struct operator_workload *workload)
{
    enum tie tie = tie_by_role(inquiry, workload);
    if (tie == TIE_NONE || has_written(workload, inquiry->evidence))
        return tie;
    bool is_owned_in_group = text_equal(workload->owner_group, inquiry->type->group);
    if (is_owned_in_group && text_equal(workload->owner_kind, inquiry->type->kind))
        return TIE_OWN_OPERAND;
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

/* `caveat` is empty, or ends the reason. */
static void weigh_operator(struct arena *arena, struct operator_workload *workload,
                           const char *caveat, struct operator_verdict *verdict)
{
    enum operator_state state = OPERATOR_IS_RUNNING;
    const char *words;
    if (workload->pods) {
        words = text_format(arena, "has %s", text_count(arena, workload->pods, "pod"));
    } else if (workload->desired) {
        words = "is to run, but has no pod now";
    } else if (text_equal(workload->ref.kind, CRON_JOBS.kind)) {
        state = OPERATOR_IS_UNKNOWN;
        words = "has a role for these resources";
    } else {
        state = OPERATOR_IS_STOPPED;
        words = "is scaled to 0";
    }
    add_sign(arena, verdict, state, workload, text_format(arena, "%s%s", words, caveat));
}

static void weigh_workloads(const struct inquiry *inquiry, const struct operator_index *index,
                            struct operator_verdict *verdict)
{
    static const char *const doubts[] = {
        [TIE_BROAD_ROLE] = "has a broad role, so it could be the operator",
        [TIE_BY_NAME] = "has a role for single resources, so it could be the operator",
        [TIE_OPERAND] = "may use these resources, but belongs to a custom resource itself",
    };
    struct arena *arena = inquiry->arena;
    struct operator_workloads readers = {0};
    FOR_EACH (workload, &index->workloads) {
        enum tie tie = tie_of(inquiry, *workload);
        if (tie == TIE_WRITES)
            weigh_operator(arena, *workload, "", verdict);
        else if (tie == TIE_READS)
            VEC_ADD(arena, &readers, *workload);
        else if (tie == TIE_OWN_OPERAND)
            add_sign(arena, verdict, OPERATOR_IS_NONE_FOUND, NULL,
                     "only workloads that these resources own have a role for them");
        else if (tie != TIE_NONE)
            add_sign(arena, verdict, OPERATOR_IS_UNKNOWN, *workload, doubts[tie]);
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
            weigh_operator(arena, *workload, "; its role for this type only reads", verdict);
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
    if (!verdict.reasons.count)
        VEC_ADD(arena, &verdict.reasons, "no workload has a role for these resources");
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
