/* The live display of a drain. */
#include "common/cli/progress.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/turn.h"

#include <inttypes.h>

struct tally {
    size_t pods, done, failed;
    /* Of the unfinished pods, the one that is furthest along says most about the workload. */
    const struct pod_progress *furthest;
};

static struct tally tally_of(const struct workload_progress *workload)
{
    struct tally tally = {0};
    FOR_EACH (each, &workload->pods) {
        const struct pod_progress *pod = *each;
        if (!action_is_followed(pod->action))
            continue;
        tally.pods++;
        if (pod->stage == STAGE_DONE)
            tally.done++;
        else if (pod->stage == STAGE_FAILED)
            tally.failed++;
        else if (!tally.furthest || pod->stage > tally.furthest->stage)
            tally.furthest = pod;
    }
    return tally;
}

/* Why the workload is short of pods, in a few words. */
static const char *sketch_shortage(const struct turn *turn,
                                   const struct workload_progress *workload)
{
    const struct pod *pod = replicas_unavailable_pod(workload, turn->now);
    if (!pod || workload->creation_failure)
        return text_or(workload->creation_failure, "no new pod yet");
    bool has_random_name = replica_is_new(workload, pod) && !workload->plan->stateful;
    const char *problem = text_or(pod->problem, "is within minReadySeconds");
    return text_format(turn->scratch, "%s %s", has_random_name ? "the new pod" : pod->name,
                       text_before(turn->scratch, problem, " (container"));
}

static const char *describe_wait(const struct turn *turn, const struct workload_progress *workload,
                                 const struct pod_progress *pod)
{
    struct arena *arena = turn->scratch;
    const char *name = pod->plan->pod->name;
    if (pod->action == ACTION_WAIT)
        return text_format(arena, "waiting for %s to complete", name);
    if (pod->held_since && pod->refusal)
        return text_format(arena, "holding %s: %s", name, pod->refusal->type->code);
    if (pod->held_since)
        return text_format(arena, "holding %s: %s", name, sketch_shortage(turn, workload));
    switch (pod->stage) {
    case STAGE_WAITING:
        return "waiting for its turn";
    case STAGE_STARTING_SURGE:
    case STAGE_SURGING:
        if (pod->replaced_at)
            return "the replacement serves";
        return text_format(arena, "surging: %s", sketch_shortage(turn, workload));
    case STAGE_WITHDRAWING:
        return text_format(arena, "taking %s out of its Services", name);
    case STAGE_BLOCKED:
    case STAGE_EVICTING:
        if (pod->blocking_budget)
            return text_format(arena, "%s waits for its budget", name);
        if (pod->denied)
            return text_format(arena, "%s waits for its operator", name);
        return text_format(arena, "evicting %s", name);
    case STAGE_LEAVING:
        return text_format(arena, "%s is terminating", name);
    default:
        return action_is_awaited(pod->action) ? sketch_shortage(turn, workload) : "gone";
    }
}

static void show_workload(const struct turn *turn, const struct workload_progress *workload,
                          const struct tally *tally)
{
    const char *title = workload->plan->title;
    const char *count = text_format(turn->scratch, "moved %zu of %zu", tally->done, tally->pods);
    if (workload->plan->owner.ref)
        count = text_format(turn->scratch, "%s, %" PRId64 " serving", count, workload->serving);
    if (tally->furthest) {
        progress_set(title, PROGRESS_WAITING, "%s; %s", count,
                     describe_wait(turn, workload, tally->furthest));
        return;
    }
    /* A log has kubectl's lines and the findings to say how it ended. */
    if (!tally->pods || !progress_is_live())
        progress_remove(title);
    else if (tally->failed)
        progress_set(title, PROGRESS_FAILED, "%s; failed", count);
    else
        progress_set(title, PROGRESS_DONE, "%s", count);
}

void show_progress(const struct turn *turn, const struct drain_progress *progress,
                   millis started_at)
{
    size_t pods = 0;
    size_t done = 0;
    FOR_EACH (workload, &progress->workloads) {
        struct tally tally = tally_of(*workload);
        show_workload(turn, *workload, &tally);
        pods += tally.pods;
        done += tally.done;
    }
    millis seconds = MAX((turn->now - started_at) / SECOND, 1);
    progress_headline("Draining: %zu of %s done, %s", done, text_count(turn->scratch, pods, "pod"),
                      duration_format(turn->scratch, seconds * SECOND));
}
