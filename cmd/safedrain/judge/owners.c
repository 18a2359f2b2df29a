#include "cmd/safedrain/judge/owners.h"

#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

static const char *kind_and_group(struct arena *arena, const struct owner_ref *owner)
{
    return text_format(arena, "%s%s%s", owner->kind, *owner->group ? "." : "", owner->group);
}

static bool is_named_by_user(const struct plan *plan, const struct owner_ref *owner)
{
    FOR_EACH (typed, &plan->options->allowed_owners)
        if (text_equal_ignoring_case(*typed, kind_and_group(plan->arena, owner)))
            return true;
    return false;
}

/* An owner that is not the controller counts only if someone vouches for it, and it exists. */
static bool is_vouched_for(const struct plan *plan, const struct move *move,
                           const struct owner_ref *owner)
{
    enum habit habit = owner_habit(owner);
    return habit == HABIT_RECREATES || habit == HABIT_BELONGS_TO_NODE ||
           pod_is_safe_to_evict(move->resident.object) || is_named_by_user(plan, owner);
}

/* `ref` is NULL if there is none. */
static struct owner find_recreator(const struct plan *plan, const struct move *move)
{
    const struct pod *pod = move->resident.pod;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (controller)
        return survey_owner(plan->survey, controller, pod->namespace);
    FOR_EACH (ref, &pod->owners) {
        struct owner owner = survey_owner(plan->survey, ref, pod->namespace);
        if (owner.standing == OWNER_PRESENT && is_vouched_for(plan, move, ref))
            return owner;
    }
    return (struct owner){0};
}

static void report_if_unknown(struct plan *plan, struct owner owner)
{
    if (owner.ref && owner.standing == OWNER_UNKNOWN)
        plan_report_unchecked(plan, owner.reading,
                              text_format(plan->arena,
                                          "whether each pod's %s exists, and how it "
                                          "is set",
                                          owner.ref->kind));
}

bool ownership_keeps_in_place(struct plan *plan, const struct move *move)
{
    struct owner owner = find_recreator(plan, move);
    if (!owner.ref || !owner.ref->controls || owner_habit(owner.ref) != HABIT_ON_EVERY_NODE)
        return false;
    report_if_unknown(plan, owner);
    return owner.standing != OWNER_GONE;
}

/* A number of pods, or a percentage of `total`. */
static int64_t scaled(struct arena *arena, const char *text, int64_t total, bool round_up)
{
    int64_t number = 0;
    text_to_int(text_before(arena, text, "%"), &number);
    return text_ends_with(text, "%") ? (number * total + (round_up ? 99 : 0)) / 100 : number;
}

static void read_settings(struct arena *arena, struct family *family)
{
    const struct value *object = family->owner.object;
    if (family->habit == HABIT_RUNS_TO_THE_END)
        family->max_down = INT32_MAX;
    if (family->habit != HABIT_REPLICATES || !object)
        return;
    family->desired = value_int(object, "spec.replicas", 1);
    family->min_ready = value_int(object, "spec.minReadySeconds", 0) * SECOND;
    family->first_ordinal = value_int(object, "spec.ordinals.start", 0);
    family->ordered =
        family->stateful && !text_equal(value_text(object, "spec.podManagementPolicy"), "Parallel");
    const struct value *rolling = value_at(object, "spec.strategy.rollingUpdate");
    const char *down = text_or(value_text(rolling, "maxUnavailable"), "1");
    family->max_down = MAX(scaled(arena, down, family->desired, false), 1);
    family->max_surge =
        scaled(arena, text_or(value_text(rolling, "maxSurge"), "0"), family->desired, true);
}

static struct family *new_family(struct plan *plan, const struct move *move, const char *key,
                                 struct owner owner)
{
    struct arena *arena = plan->arena;
    const struct pod *pod = move->resident.pod;
    struct family *family = NEW(arena, struct family);
    *family = (struct family){
        .key = key,
        .habit = owner_habit(owner.ref),
        .owner = owner,
        .desired = pod->surge && owner.ref ? pod->surge->replicas : -1,
        .max_down = 1,
        .stateful = owner.ref && text_equal(owner.ref->kind, "StatefulSet"),
    };
    struct owner deployment = owner.ref ? survey_deployment(plan->survey, pod) : (struct owner){0};
    report_if_unknown(plan, deployment);
    if (deployment.standing == OWNER_PRESENT || (deployment.ref && pod->surge))
        family->owner = deployment;
    if (family->owner.standing == OWNER_GONE)
        family->desired = 0;
    read_settings(arena, family);

