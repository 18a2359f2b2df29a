/* Taking back what a drain did. An eviction cannot be taken back. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/escape.h"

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

void undo_all(struct drain *drain)
{
    const struct cluster_state *state = gather_node_pods(drain);
    if (!state)
        return;
    FOR_EACH (node_pod, &state->node_pods)
        if (node_pod->pod->surge && !node_pod->pod->deleted_at)
            undo_surge(drain, node_pod->pod, node_pod->pod->surge);
    FOR_EACH (node, &drain->result->nodes) {
        if (!cordon_lift(drain, node))
            return;
        owed_record_remove(drain, node);
        struct findings findings = {0};
        check_node_usable(drain->arena, &findings, node->object);
        drain_tell(drain, &findings);
    }
}
