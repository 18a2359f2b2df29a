#include "cmd/safedrain/model/plan.h"

#include "cmd/safedrain/model/codes.h"
#include "common/base/buf.h"

enum {
    PODS_SHOWN = 3
};

static const struct {
    const char *of_one, *of_many;
} damage_words[] = {
    [DAMAGE_STAYS_DOWN] = {"stays down", "stay down"},
    [DAMAGE_DOWN_WITH_NODE] = {"is down until the node returns", "are down until the node returns"},
    [DAMAGE_LOST] = {"is lost", "are lost"},
    [DAMAGE_LOSES_EMPTYDIR] = {"loses its emptyDir data", "lose their emptyDir data"},
    [DAMAGE_LOSES_CLAIM] = {"loses its claim", "lose their claims"},
    [DAMAGE_FAILS_JOB] = {"fails its Job", "fail their Jobs"},
    [DAMAGE_GOES_WHILE_SHORT] = {"goes while its siblings are down",
                                 "go while their siblings are down"},
};

const struct finding *plan_refusal(const struct drain_plan *plan, const struct pod_plan *planned)
{
    return map_get(&plan->refusals, planned->pod->uid);
}

int64_t workload_desired(const struct workload_plan *workload, const struct value *owner,
                         int64_t fallback)
{
    return workload->counts_by_scale ? fallback : value_int(owner, "spec.replicas", fallback);
}

int64_t workload_members_below(const struct workload_plan *workload, int64_t ordinal)
{
    int64_t members = ordinal - workload->first_ordinal;
    FOR_EACH (range, &workload->reserved) {
        int64_t first = MAX(range->first, workload->first_ordinal);
        int64_t last = MIN(range->last, ordinal - 1);
        members -= MAX(last - first + 1, 0);
    }
    return members;
}

void plan_set_action(struct pod_plan *planned, enum action action, const char *why)
{
    planned->action = action;
    planned->why = why;
}

struct finding *plan_report(struct drain_plan *plan, const struct pod_plan *planned,
                            const struct finding_type *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding =
        finding_vadd(plan->arena, &plan->findings, type, pod_ref(planned->pod), format, arguments);
    va_end(arguments);
    finding->group_key = finding->message;
    if (planned->workload && planned->workload->owner.ref)
        finding->workload = planned->workload->ref;
    return finding;
}

bool plan_allows(const struct drain_plan *plan, const struct finding_type *type,
                 const struct pod_plan *planned)
{
    const struct strings *allowed = &plan->config->allowed_codes;
    return is_allowed(allowed, type, pod_ref(planned->pod)) ||
           is_allowed(allowed, type, planned->workload->ref);
}

const char *plan_allow_flag(struct arena *arena, const struct finding_type *type,
                            const struct pod_plan *planned)
{
    const struct workload_plan *workload = planned->workload;
    bool keeps_its_name = workload->stateful || !workload->owner.ref;
    /* Pacing is of the whole workload. */
    if (keeps_its_name && type != &WORKLOAD_DEGRADED)
        return allow_flag(arena, type, pod_ref(planned->pod));
    return allow_flag(arena, type, workload->ref);
}

enum severity plan_accepted_severity(const struct drain_plan *plan)
{
    return plan->config->strict ? SEVERITY_NOTE : SEVERITY_WARNING;
}

void plan_leave_to_node(struct drain_plan *plan, struct pod_plan *planned)
{
    plan_set_action(planned, ACTION_REMOVE, "belongs to the node");
    plan_report(plan, planned, &REPLACEMENT_NOT_AWAITED,
                "It belongs to its node and returns with it, so no replacement is awaited.");
}

