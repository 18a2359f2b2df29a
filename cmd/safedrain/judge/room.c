#include "cmd/safedrain/judge/room.h"

#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/model/codes.h"

enum {
    NAMES_SHOWN = 3
};

struct drain_config room_config(const struct drain_config *config, const struct strings *nodes)
{
    return (struct drain_config){
        .room_for = *nodes,
        .pod_selector = config->pod_selector,
        .surge = config->surge,
        .is_dry = config->is_dry,
        .is_server_dry = config->is_server_dry,
        .is_unattended = config->is_unattended,
        .strict = config->strict,
        .timeout = config->timeout,
        .replacement_timeout = config->replacement_timeout,
        .max_moves = config->max_moves,
        .endpoint_wait = config->endpoint_wait,
        .grace_period = -1,
        .page_size = config->page_size,
        .bare_command = config->bare_command,
        .command = config->command,
    };
}

static bool has_own_storage(const struct value *pod)
{
    FOR_EACH_ITEM (volume, value_at(pod, "spec.volumes"))
        if (value_get(volume, "emptyDir") || value_get(volume, "persistentVolumeClaim") ||
            value_get(volume, "ephemeral"))
            return true;
    return false;
}

bool room_may_take(const struct pod_plan *planned)
{
    const struct workload_plan *workload = planned->workload;
    if (!owner_is(workload->owner.ref, "Deployment", "apps") || !workload->owner.object)
        return false;
    if (value_at(planned->object, "spec.resourceClaims"))
        return false;
    return workload->desired > 1 && !has_own_storage(planned->object);
}

/* Whether its replacement finds a node depends on which other pods move. */
static bool is_about_room(const struct finding *finding)
{
    return finding->type == &NO_ROOM || finding->type == &PLACEMENT_UNCERTAIN;
}

static bool speaks_against(const struct finding *finding, const struct pod_plan *planned)
{
    if (finding->severity == SEVERITY_NOTE || is_about_room(finding))
        return false;
    if (finding->type == &SURGE_UNSAFE)
        return false;
    if (!text_equal(finding->object.namespace, planned->pod->namespace))
        return false;
    return text_equal(finding->object.name, planned->pod->name) ||
           text_equal(finding->object.name, planned->workload->ref.name);
}

static bool is_held_by_budget(const struct pod_plan *planned)
{
    const struct budget *budget = planned->budget;
    if (!budget || budget_admits(budget, planned->pod))
        return false;
    return planned->action != ACTION_SURGE || budget->healthy != budget->needed;
}

bool room_can_spare(const struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct candidate *candidate = planned->candidate;
    if (!action_is_awaited(planned->action) || !pod_serves(planned->pod) || !candidate)
        return false;
    if (planned->workload->ready < 2 || is_held_by_budget(planned))
        return false;
    if (!candidate->open.count || candidate->blind_spot)
        return false;
    FOR_EACH (finding, &plan->findings)
        if (speaks_against(finding, planned))
            return false;
    return true;
}

/* The drain moves a crowded pod first. */
static bool is_sure_of_node(const struct candidate *candidate)
{
    return candidate->destination && (candidate->fit == FIT_SURE || candidate->fit == FIT_CROWDED);
}

static bool refuses(const struct drain_plan *plan, const struct finding *finding)
{
    if (finding->severity == SEVERITY_WARNING)
        return plan->config->strict && !finding->stays_warning;
    return finding->severity == SEVERITY_ERROR;
}

bool room_plan_is_sound(const struct drain_plan *plan)
{
    FOR_EACH (planned, &plan->pods)
        if (!room_can_spare(plan, *planned) || !is_sure_of_node((*planned)->candidate))
            return false;
    FOR_EACH (finding, &plan->findings)
        if (refuses(plan, finding))
            return false;
    return true;
}

bool pod_lacks_room(const struct pod_plan *planned)
{
    const struct candidate *candidate = planned->candidate;
    return candidate && (candidate->fit == FIT_NO_ROOM || candidate->fit == FIT_DOUBTFUL);
}

size_t count_lacking_room(const struct drain_plan *plan)
{
    size_t count = 0;
    FOR_EACH (planned, &plan->pods)
        if (pod_lacks_room(*planned))
            count++;
    return count;
}

static bool is_helped(const struct drain_plan *plan, const struct room *room, struct object_ref ref)
{
    FOR_EACH (planned, &plan->pods) {
        const struct pod *pod = (*planned)->pod;
        if (text_equal(pod->name, ref.name) && text_equal(pod->namespace, ref.namespace))
            return pod_lacks_room(*planned) && !strings_contain(&room->unhelped, pod->uid);
    }
    return false;
}

static void offer_flag(struct drain_plan *plan, const struct room *room)
{
    struct arena *arena = plan->arena;
    struct strings pods = {0};
    FOR_EACH (move, &room->moves)
        VEC_ADD(arena, &pods, object_key(arena, move->namespace, move->name));
    const char *advice = text_format(arena, "The room exists in pieces. Move %s out of the way.",
                                     strings_summary(arena, &pods, NAMES_SHOWN));
    FOR_EACH (finding, &plan->findings) {
        if (!is_about_room(finding) || finding->command)
            continue;
        if (!is_helped(plan, room, finding->object))
            continue;
        finding->advice = advice;
        drain_suggest_flags(arena, plan->config, finding, "--make-room");
    }
}

static void adopt(struct drain_plan *plan, const struct room *room)
{
    struct arena *arena = plan->arena;
    plan->room = room_copy(arena, room);
    const char *hosts = strings_summary(arena, &room->hosts, NAMES_SHOWN);
    FOR_EACH (move, &plan->room->moves) {
        struct pod pod = room_moved_pod(move, move->from);
        struct finding *finding = finding_add(
            arena, &plan->findings, &ROOM_PLANNED, pod_ref(&pod),
            "It moves off %s first, to make room for %s. Meanwhile %s %s cordoned.", move->from,
            move->gives_way_to, hosts, room->hosts.count > 1 ? "are" : "is");
        finding->group_key = finding->message;
    }
}

static void report_none(struct drain_plan *plan)
{
    FOR_EACH (finding, &plan->findings)
        if (finding->type == &NO_ROOM)
            VEC_ADD(plan->arena, &finding->details,
                    "--make-room found no pods that may move and would free enough");
}

void room_conclude(struct drain_plan *plan, const struct room *room)
{
    if (plan->config->makes_room && room)
        adopt(plan, room);
    else if (plan->config->makes_room)
        report_none(plan);
    else if (room)
        offer_flag(plan, room);
}
