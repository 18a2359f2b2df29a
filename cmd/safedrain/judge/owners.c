/* Who recreates a pod, and the workload that it belongs to. Owners are looked up by UID. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

static const char *kind_and_group(struct arena *arena, const struct owner_ref *owner)
{
    if (!*owner->group)
        return owner->kind;
    return text_format(arena, "%s.%s", owner->kind, owner->group);
}

static bool is_named_by_user(const struct drain_plan *plan, const struct owner_ref *owner)
{
    FOR_EACH (typed, &plan->config->allowed_owners)
        if (text_equal_ignoring_case(*typed, kind_and_group(plan->arena, owner)))
            return true;
    return false;
}

/* An owner that is not the controller counts only if someone says that it recreates its pods. */
static bool is_vouched_for(const struct drain_plan *plan, const struct pod_plan *planned,
                           const struct owner_ref *owner)
{
    enum owner_behavior behavior = owner_behavior_of(owner);
    if (behavior == OWNER_RECREATES || behavior == OWNER_BELONGS_TO_NODE)
        return true;
    return pod_is_safe_to_evict(planned->object) || is_named_by_user(plan, owner);
}

/* `ref` is NULL if there is none. */
static struct owner find_recreator(const struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (controller)
        return cluster_state_owner(plan->state, controller, pod->namespace);
    FOR_EACH (ref, &pod->owners) {
        struct owner owner = cluster_state_owner(plan->state, ref, pod->namespace);
        if (owner.state == OWNER_PRESENT && is_vouched_for(plan, planned, ref))
            return owner;
    }
    return (struct owner){0};
}

static void report_if_unknown(struct drain_plan *plan, struct owner owner)
{
    if (!owner.ref || owner.state != OWNER_UNKNOWN)
        return;
    const char *what = text_format(plan->arena, "whether each pod's %s exists, and how it is set",
                                   owner.ref->kind);
    plan_report_unchecked(plan, owner.result, what);
}

bool is_daemon_pod(struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (pod->finished || owner_behavior_of(controller) != OWNER_RUNS_DAEMONS)
        return false;
    struct owner owner = cluster_state_owner(plan->state, controller, pod->namespace);
    report_if_unknown(plan, owner);
    return owner.state != OWNER_GONE;
}

/* A ReplicaSet's pods belong to its Deployment, if that can be read or a surge record names it. */
static struct owner top_owner(struct drain_plan *plan, const struct pod *pod, struct owner owner)
{
    struct owner deployment = cluster_state_deployment(plan->state, pod);
    report_if_unknown(plan, deployment);
    if (!deployment.ref)
        return owner;
    if (deployment.state == OWNER_PRESENT || pod->surge)
        return deployment;
    return owner;
}

static void set_owner(struct drain_plan *plan, struct workload_plan *workload,
                      const struct pod_plan *planned, struct owner owner)
{
    const struct pod *pod = planned->pod;
    workload->behavior = owner_behavior_of(owner.ref);
    workload->stateful = text_equal(owner.ref->kind, "StatefulSet");
    workload->owner = top_owner(plan, pod, owner);
    workload->ref = owner_object(workload->owner.ref, pod->namespace);
    if (workload->owner.state == OWNER_GONE)
        workload->desired = 0;
    else if (pod->surge)
        workload->desired = pod->surge->replicas;
    read_settings(plan, workload, planned);
}

/* `owner` is NULL for a pod by itself. */
static struct workload_plan *new_workload(struct drain_plan *plan, const struct pod_plan *planned,
                                          const char *key, const struct owner *owner)
{
    struct arena *arena = plan->arena;
    struct workload_plan *workload = NEW(arena, struct workload_plan);
    *workload = (struct workload_plan){
        .key = key, .ref = pod_ref(planned->pod), .desired = -1, .max_down = 1};
    if (owner)
        set_owner(plan, workload, planned, *owner);
    workload->title = workload_title(arena, workload->ref);
    VEC_ADD(arena, &plan->workloads, workload);
    map_set(arena, &plan->by_workload, key, workload);
    return workload;
}

/* No other pod will stand in for this pod. */
static bool is_by_itself(const struct pod_plan *planned, struct owner owner)
{
    if (planned->action == ACTION_STAY || planned->action == ACTION_WAIT)
        return true;
    if (planned->pod->finished || !owner.ref)
        return true;
    return owner.state == OWNER_GONE && !planned->pod->surge;
}

