#include "cmd/safedrain/act/undo.h"

#include "cmd/safedrain/act/cordon.h"
#include "cmd/safedrain/act/owed_record.h"
#include "cmd/safedrain/gather/preflight.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

/* NULL on success. */
static const char *revert(struct drain *drain, const struct pod *pod,
                          const struct surge_record *record)
{
    struct arena *arena = drain->arena;
    if (!record->readable)
        return "its annotation " SURGE_RECORD " is damaged, or from a newer safedrain";
    struct kube_request request = {
        .path = object_path(arena, &REPLICA_SETS, pod->namespace, record->replica_set, NULL)};
    struct kube_reply reply = kube_fetch(arena, drain->client, &request);
    if (!kube_ok(&reply) && reply.status != 404)
        return reply.message;
    const char *obstacle = surge_revert_obstacle(record, kube_ok(&reply) ? reply.body : NULL);
    if (obstacle || (drain->options->is_dry && !drain->options->is_server_dry))
        return obstacle;

    request = (struct kube_request){
        .method = "PATCH",
        .path = object_path(arena, &PODS, pod->namespace, pod->name,
                            drain->options->is_dry ? "?dryRun=All" : NULL),
        .body = surge_revert_patch(arena, pod->uid, record),
        .content_type = MERGE_PATCH,
    };
    reply = kube_fetch(arena, drain->client, &request);
    return reply.status == 404 ? NULL : reply.message;
}

bool undo_surge(struct drain *drain, const struct pod *pod, const struct surge_record *record)
{
    const char *obstacle = revert(drain, pod, record);
    if (!obstacle) {
        drain_say(drain, "pod/%s surge reverted%s", pod->name, drain_line_suffix(drain->options));
        return true;
    }
    struct findings findings = {0};
    struct finding *finding =
        finding_add(drain->arena, &findings, &SURGE_NOT_REVERTED, pod_ref(pod),
                    "Its surge stays open, and it serves outside its Deployment: %s.", obstacle);
    finding->advice = "Finish the surge instead: that evicts it once the Deployment is available.";
    finding->command = shell_command(drain->arena, "kubectl safedrain %s", pod->node);
    drain_tell(drain, &findings);
    return false;
}

void undo_drain(struct drain *drain)
{
    const struct survey *survey = gather_residents(drain->run, drain->client, &drain->nodes);
    if (!survey)
        return;
    FOR_EACH (resident, &survey->residents)
        if (resident->pod->surge && !resident->pod->deleted_at)
            undo_surge(drain, resident->pod, resident->pod->surge);
    FOR_EACH (target, &drain->targets) {
        if (!cordon_lift(drain, target))
            return;
        ledger_close(drain, target);
    }
}
