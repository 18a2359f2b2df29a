/* Taking back what a drain did. An eviction cannot be taken back. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/act/node_return.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/node_return.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/escape.h"
#include "common/cli/progress.h"

/* Why the pod's ReplicaSet cannot take it back, or NULL. */
static const char *find_obstacle(struct drain *drain, const struct pod *pod,
                                 const struct surge_record *record)
{
    if (!record->readable)
        return "its annotation " SURGE_RECORD " is damaged, or from a newer safedrain";
    struct kube_request request = {
        .path = object_path(drain->arena, &REPLICA_SETS, pod->namespace, record->replica_set, NULL),
    };
    struct kube_reply reply = kube_fetch(drain->arena, drain->client, &request);
    if (kube_ok(&reply))
        return surge_revert_obstacle(record, reply.body);
    return kube_says_absent(&reply) ? surge_revert_obstacle(record, NULL) : reply.message;
}

/* Returns why it failed, or NULL. */
static const char *revert(struct drain *drain, const struct pod *pod,
                          const struct surge_record *record)
{
    const char *obstacle = find_obstacle(drain, pod, record);
    if (obstacle || drain_is_client_dry(drain->config))
        return obstacle;
    const char *suffix = drain->config->is_dry ? "?dryRun=All" : NULL;
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(drain->arena, &PODS, pod->namespace, pod->name, suffix),
        .body = surge_revert_patch(drain->arena, pod->uid, record),
        .content_type = MERGE_PATCH,
    };
    struct kube_reply reply = kube_fetch(drain->arena, drain->client, &request);
    return kube_says_absent(&reply) ? NULL : reply.message;
}

bool undo_surge(struct drain *drain, const struct pod *pod, const struct surge_record *record)
{
    const char *failure = revert(drain, pod, record);
    if (!failure) {
        drain_say(drain, "pod/%s surge reverted%s", pod->name, drain_line_suffix(drain->config));
        return true;
    }
    struct findings findings = {0};
    struct finding *finding =
        finding_add(drain->arena, &findings, &SURGE_NOT_REVERTED, pod_ref(pod),
                    "Its surge stays open, and it serves outside its Deployment: %s.", failure);
    finding->advice =
        "Finish the surge instead: that evicts the pod once the Deployment is available.";
    finding->command = shell_command(drain->arena, "kubectl safedrain %s", pod->node);
    drain_tell(drain, &findings);
    return false;
}

/* Without the boot ID from before, a node that is about to go down looks like one that is back. */
static bool check_boot_id(struct drain *drain, const struct drain_node *node,
                          const struct baseline *baseline)
{
    if (baseline->boot_id)
        return true;
    struct findings findings = {0};
    report_reboot_unknown(drain->arena, &findings, node->name);
    drain_tell(drain, &findings);
    return false;
}

static void bring_one_back(struct drain *drain, struct drain_node *node,
                           const struct map *old_nodes, millis deadline)
{
    struct awaited_node awaited = {
        .name = node->name,
        .uid = value_text(node->object, "metadata.uid"),
        .baseline = cordon_mark_from(drain->arena, node->object).baseline,
        .deadline = deadline,
        .old_nodes = old_nodes,
    };
    /* An earlier run has seen the reboot, if it has lifted the cordon. */
    awaited.must_reboot = drain->config->waits_for_reboot && node->cordon != CORDON_NONE;
    if (awaited.must_reboot && !check_boot_id(drain, node, &awaited.baseline))
        return;
    bool is_back = bring_back(drain, &awaited);
    node->deleted = awaited.is_deleted || awaited.replacement;
    if (awaited.cordon != CORDON_UNSURE)
        node->cordon = awaited.cordon;
    if (!is_back)
        return;
    if (node->cordon == CORDON_FOREIGN)
        owed_record_remove(drain, node);
    drain_say(drain, "node/%s is back", node->name);
}

void bring_all_back(struct drain *drain)
{
    struct map old_nodes = {0};
    FOR_EACH (node, &drain->result->nodes)
        map_add_key(drain->arena, &old_nodes,
                    text_or(value_text(node->object, "metadata.uid"), ""));
    drain->client->retry_for = return_retry_limit(drain->config);
    millis deadline = clock_now() + return_wait_limit(drain->config);
    FOR_EACH (node, &drain->result->nodes)
        bring_one_back(drain, node, &old_nodes, deadline);
    progress_end();
}

void undo_all(struct drain *drain)
{
    const struct cluster_state *state = gather_node_pods(drain);
    if (!state)
        return;
    FOR_EACH (node_pod, &state->node_pods)
        if (node_pod->pod->surge && !node_pod->pod->deleted_at)
            undo_surge(drain, node_pod->pod, node_pod->pod->surge);
    drain->awaits_return = drain->config->waits_for_return && !drain->config->is_dry;
    if (drain->awaits_return)
        return;
    FOR_EACH (node, &drain->result->nodes) {
        if (!cordon_lift(drain, node))
            return;
        owed_record_remove(drain, node);
        struct findings findings = {0};
        check_node_usable(drain->arena, &findings, node->object);
        drain_tell(drain, &findings);
    }
}
