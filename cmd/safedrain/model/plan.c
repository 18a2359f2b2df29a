#include "cmd/safedrain/model/plan.h"

#include "cmd/safedrain/model/codes.h"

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
    return finding;
}

bool plan_allows(const struct drain_plan *plan, const struct finding_type *type)
{
    return is_allowed(&plan->config->allowed_codes, type);
}

enum severity plan_accepted_severity(const struct drain_plan *plan)
{
    return plan->config->strict ? SEVERITY_NOTE : SEVERITY_WARNING;
}

void plan_offer_to_go_without(struct drain_plan *plan, struct pod_plan *planned,
                              struct finding *finding, const char *advice)
{
    const struct finding_type *type = finding->type;
    if (!plan_allows(plan, type)) {
        finding->advice = advice;
        finding->command = drain_command_allowing(plan->arena, plan->config, type);
        return;
    }
    if (!action_is_awaited(planned->action))
        return;
    plan_set_action(planned, ACTION_REMOVE, text_format(plan->arena, "--allow %s", type->code));
    struct finding *note =
        plan_report(plan, planned, &REPLACEMENT_NOT_AWAITED,
                    "It goes under %s, and no replacement is awaited.", planned->why);
    note->severity = plan_accepted_severity(plan);
}

void plan_report_unchecked(struct drain_plan *plan, const struct read_result *result,
                           const char *what)
{
    struct arena *arena = plan->arena;
    const char *permission = missing_permission(arena, result);
    const char *message =
        permission ? text_format(arena, "Not checked: %s. That takes %s.", what, permission)
                   : text_format(arena, "Not checked: %s (%s).", what, result->failure);
    FOR_EACH (finding, &plan->findings)
        if (text_equal(finding->message, message))
            return;
    finding_add(arena, &plan->findings, &NOT_CHECKED, (struct object_ref){0}, "%s", message);
}
