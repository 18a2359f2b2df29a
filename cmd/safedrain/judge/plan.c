/* What becomes of each pod. plan_drain is the outline of all the checks. */
#include "cmd/safedrain/judge/budgets.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/room.h"
#include "cmd/safedrain/judge/scheduler/constraints.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/replacement.h"
#include "common/base/escape.h"

#define MIRROR_ANNOTATION "kubernetes.io/config.mirror"

/* Sets the action of a pod that is not to be evicted, in the order of kubectl's filters. */
static void check_filters(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    enum drain_wish wish = pod_drain_wish(pod);
    if (!selector_matches(&plan->config->pod_selector, &pod->labels)) {
        plan_set_action(planned, ACTION_STAY, "not selected");
    } else if (pod_is_past_waiting(pod, plan->config->skip_wait_seconds, plan->state->wall)) {
        plan_set_action(planned, ACTION_SKIP, "long overdue");
    } else if (is_daemon_pod(plan, planned)) {
        plan_set_action(planned, ACTION_STAY, "DaemonSet");
    } else if (object_annotation(planned->object, MIRROR_ANNOTATION)) {
        plan_set_action(planned, ACTION_STAY, "static pod");
    } else if (wish == WISH_SKIP) {
        plan_set_action(planned, ACTION_STAY, "labelled skip");
        plan_report(plan, planned, &POD_STAYS,
                    "It stays, since it has the label " DRAIN_LABEL "=skip.");
    } else if (wish == WISH_WAIT_COMPLETED && !pod->finished) {
        plan_set_action(planned, ACTION_WAIT, "labelled wait-completed");
    }
}

static void resume_surge(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    if (!pod->surge->readable) {
        struct finding *finding = plan_report(
            plan, planned, &SURGE_RECORD_UNREADABLE,
            "Its annotation " SURGE_RECORD " is damaged, or from a newer safedrain, so the surge "
            "can be neither finished nor reverted.");
        finding->advice = "Upgrade safedrain; or remove the record, which leaves a bare pod.";
        finding->command = shell_command(plan->arena, "kubectl annotate pod %s -n %s %s", pod->name,
                                         pod->namespace, SURGE_RECORD "-");
        return;
    }
    planned->surge = pod->surge;
    planned->surge_is_open = true;
    plan_set_action(planned, ACTION_SURGE, "finishes an earlier surge");
}

static bool belongs_to_node(const struct pod_plan *planned)
{
    return planned->workload->behavior == OWNER_BELONGS_TO_NODE ||
           pod_node_tie(planned->pod, planned->object) == TIE_FIRM;
}

static bool is_stranded(const struct drain_plan *plan, const struct pod *pod)
{
    return pod->stranded && node_is_down(map_get(&plan->nodes, pod->node));
}

/* Maintenance must not hang on a replacement that cannot be expected. */
static void check_replacement_expected(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    if (planned->action == ACTION_MOVE && plan->config->like_kubectl) {
        plan_set_action(planned, ACTION_REMOVE, "--like-kubectl");
    } else if (planned->action == ACTION_MOVE && belongs_to_node(planned)) {
        plan_leave_to_node(plan, planned);
    } else if (planned->action == ACTION_MOVE && follows_owner_pod(planned)) {
        plan_set_action(planned, ACTION_REMOVE, "goes with its owner pod");
    } else if (planned->action == ACTION_MOVE && is_stranded(plan, pod)) {
        planned->is_stranded = true;
        planned->why = "its node is down";
    } else if (action_is_awaited(planned->action) && !pod->ready) {
        plan_set_action(planned, ACTION_REMOVE, "was not Ready");
        struct finding *finding =
            plan_report(plan, planned, &REPLACEMENT_NOT_AWAITED,
                        "It is not Ready, so it goes at once and no replacement is awaited.");
        VEC_ADD(plan->arena, &finding->details,
                text_format(plan->arena, "%s %s", pod->name, text_or(pod->problem, "")));
    }
}

static bool may_return(const struct drain_plan *plan, const struct pod_plan *planned)
{
    if (!planned->workload->owner.ref)
        return false;
    struct arena *scratch = arena_new();
    struct replacement replacement =
        replacement_for(scratch, plan->state, planned->pod, planned->object);
    struct pod_constraints constraints = constraints_from(scratch, replacement.pod);
    bool passes_cordon = constraints.node_name || constraints_tolerate_cordon(&constraints);
    arena_free(scratch);
    return passes_cordon;
}