void assign_workload(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    struct owner owner = find_recreator(plan, planned);
    bool is_alone = is_by_itself(planned, owner);
    const char *key = is_alone ? pod->uid : text_or(pod->workload_key, owner.ref->uid);
    planned->workload = map_get(&plan->by_workload, key);
    if (!planned->workload)
        planned->workload = new_workload(plan, planned, key, is_alone ? NULL : &owner);
    drop_settings_unless_replica(planned->workload, planned);
    VEC_ADD(plan->arena, &planned->workload->pods, planned);
}

struct loss {
    const char *reason;
    struct owner possible_owner; /* it is there or may be, but is not known to recreate the pod */
};

static struct loss why_lost(struct drain_plan *plan, const struct pod *pod)
{
    static const char *const states[] = {
        [OWNER_UNKNOWN] = "is no controller and could not be looked up",
        [OWNER_PRESENT] = "is not its controller",
        [OWNER_GONE] = "is gone or being deleted",
    };
    struct loss loss = {.reason = "No controller owns this pod"};
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (controller) {
        loss.reason = text_format(plan->arena, "Its controller, %s %s, %s", controller->kind,
                                  controller->name, states[OWNER_GONE]);
        return loss;
    }
    FOR_EACH (ref, &pod->owners) {
        struct owner owner = cluster_state_owner(plan->state, ref, pod->namespace);
        report_if_unknown(plan, owner);
        loss.reason = text_format(plan->arena, "Its owner, %s %s, %s", ref->kind, ref->name,
                                  states[owner.state]);
        if (owner.state != OWNER_GONE)
            loss.possible_owner = owner;
        if (owner.state == OWNER_PRESENT)
            break;
    }
    return loss;
}

static void advise_on_loss(const struct drain_plan *plan, const struct pod *pod, struct owner owner,
                           struct finding *finding)
{
    struct arena *arena = plan->arena;
    if (!owner.ref)
        return;
    const char *kind = kind_and_group(arena, owner.ref);
    if (owner.state == OWNER_PRESENT) {
        finding->advice = "If that owner recreates its pods, say so.";
        drain_suggest_flags(arena, plan->config, finding,
                            shell_command(arena, "--allow-owner %s", kind));
        finding->rerun.risk =
            text_format(arena, "%s is lost unless its owner recreates it", pod->name);
    } else {
        finding->advice = "Drain again once that owner can be read.";
        finding->command =
            shell_command(arena, "kubectl get %s %s -n %s", kind, owner.ref->name, pod->namespace);
    }
}

static void report_loss(struct drain_plan *plan, struct pod_plan *planned)
{
    struct loss loss = why_lost(plan, planned->pod);
    const char *outcome =
        loss.possible_owner.ref ? "the pod may be lost for good" : "it would be lost for good";
    struct finding *finding =
        plan_report(plan, planned, &POD_NOT_RECREATED, "%s, so %s.", loss.reason, outcome);
    if (plan->config->force || pod_is_safe_to_evict(planned->object)) {
        finding->severity = plan_accepted_severity(plan);
        finding->message = text_format(plan->arena, "%s. It goes for good, by %s.", loss.reason,
                                       plan->config->force ? "--force" : SAFE_TO_EVICT);
        finding->group_key = finding->message;
    } else if (plan_allows(plan, &POD_NOT_RECREATED, planned)) {
        plan_offer_to_go_without(plan, planned, finding, DAMAGE_LOST);
    } else {
        advise_on_loss(plan, planned->pod, loss.possible_owner, finding);
        plan_offer(plan, planned, finding, "--force", DAMAGE_LOST);
    }
    planned->stays_down = true;
}

/* Workflow engines own pods that run once, and do not start them again. */
static bool is_task(const struct drain_plan *plan, const struct pod_plan *planned,
                    const struct owner_ref *owner)
{
    if (!owner->controls || owner_behavior_of(owner) != OWNER_UNFAMILIAR)
        return false;
    if (is_named_by_user(plan, owner))
        return false;
    return TEXT_IS(value_text(planned->object, "spec.restartPolicy"), "Never", "OnFailure");
}

void check_owner(struct drain_plan *plan, struct pod_plan *planned)
{
    struct owner owner = find_recreator(plan, planned);
    report_if_unknown(plan, owner);
    if (!owner.ref || owner.state == OWNER_GONE) {
        if (!planned->pod->deleted_at)
            report_loss(plan, planned);
        plan_set_action(planned, ACTION_REMOVE, "nothing recreates it");
    } else if (is_task(plan, planned, owner.ref)) {
        plan_set_action(planned, ACTION_REMOVE, "a task, cut short");
        struct finding *finding = plan_report(
            plan, planned, &TASK_INTERRUPTED,
            "It runs a task for a %s, which may not start it again, so no replacement is awaited.",
            owner.ref->kind);
        finding->advice = "To let the pod finish, label it " DRAIN_LABEL "=wait-completed.";
    }
}
