/* What a workload's owner says of it: how many pods it wants, and in what order and at what pace.
 */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/scale.h"

/* A generated name ends in five characters, which may all be digits. */
enum {
    LONGEST_ORDINAL = 9999
};

/* What to add to a number of hundredths before dividing. */
enum rounding {
    ROUND_DOWN = 0,
    ROUND_UP = 99
};

/* A number of pods, or a percentage of `total`. */
static int64_t scaled(struct arena *arena, const char *text, int64_t total, enum rounding rounding)
{
    int64_t number = 0;
    text_to_int(text_before(arena, text, "%"), &number);
    number = MIN(MAX(number, 0), INT32_MAX);
    if (!text_ends_with(text, "%"))
        return number;
    return (number * total + rounding) / 100;
}

/* No schema need limit a custom owner's numbers. */
static int64_t count_at(const struct value *object, const char *path, int64_t fallback)
{
    int64_t number = value_int(object, path, fallback);
    return MIN(MAX(number, 0), INT32_MAX);
}

/* An entry is an ordinal, or a range such as "3-5". */
static void read_reserved(struct arena *arena, struct workload_plan *workload)
{
    FOR_EACH_ITEM (entry, value_at(workload->owner.object, "spec.reserveOrdinals")) {
        const char *text = text_or(value_scalar(entry), "");
        struct ordinal_range range;
        if (!text_to_int(text_before(arena, text, "-"), &range.first))
            continue;
        if (!text_to_int(text_or(text_after(text, "-"), text), &range.last))
            continue;
        if (range.first <= range.last && range.last <= INT32_MAX)
            VEC_ADD(arena, &workload->reserved, range);
    }
}

static void read_pace(struct arena *arena, struct workload_plan *workload)
{
    const struct value *object = workload->owner.object;
    int64_t in_strategy = count_at(object, "spec.updateStrategy.rollingUpdate.minReadySeconds", 0);
    workload->min_ready = count_at(object, "spec.minReadySeconds", in_strategy) * SECOND;
    workload->first_ordinal = count_at(object, "spec.ordinals.start", 0);
    read_reserved(arena, workload);
    bool is_parallel = text_equal(value_text(object, "spec.podManagementPolicy"), "Parallel");
    workload->ordered = workload->stateful && !is_parallel;

    const struct value *rolling = value_at(object, "spec.strategy.rollingUpdate");
    const char *max_unavailable = text_or(value_text(rolling, "maxUnavailable"), "1");
    const char *max_surge = text_or(value_text(rolling, "maxSurge"), "0");
    workload->max_down = MAX(scaled(arena, max_unavailable, workload->desired, ROUND_DOWN), 1);
    workload->max_surge = scaled(arena, max_surge, workload->desired, ROUND_UP);
}

/*
 * The number may be that of each shard, or of a StatefulSet that the owner keeps beside its own
 * pods. So without a selector, it must agree with the pods that are there.
 */
static bool scale_counts_own_pods(const struct scale *scale, const struct census *census,
                                  const struct value *owner)
{
    if (scale->has_selector)
        return true;
    if (!census || census->active > scale->replicas)
        return false;
    int64_t reported = value_int(owner, "status.replicas", scale->replicas);
    return scale->is_subresource ||
           value_int(owner, "status.readyReplicas", reported) <= census->active;
}

static bool is_replica(const struct selector *selector, const struct pod_plan *planned)
{
    if (TEXT_IS(value_text(planned->object, "spec.restartPolicy"), "Never", "OnFailure"))
        return false;
    return selector_matches(selector, &planned->pod->labels);
}

static bool has_ordinal(const struct pod *pod, const struct owner_ref *owner)
{
    int64_t ordinal = name_ordinal(pod->name);
    return text_starts_with(pod->name, owner->name) && ordinal >= 0 && ordinal <= LONGEST_ORDINAL;
}

/* An owner that numbers its members in some other way would wait for one that never comes. */
static bool numbers_like_a_stateful_set(const struct workload_plan *workload,
                                        const struct census *census)
{
    if (text_equal(workload->owner.ref->kind, "StatefulSet"))
        return true;
    if (value_at(workload->owner.object, "spec.podManagementPolicy"))
        return true;
    return census && workload_members_below(workload, census->highest_ordinal) < workload->desired;
}

static void read_custom(struct drain_plan *plan, struct workload_plan *workload,
                        const struct pod_plan *planned)
{
    struct owner owner = workload->owner;
    const char *namespace = planned->pod->namespace;
    const struct census *census = map_get(&plan->state->cluster.censuses, owner.ref->uid);
    struct scale scale = scale_of(plan->arena, plan->state, owner, namespace);
    const struct read_result *subresource =
        snapshot_find(&plan->state->snapshot, scale_key(owner.ref, namespace));
    if (!scale.is_known && subresource->status && subresource->failure)
        plan_note_unchecked(
            plan, subresource,
            text_format(plan->arena, "how many pods each %s wants", owner.ref->kind));
    if (!scale.is_known || !scale_counts_own_pods(&scale, census, owner.object) ||
        !is_replica(&scale.selector, planned))
        return;

    workload->behavior = OWNER_REPLICATES;
    workload->desired = scale.replicas;
    workload->counts_by_scale = !scale.is_in_spec;
    workload->selector = scale.selector;
    workload->ready =
        census ? census->ready : count_at(owner.object, "status.readyReplicas", scale.replicas);
    if (has_ordinal(planned->pod, owner.ref))
        workload->stateful = true;
    read_pace(plan->arena, workload);
    if (!numbers_like_a_stateful_set(workload, census))
        workload->ordered = false;
}

void read_settings(struct drain_plan *plan, struct workload_plan *workload,
                   const struct pod_plan *planned)
{
    const struct value *object = workload->owner.object;
    if (workload->behavior == OWNER_RUNS_JOB)
        workload->max_down = INT32_MAX;
    if (!object)
        return;
    workload->ready = count_at(object, "status.readyReplicas", 0);
    if (workload->behavior == OWNER_REPLICATES) {
        workload->desired = value_int(object, "spec.replicas", 1);
        read_pace(plan->arena, workload);
    } else if (workload->behavior == OWNER_UNFAMILIAR && workload->owner.ref->controls) {
        read_custom(plan, workload, planned);
    }
}

void drop_settings_unless_replica(struct workload_plan *workload, const struct pod_plan *planned)
{
    if (!owner_is_custom(workload->owner.ref) || workload->behavior != OWNER_REPLICATES ||
        is_replica(&workload->selector, planned))
        return;
    workload->behavior = OWNER_UNFAMILIAR;
    workload->desired = -1;
    workload->selector = (struct selector){0};
    workload->ordered = false;
}
