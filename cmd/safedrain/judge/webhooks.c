#include "cmd/safedrain/judge/webhooks.h"

#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/model/webhook.h"

static bool surely_guards(const struct plan *plan, const struct webhook *hook,
                          const struct pod *pod)
{
    const struct labels *namespace = map_get(&plan->survey->fleet.namespace_labels, pod->namespace);
    return !hook->fails_open && !hook->has_conditions &&
           selector_matches(&hook->object_selector, &pod->labels) &&
           (namespace ? selector_matches(&hook->namespace_selector, namespace)
                      : !hook->namespace_selector.count);
}

static void check_deadlock(struct plan *plan, struct move *move, const struct webhook *hook)
{
    const struct family *family = move->family;
    if (move->fate != FATE_MOVE || move->resident.pod->deleted_at ||
        value_int(family->owner.object, "status.readyReplicas", 0) != 1 ||
        !surely_guards(plan, hook, move->resident.pod))
        return;
    struct finding *finding =
        plan_report(plan, move, &WEBHOOK_DEADLOCK,
                    "It alone serves the webhook %s, which must admit its replacement, so none "
                    "could ever be created.",
                    hook->name);
    plan_offer_to_go_without(plan, move, finding, "Add a replica first, or go on without the pod.");
    if (finding->command && surge_is_possible(plan, move)) {
        finding->advice = "Start the replacement first.";
        finding->command = drain_command_with(plan->arena, plan->options, "--surge");
    }
}

static void find_servers(struct plan *plan, const struct webhook *hook)
{
    const struct webhook_address *address = &hook->address;
    const struct reading *service =
        survey_get(plan->survey, subject_of(&SERVICES, address->namespace, address->service));
    if (service->failure && service->status)
        plan_report_unchecked(plan, service, "which pods serve webhooks");
    struct selector selector =
        selector_from_labels(plan->arena, value_at(service->object, "spec.selector"));
    FOR_EACH (each, &plan->moves) {
        struct move *move = *each;
        const struct pod *pod = move->resident.pod;
        if (!selector.count || !move_evicts(move) || !pod->ready ||
            !text_equal(pod->namespace, address->namespace) ||
            !selector_matches(&selector, &pod->labels))
            continue;
        move->family->webhook = hook->name;
        move->family->webhook_is_required |= !hook->fails_open;
        check_deadlock(plan, move, hook);
    }
}

void webhooks_judge(struct plan *plan)
{
    static const struct resource *const kinds[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};
    const struct admission_request creation = {"CREATE", &PODS};
    FOR_EACH_IN (kind, kinds) {
        const struct reading *reading = survey_get(plan->survey, subject_of(*kind, NULL, NULL));
        if (reading->failure && reading->status)
            plan_report_unchecked(plan, reading, "which pods serve webhooks");
        FOR_EACH (item, &reading->items) {
            struct webhook_config config =
                webhook_config_from(plan->arena, *item, *kind == &MUTATING_WEBHOOKS);
            FOR_EACH (hook, &config.hooks)
                if (hook->address.service && webhook_matching_rule(hook, &creation))
                    find_servers(plan, hook);
        }
    }
}