    family->ref = owner.ref ? owner_object(family->owner.ref, pod->namespace) : pod_ref(pod);
    family->title = workload_title(arena, family->ref);
    VEC_ADD(arena, &plan->families, family);
    map_set(arena, &plan->by_family, key, family);
    return family;
}

void ownership_join_family(struct plan *plan, struct move *move)
{
    const struct pod *pod = move->resident.pod;
    struct owner owner = find_recreator(plan, move);
    bool is_alone = pod->finished || move->fate == FATE_STAY || move->fate == FATE_OUTWAIT ||
                    !owner.ref || (owner.standing == OWNER_GONE && !pod->surge);
    const char *key = is_alone ? pod->uid : text_or(pod->family, owner.ref->uid);
    move->family = map_get(&plan->by_family, key);
    if (!move->family)
        move->family = new_family(plan, move, key, is_alone ? (struct owner){0} : owner);
    VEC_ADD(plan->arena, &move->family->moves, move);
}

/* `*hope` is an owner that is there or may be, and is left alone if there is none. */
static const char *why_lost(struct plan *plan, const struct move *move, struct owner *hope)
{
    const struct pod *pod = move->resident.pod;
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (controller)
        return text_format(plan->arena, "Its controller, %s %s, is gone or being deleted",
                           controller->kind, controller->name);
    const char *reason = "No controller owns this pod";
    FOR_EACH (ref, &pod->owners) {
        struct owner owner = survey_owner(plan->survey, ref, pod->namespace);
        report_if_unknown(plan, owner);
        reason = text_format(plan->arena, "Its owner, %s %s, %s", ref->kind, ref->name,
                             owner.standing == OWNER_GONE      ? "is gone or being deleted"
                             : owner.standing == OWNER_UNKNOWN ? "is no controller and could not "
                                                                 "be looked up"
                                                               : "is not its controller");
        if (owner.standing != OWNER_GONE)
            *hope = owner;
        if (owner.standing == OWNER_PRESENT)
            break;
    }
    return reason;
}

static void report_loss(struct plan *plan, struct move *move)
{
    struct owner hope = {0};
    const char *reason = why_lost(plan, move, &hope);
    struct finding *finding =
        plan_report(plan, move, &POD_NOT_RECREATED, "%s, so %s.", reason,
                    hope.ref ? "the pod may be lost for good" : "it would be lost for good");
    if (plan->options->force || pod_is_safe_to_evict(move->resident.object)) {
        finding->severity = plan_accepted_severity(plan);
        finding->message = text_format(plan->arena, "%s. It goes for good, by %s.", reason,
                                       plan->options->force ? "--force" : SAFE_TO_EVICT);
        finding->group_key = finding->message;
    } else if (plan_allows(plan, &POD_NOT_RECREATED)) {
        plan_offer_to_go_without(plan, move, finding, NULL);
    } else if (hope.ref && hope.standing == OWNER_PRESENT) {
        finding->advice = "If that owner recreates its pods, say so; --force accepts the loss.";
        finding->command = drain_command_with(
            plan->arena, plan->options,
            shell_command(plan->arena, "--allow-owner %s", kind_and_group(plan->arena, hope.ref)));
    } else if (hope.ref) {
        finding->advice = "Drain again once that owner can be read; --force accepts the loss.";
        finding->command = shell_command(plan->arena, "kubectl get %s %s -n %s",
                                         kind_and_group(plan->arena, hope.ref), hope.ref->name,
                                         move->resident.pod->namespace);
    } else {
        finding->command = drain_command_with(plan->arena, plan->options, "--force");
    }
}

/* Workflow engines own pods that run once, and do not start them again. */
static bool is_task(const struct plan *plan, const struct move *move, const struct owner_ref *owner)
{
    return owner->controls && owner_habit(owner) == HABIT_UNKNOWN &&
           !is_named_by_user(plan, owner) &&
           TEXT_IS(value_text(move->resident.object, "spec.restartPolicy"), "Never", "OnFailure");
}

void ownership_judge(struct plan *plan, struct move *move)
{
    struct owner owner = find_recreator(plan, move);
    report_if_unknown(plan, owner);
    if (!owner.ref || owner.standing == OWNER_GONE) {
        if (!move->resident.pod->deleted_at)
            report_loss(plan, move);
        move->fate = FATE_REMOVE;
        move->why = "nothing recreates it";
    } else if (is_task(plan, move, owner.ref)) {
        move->fate = FATE_REMOVE;
        move->why = "a task, cut short";
        plan_report(plan, move, &TASK_INTERRUPTED,
                    "It runs a task for a %s, which may not start it again, so no replacement is "
                    "awaited.",
                    owner.ref->kind)
            ->advice = "To let it finish, label it " DRAIN_LABEL "=wait-completed.";
    }
}
