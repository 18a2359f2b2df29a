/* Keeping each node's record of owed replacements. --like-kubectl keeps none. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/judge/owed.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/escape.h"

static void report_unreadable(struct drain_plan *plan, const struct drain_node *node)
{
    struct finding *finding = finding_add(plan->arena, &plan->findings, &REPLACEMENT_OWED,
                                          object_ref_of(plan->arena, &NODES, node->object),
                                          "Its annotation " OWED_RECORD
                                          " is damaged, or from a newer safedrain, so what an "
                                          "earlier run left down is unknown.");
    finding->advice = "Upgrade safedrain, or check the workloads yourself.";
    finding->accept = drain_acceptance(plan->arena, plan->config,
                                       allow_flag(plan->arena, finding->type, finding->object),
                                       "a workload may be down when the node is called drained");
}

/* Drops the debts that --allow waives. */
static void take_over(struct drain_plan *plan, struct drain_node *node)
{
    struct owed_list kept = {0};
    FOR_EACH (owed, &node->owed) {
        struct object_ref workload = owner_object(&owed->owner, owed->namespace);
        bool is_waived = is_allowed(&plan->config->allowed_codes, &REPLACEMENT_OWED, workload);
        struct finding *finding = finding_add(
            plan->arena, &plan->findings, &REPLACEMENT_OWED, workload,
            "An earlier run took a pod of it off %s, and this run %s.", node->name,
            is_waived ? "does not wait for the replacement" : "makes sure of the replacement");
        finding->severity = SEVERITY_NOTE;
        finding->group_key = finding->message;
        if (!is_waived)
            VEC_ADD(plan->arena, &kept, *owed);
    }
    node->owed = kept;
}

void owed_record_read(struct drain *drain, struct drain_plan *plan)
{
    if (drain->config->like_kubectl)
        return;
    FOR_EACH (node, &drain->result->nodes) {
        node->owed = (struct owed_list){0};
        if (!owed_parse(drain->arena, node->object, &node->owed))
            report_unreadable(plan, node);
        owed_inherit(&node->owed, plan);
        take_over(plan, node);
    }
}

/* NULL removes the record. */
static struct kube_reply store(struct drain *drain, const struct drain_node *node,
                               const char *record)
{
    struct kube_request patch = {
        .method = "PATCH",
        .path = object_path(drain->arena, &NODES, NULL, node->name, AS_OUR_MANAGER),
        .body = owed_patch(drain->arena, record),
        .content_type = MERGE_PATCH,
    };
    return kube_fetch(drain->arena, drain->client, &patch);
}

static bool write_record(struct drain *drain, const struct drain_plan *plan,
                         struct drain_node *node)
{
    struct arena *arena = drain->arena;
    const struct value *foreign = node->cordon == CORDON_OURS ? NULL : node->object;
    const char *record = owed_format(arena, &node->owed, foreign, clock_wall());
    struct kube_reply reply = store(drain, node, record);
    if (kube_ok(&reply) || reply.repeated)
        node->has_owed_record = true;
    if (kube_presence(&reply) != PRESENCE_UNKNOWN)
        return true;
    if (!reply.status || reply.status == 401)
        return run_fail_request(drain->run, reply.status, reply.message,
                                text_format(arena, "record the drain on node %s", node->name));
    struct findings findings = {0};
    struct finding *finding = finding_add(
        arena, &findings, &DRAIN_NOT_RECORDED, object_ref_of(arena, &NODES, node->object),
        "The annotation " OWED_RECORD " could not be written, so a later run would not know which "
        "workloads this run left down: %s",
        reply.message);
    finding->accept =
        drain_acceptance(arena, drain->config, allow_flag(arena, finding->type, finding->object),
                         "a later run does not wait for this run's replacements");
    bool is_accepted = finding_is_allowed(&plan->config->allowed_codes, finding);
    drain_tell(drain, &findings);
    return is_accepted;
}

bool owed_record_write(struct drain *drain, const struct drain_progress *progress)
{
    if (drain->config->like_kubectl)
        return true;
    /* A write steps the event loop, after which the workloads' members are no longer valid. */
    struct {
        VEC(struct drain_node *);
    } owing = {0};
    FOR_EACH (node, &drain->result->nodes)
        if (owed_add_planned(&node->owed, progress, node->name))
            VEC_ADD(drain->arena, &owing, node);
    FOR_EACH (node, &owing)
        if (!write_record(drain, progress->plan, *node))
            return false;
    return true;
}

void owed_record_remove(struct drain *drain, const struct drain_node *node)
{
    struct arena *arena = drain->arena;
    if (!node->has_owed_record || drain->config->is_dry)
        return;
    struct kube_reply reply = store(drain, node, NULL);
    if (kube_presence(&reply) != PRESENCE_UNKNOWN)
        return;
    struct findings findings = {0};
    struct finding *finding = finding_add(
        arena, &findings, &DRAIN_NOT_RECORDED, object_ref_of(arena, &NODES, node->object),
        "The annotation " OWED_RECORD " could not be removed, so a later run may check its "
        "workloads again: %s",
        reply.message);
    finding->severity = SEVERITY_WARNING;
    finding->command =
        shell_command(arena, "kubectl annotate node %s " OWED_RECORD "-", node->name);
    drain_tell_delay(drain, &findings);
}