void plan_offer(struct drain_plan *plan, const struct pod_plan *planned, struct finding *finding,
                const char *flag, enum damage damage)
{
    /* plan_total_offers fills in the damage. */
    finding->accept = drain_acceptance(plan->arena, plan->config, flag, NULL);
    struct offer *offer =
        MAP_ENSURE(plan->arena, &plan->offers, finding->accept.command, struct offer);
    offer->flag = flag;
    if (finding->severity == SEVERITY_ERROR)
        offer->lifts_refusal = true;
    struct strings *pods = &offer->pods[damage];
    if (!pods->count || *VEC_LAST(pods) != planned->pod->name)
        VEC_ADD(plan->arena, pods, planned->pod->name);
}

void plan_offer_allow(struct drain_plan *plan, const struct pod_plan *planned,
                      struct finding *finding, enum damage damage)
{
    plan_offer(plan, planned, finding, plan_allow_flag(plan->arena, finding->type, planned),
               damage);
}

static const char *describe_damage(struct arena *arena, const struct offer *offer)
{
    struct buf text = buf_new(arena);
    for (size_t i = 0; i < COUNT_OF(offer->pods); i++) {
        const struct strings *pods = &offer->pods[i];
        if (!pods->count)
            continue;
        buf_separate(&text, " and ");
        buf_format(&text, "%s %s", strings_summary(arena, pods, PODS_SHOWN),
                   pods->count == 1 ? damage_words[i].of_one : damage_words[i].of_many);
    }
    return buf_text(&text);
}

const char *offer_damage_in_general(struct arena *arena, const struct offer *offer)
{
    struct strings damages = {0};
    for (size_t i = 0; i < COUNT_OF(offer->pods); i++)
        if (offer->pods[i].count)
            VEC_ADD(arena, &damages, damage_words[i].of_many);
    return text_format(arena, "all such pods %s", strings_join(arena, &damages, " or "));
}

void plan_total_offers(struct drain_plan *plan)
{
    FOR_EACH (entry, &plan->offers) {
        struct offer *offer = entry->value;
        offer->damage = describe_damage(plan->arena, offer);
    }
    FOR_EACH (finding, &plan->findings) {
        const struct offer *offer = map_get(&plan->offers, finding->accept.command);
        if (offer)
            finding->accept.damage = offer->damage;
    }
}

void plan_offer_to_go_without(struct drain_plan *plan, struct pod_plan *planned,
                              struct finding *finding, enum damage damage)
{
    const struct finding_type *type = finding->type;
    planned->stays_down = true;
    if (!plan_allows(plan, type, planned)) {
        plan_offer_allow(plan, planned, finding, damage);
        return;
    }
    finding->advice = NULL;
    finding->command = NULL;
    finding->rerun = (struct rerun){0};
    if (!action_is_awaited(planned->action))
        return;
    plan_set_action(planned, ACTION_REMOVE, text_format(plan->arena, "--allow %s", type->code));
    struct finding *note =
        plan_report(plan, planned, &REPLACEMENT_NOT_AWAITED,
                    "It goes under %s, and no replacement is awaited.", planned->why);
    note->severity = plan_accepted_severity(plan);
}

void plan_mark_may_be_replaced(struct pod_plan *planned)
{
    planned->may_be_replaced =
        planned->action == ACTION_REMOVE && planned->workload->behavior == OWNER_REPLICATES;
}

static void add_unchecked(struct drain_plan *plan, const struct finding_type *type,
                          const struct read_result *result, const char *what)
{
    struct arena *arena = plan->arena;
    const char *permission = missing_permission(arena, result);
    const char *message =
        permission ? text_format(arena, "Not checked: %s. That takes %s.", what, permission)
                   : text_format(arena, "Not checked: %s (%s).", what, result->failure);
    if (map_add_key(arena, &plan->unchecked, message))
        finding_add(arena, &plan->findings, type, (struct object_ref){0}, "%s", message);
}

void plan_report_unchecked(struct drain_plan *plan, const struct read_result *result,
                           const char *what)
{
    add_unchecked(plan, &NOT_CHECKED, result, what);
}

void plan_note_unchecked(struct drain_plan *plan, const struct read_result *result,
                         const char *what)
{
    add_unchecked(plan, &DEPENDENCY_NOT_CHECKED, result, what);
}
