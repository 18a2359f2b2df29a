#include "cmd/safedrain/judge/review.h"

#include "cmd/safedrain/judge/followed_owner.h"
#include "cmd/safedrain/model/codes.h"

static bool is_under_review(const struct cluster_state *state, const struct pod_progress *pod)
{
    FOR_EACH (node_pod, &state->node_pods)
        if (text_equal(node_pod->pod->uid, pod->plan->pod->uid))
            return true;
    return false;
}

static bool is_owed_room(const struct pod_progress *pod)
{
    if (!pod_lacks_replacement(pod) || pod->stage >= STAGE_DONE || pod->denied)
        return false;
    return pod->stage >= STAGE_WITHDRAWING || pod->surge_is_open;
}

void review_add_own_debts(struct cluster_state *state, const struct drain_progress *progress)
{
    FOR_EACH (each, &progress->pods) {
        const struct pod_progress *pod = *each;
        if (!is_owed_room(pod) || is_under_review(state, pod))
            continue;
        const struct pod_plan *planned = pod->plan;
        if (!map_has(&state->owed_workloads, planned->workload->key))
            map_set(state->arena, &state->owed_workloads, planned->workload->key, NULL);
        if (pod->live && replacement_is_to_come(pod->live, planned->workload->stateful))
            VEC_ADD(state->arena, &state->owed_pods,
                    (struct owed_pod){.pod = planned->pod, .object = planned->object});
    }
}

static bool gives_way(const struct cluster_state *state, const struct owed_pod *owed)
{
    if (!owed->drain || owed->pod->deleted_at || text_is_empty(owed->pod->node))
        return false;
    FOR_EACH (node_pod, &state->node_pods)
        if (text_compare(owed->pod->node, node_pod->pod->node) < 0)
            return false;
    return true;
}

void review_take_right_of_way(struct cluster_state *state)
{
    size_t kept = 0;
    FOR_EACH (owed, &state->owed_pods)
        if (!gives_way(state, owed))
            state->owed_pods.items[kept++] = *owed;
    state->owed_pods.count = kept;
}

void review_mark_leaving(struct cluster_state *state, const struct drain_progress *progress)
{
    FOR_EACH (each, &progress->pods) {
        const struct pod_progress *pod = *each;
        if (pod->stage >= STAGE_REPLACING)
            continue;
        struct pod_info *info = cluster_nodes_find_pod(&state->cluster, pod->plan->pod);
        if (info)
            info->leaves_with = pod->plan->workload;
    }
}

bool review_is_current(const struct pod *reviewed, const struct pod *live)
{
    if (!live || !text_equal(reviewed->workload_key, live->workload_key))
        return false;
    FOR_EACH (label, &reviewed->labels)
        if (!text_equal(label->value, labels_get(&live->labels, label->key)))
            return false;
    return reviewed->labels.count == live->labels.count;
}

/* The drain itself takes pods down, so only pacing can tell how many more may go. */
static bool is_left_to_pacing(const struct finding *finding, const struct pod_progress *pod)
{
    if (finding->type == &BUDGET_CLOSED || finding->type == &WORKLOAD_DEGRADED)
        return true;
    return finding->type == &WEBHOOK_DEADLOCK && pod->is_withdrawn;
}

static bool is_yet_to_surge(const struct pod_progress *pod)
{
    return pod->action == ACTION_SURGE && !pod->surge_is_open;
}

/* The plan promised a surge, and nobody has agreed to a gap. */
static bool is_lost_surge(const struct drain_config *config, const struct finding *finding,
                          const struct pod_progress *pod)
{
    return finding->type == &SURGE_UNSAFE && is_yet_to_surge(pod) &&
           !finding_is_allowed(&config->allowed_codes, finding);
}

static bool holds_pod(const struct drain_config *config, const struct finding *finding)
{
    if (finding_is_allowed(&config->allowed_codes, finding))
        return false;
    if (finding->severity == SEVERITY_WARNING)
        return config->strict && !finding->stays_warning;
    return finding->severity == SEVERITY_ERROR;
}

/* What a review says of one pod. */
struct verdict {
    struct pod_progress *pod;
    const struct pod_plan *fresh;
    const struct finding *refusal;
    struct findings remarks;
};

/* The plan's words would say that the pod is evicted in the ordinary way. */
static const struct finding *as_lost_surge(const struct drain_plan *review,
                                           const struct finding *unsafe)
{
    struct arena *arena = review->arena;
    struct finding *finding = NEW(arena, struct finding);
    *finding = *unsafe;
    finding->message =
        text_format(arena, "It can no longer surge: %s", text_after(unsafe->message, ": "));
    finding->group_key = finding->message;
    finding->accept =
        drain_acceptance(arena, review->config, allow_flag(arena, &SURGE_UNSAFE, unsafe->workload),
                         "its pods go before their replacements start");
    return finding;
}

static void weigh(const struct drain_plan *review, struct verdict *verdict,
                  const struct finding *finding)
{
    if (finding->type->unchecked || is_left_to_pacing(finding, verdict->pod))
        return;
    if (is_lost_surge(review->config, finding, verdict->pod))
        verdict->refusal = as_lost_surge(review, finding);
    else if (!holds_pod(review->config, finding))
        VEC_ADD(review->arena, &verdict->remarks, *finding);
    else if (!verdict->refusal || finding->severity < verdict->refusal->severity)
        verdict->refusal = finding;
}