/* A pod starts as ACTION_MOVE, and each check may change that. */
static void plan_pod(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    check_filters(plan, planned);
    assign_workload(plan, planned);
    if (planned->action != ACTION_MOVE)
        return;
    if (plan->config->room_for.count && !room_may_take(planned)) {
        plan_set_action(planned, ACTION_STAY, "may not give way");
        return;
    }
    if (plan->config->room_for.count)
        planned->why = ROOM_NOTE;
    if (pod->finished) {
        plan_set_action(planned, ACTION_REMOVE, "has finished");
        return;
    }
    if (wait_for_job(plan, planned))
        return;
    if (!pod->deleted_at)
        check_empty_dirs(plan, planned);
    if (pod->surge)
        resume_surge(plan, planned);
    else
        check_owner(plan, planned);
    check_replacement_expected(plan, planned);
    if (!pod->deleted_at && !plan->config->like_kubectl)
        check_deleted_claims(plan, planned);
    planned->may_return = may_return(plan, planned);
    if (!plan->config->disable_eviction)
        assign_budget(plan, planned);
}

static void mark_refusals(struct drain_plan *plan)
{
    struct arena *arena = plan->arena;
    struct map refusals = {0};
    FOR_EACH (finding, &plan->findings) {
        const char *object = object_ref_format(arena, finding->object);
        if (finding_is_blocking(&plan->config->allowed_codes, finding) &&
            !map_has(&refusals, object))
            map_set(arena, &refusals, object, finding);
    }
    FOR_EACH (each, &plan->pods) {
        struct pod_plan *planned = *each;
        struct finding *refusal =
            map_get(&refusals, object_ref_format(arena, pod_ref(planned->pod)));
        if (refusal) {
            planned->refused = true;
            planned->why = refusal->type->code;
            struct finding *copy = NEW(arena, struct finding);
            *copy = *refusal;
            map_set(arena, &plan->refusals, planned->pod->uid, copy);
        }
    }
}

/* The order within a workload. */
enum eviction_order {
    ORDER_FIRST, /* the pod is down or surged already, so its eviction costs nothing */
    ORDER_USUAL,
    ORDER_LAST, /* no replacement will come, so it would use up the budget for the other pods */
};

static enum eviction_order order_of(const struct pod_plan *planned)
{
    if (!pod_serves(planned->pod) || planned->pod->surge)
        return ORDER_FIRST;
    return action_is_awaited(planned->action) ? ORDER_USUAL : ORDER_LAST;
}

/* A StatefulSet recreates a pod only while those below it are up, so the highest goes first. */
static int by_turn(const void *a, const void *b)
{
    const struct pod_plan *left = *(struct pod_plan *const *)a;
    const struct pod_plan *right = *(struct pod_plan *const *)b;
    if (order_of(left) != order_of(right))
        return order_of(left) < order_of(right) ? -1 : 1;
    int64_t first = name_ordinal(left->pod->name);
    int64_t second = name_ordinal(right->pod->name);
    if (left->workload->stateful && first != second)
        return first > second ? -1 : 1;
    return text_compare(left->pod->name, right->pod->name);
}

struct drain_plan *plan_drain(struct arena *arena, const struct drain_config *config,
                              struct cluster_state *state)
{
    struct drain_plan *plan = NEW(arena, struct drain_plan);
    *plan = (struct drain_plan){.arena = arena, .config = config, .state = state};
    FOR_EACH (node, &state->nodes)
        map_set(arena, &plan->nodes, text_or(value_text(*node, "metadata.name"), ""), *node);

    FOR_EACH (node_pod, &state->node_pods) {
        if (cluster_is_interrupted(&state->cluster))
            break;
        struct pod_plan *planned = NEW(arena, struct pod_plan);
        *planned = (struct pod_plan){
            .pod = node_pod->pod,
            .object = node_pod->object,
            .action = ACTION_MOVE,
        };
        VEC_ADD(arena, &plan->pods, planned);
        map_set(arena, &plan->by_uid, planned->pod->uid, planned);
        plan_pod(plan, planned);
    }
    check_jobs(plan);
    check_replacements(plan);
    if (cluster_is_interrupted(&state->cluster))
        return plan;
    check_webhooks(plan);
    check_operators(plan);
    mark_helpers(plan);
    check_risks(plan);
    plan_total_offers(plan);
    mark_refusals(plan);

    FOR_EACH (workload, &plan->workloads)
        VEC_SORT(&(*workload)->pods, by_turn);
    return plan;
}
