#include "cmd/safedrain/act/owed_record.h"

#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

static void announce(struct plan *plan, const struct target *target, bool is_waived)
{
    FOR_EACH (debt, &target->debts) {
        struct finding *finding = finding_add(
            plan->arena, &plan->findings, &REPLACEMENT_OWED,
            owner_object(&debt->owner, debt->namespace),
            "An earlier run took a pod of it off %s, and this run %s.", target->name,
            is_waived ? "does not wait for the replacement" : "makes sure of the replacement");
        finding->severity = SEVERITY_NOTE;
        finding->group_key = finding->message;
    }
}

void ledger_open(struct drain *drain, struct plan *plan)
{
    bool is_waived = plan_allows(plan, &REPLACEMENT_OWED);
    if (drain->options->like_kubectl)
        return;
    FOR_EACH (target, &drain->targets) {
        if (!debts_read(drain->arena, target->node, &target->debts)) {
            struct finding *finding = finding_add(
                plan->arena, &plan->findings, &REPLACEMENT_OWED,
                object_ref_of(plan->arena, &NODES, target->node),
                "Its annotation " OWED_RECORD " is damaged, or from a newer safedrain, so what an "
                "earlier run left down is unknown.");
            finding->advice = "Upgrade safedrain; or check the workloads yourself, and go on.";
            finding->command = drain_command_allowing(plan->arena, plan->options, finding->type);
        }
        debts_inherit(&target->debts, plan);
        announce(plan, target, is_waived);
        if (is_waived)
            target->debts.count = 0;
    }
}

/* NULL removes it. */
static struct kube_reply store(struct drain *drain, const struct target *target, const char *record)
{
    struct kube_request patch = {
        .method = "PATCH",
        .path =
            object_path(drain->arena, &NODES, NULL, target->name, "?fieldManager=" FIELD_MANAGER),
        .body = owed_patch(drain->arena, record),
        .content_type = MERGE_PATCH,
    };
    return kube_fetch(drain->arena, drain->client, &patch);
}

static bool write_record(struct drain *drain, const struct plan *plan, struct target *target)
{
    struct arena *arena = drain->arena;
    const struct value *foreign = target->cordon == CORDON_OURS ? NULL : target->node;
    struct kube_reply reply =
        store(drain, target, debts_format(arena, &target->debts, foreign, clock_wall()));
    target->has_record |= kube_ok(&reply) || reply.repeated;
    if (kube_ok(&reply) || reply.status == 404)
        return true;
    if (!reply.status || reply.status == 401)
        return run_fail_request(drain->run, reply.status, reply.message,
                                text_format(arena, "record the drain on node %s", target->name));
    struct findings findings = {0};
    struct finding *finding = finding_add(
        arena, &findings, &DRAIN_NOT_RECORDED, object_ref_of(arena, &NODES, target->node),
        "The annotation " OWED_RECORD " could not be written, so a later run would not know which "
        "workloads this one left down: %s",
        reply.message);
    finding->command = drain_command_allowing(arena, drain->options, finding->type);
    drain_tell(drain, &findings);
    return plan_allows(plan, &DRAIN_NOT_RECORDED);
}

bool ledger_write(struct drain *drain, const struct plan *plan)
{
    if (drain->options->like_kubectl)
        return true;
    /* A write steps the loop, which ends the census. */
    bool *owes = NEW_ARRAY(drain->arena, bool, drain->targets.count);
    for (size_t i = 0; i < drain->targets.count; i++)
        owes[i] = debts_incur(&drain->targets.items[i].debts, plan, drain->targets.items[i].name);
    for (size_t i = 0; i < drain->targets.count; i++)
        if (owes[i] && !write_record(drain, plan, &drain->targets.items[i]))
            return false;
    return true;
}

void ledger_close(struct drain *drain, struct target *target)
{
    if (!target->has_record || drain->options->is_dry)
        return;
    struct kube_reply reply = store(drain, target, NULL);
    if (kube_ok(&reply) || reply.status == 404)
        return;
    struct findings findings = {0};
    struct finding *finding = finding_add(drain->arena, &findings, &DRAIN_NOT_RECORDED,
                                          object_ref_of(drain->arena, &NODES, target->node),
                                          "The annotation " OWED_RECORD
                                          " could not be removed, so a later run may check its "
                                          "workloads again: %s",
                                          reply.message);
    finding->severity = SEVERITY_WARNING;
    finding->command =
        shell_command(drain->arena, "kubectl annotate node %s " OWED_RECORD "-", target->name);
    drain_tell_delay(drain, &findings);
}