/* `verdicts` are by pod. An error about anything else would have refused the whole drain. */
static void weigh_findings(const struct drain_plan *review, const struct map *verdicts)
{
    FOR_EACH (finding, &review->findings) {
        struct verdict *own = map_get(verdicts, object_ref_format(review->arena, finding->object));
        if (own) {
            weigh(review, own, finding);
        } else if (finding_is_blocking(&review->config->allowed_codes, finding)) {
            FOR_EACH (entry, verdicts)
                weigh(review, entry->value, finding);
        }
    }
}

/* A review sees only some of the pods, and a flag would accept the same damage to the others. */
static void widen_offers(struct drain_plan *review)
{
    FOR_EACH (finding, &review->findings) {
        const struct offer *offer = map_get(&review->offers, finding->accept.command);
        bool is_narrow = offer && text_contains(offer->flag, ":");
        if (offer && !is_narrow)
            finding->accept.damage = offer_damage_in_general(review->arena, offer);
    }
}

/* A refusal mostly repeats, so a long hold takes no more memory than a short one. */
static void set_refusal(struct arena *arena, struct pod_progress *pod,
                        const struct finding *refusal)
{
    if (refusal && pod->refusal && text_equal(refusal->message, pod->refusal->message))
        return;
    struct findings copies = {0};
    pod->refusal = refusal ? finding_copy(arena, &copies, refusal) : NULL;
}

static bool is_same_budget(const struct budget *a, const struct budget *b)
{
    if (!a || !b)
        return a == b;
    return text_equal(a->name, b->name) && a->allowed == b->allowed && a->needed == b->needed &&
           a->expected == b->expected;
}

static void set_budget(struct arena *arena, struct pod_progress *pod,
                       const struct drain_plan *review, const struct budget *budget)
{
    if (is_same_budget(pod->budget, budget))
        return;
    pod->budget = NULL;
    if (!budget)
        return;
    const struct read_result *budgets =
        snapshot_get(&review->state->snapshot, &DISRUPTION_BUDGETS, budget->namespace, NULL);
    FOR_EACH (object, &budgets->items)
        if (text_equal(value_text(*object, "metadata.name"), budget->name))
            pod->budget = budget_from(arena, *object);
}

static enum action next_action(const struct pod_progress *pod, const struct pod_plan *fresh)
{
    if (pod->surge_is_open)
        return pod->action;
    if (fresh->action == ACTION_STAY || fresh->action == ACTION_WAIT)
        return fresh->action;
    if (pod->is_withdrawn)
        return pod->action;
    if (fresh->action == ACTION_REMOVE)
        return ACTION_REMOVE;
    if (fresh->action == ACTION_MOVE && is_yet_to_surge(pod))
        return ACTION_MOVE;
    bool has_recovered = !pod->plan->pod->ready && action_is_awaited(fresh->action);
    if (has_recovered && pod->action == ACTION_REMOVE && pod->plan->workload->owner.ref)
        return ACTION_MOVE;
    return pod->action;
}

/* Returns whether the action has changed. */
static bool set_action(struct arena *arena, struct pod_progress *pod, const struct pod_plan *fresh)
{
    enum action action = next_action(pod, fresh);
    if (action == pod->action)
        return false;
    pod->action = action;
    pod->why = text_copy(arena, fresh->why);
    pod->may_be_replaced = action == ACTION_REMOVE && fresh->workload->behavior == OWNER_REPLICATES;
    return true;
}

static void add_news(struct arena *kept, const struct verdict *verdict, bool with_notes,
                     struct arena *arena, struct findings *news)
{
    struct strings *noted = &verdict->pod->noted_codes;
    FOR_EACH (finding, &verdict->remarks) {
        bool matters = with_notes || finding->severity != SEVERITY_NOTE;
        if (!matters || strings_contain(noted, finding->type->code))
            continue;
        VEC_ADD(kept, noted, finding->type->code);
        finding_copy(arena, news, finding);
    }
}

static void apply_verdict(struct drain_progress *progress, const struct drain_plan *review,
                          const struct verdict *verdict, struct findings *news)
{
    struct arena *arena = progress->arena;
    struct pod_progress *pod = verdict->pod;
    follow_reviewed_owner(progress, planned_workload(progress, pod), verdict->fresh->workload);
    set_budget(arena, pod, review, verdict->fresh->budget);
    set_refusal(arena, pod, verdict->refusal);
    if (verdict->refusal)
        return;
    bool has_changed = set_action(arena, pod, verdict->fresh);
    if (!pod->is_withdrawn)
        add_news(arena, verdict, has_changed, review->arena, news);
}

void review_apply(struct drain_progress *progress, struct drain_plan *review, struct findings *news)
{
    struct arena *arena = review->arena;
    struct map verdicts = {0};
    FOR_EACH (fresh, &review->pods) {
        struct verdict *verdict = NEW(arena, struct verdict);
        verdict->pod = map_get(&progress->by_uid, (*fresh)->pod->uid);
        verdict->fresh = *fresh;
        map_set(arena, &verdicts, object_ref_format(arena, pod_ref((*fresh)->pod)), verdict);
    }
    widen_offers(review);
    weigh_findings(review, &verdicts);
    FOR_EACH (entry, &verdicts)
        apply_verdict(progress, review, entry->value, news);
}

void review_hold_unread(struct drain_progress *progress, struct pod_progress *pod,
                        const struct read_result *failed)
{
    struct arena *scratch = arena_new();
    struct findings findings = {0};
    struct finding *finding = finding_add(scratch, &findings, &POD_HELD, pod_ref(pod->plan->pod),
                                          "It cannot be checked again before its eviction: %s.",
                                          read_problem(scratch, failed));
    finding->group_key = finding->message;
    finding->advice = "Drain again once the server answers that request.";
    set_refusal(progress->arena, pod, finding);
    arena_free(scratch);
}
