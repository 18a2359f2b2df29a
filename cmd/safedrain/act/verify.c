#include "cmd/safedrain/act/verify.h"

#include "cmd/safedrain/act/owed_record.h"
#include "cmd/safedrain/act/volumes.h"
#include "cmd/safedrain/gather/preflight.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/failures.h"

/* When one node runs out of time, the others still deserve their verdict. */
#define OVERTIME (SECOND / 2)

static bool any_is_clear(const struct drain *drain)
{
    FOR_EACH (target, &drain->targets)
        if (target->is_clear)
            return true;
    return false;
}

static void hold_against(struct drain *drain, const char *node)
{
    struct target *target = drain_target(drain, node);
    if (target)
        target->is_clear = false;
}

struct survey *verify_relist(struct drain *drain)
{
    FOR_EACH (target, &drain->targets)
        target->is_clear = !target->is_in_arrears;
    FOR_EACH (plan, &drain->plans)
        FOR_EACH (move, &(*plan)->moves)
            if ((*move)->stage != STAGE_DONE || (*move)->family->stopped)
                hold_against(drain, (*move)->resident.pod->node);
    if (!any_is_clear(drain))
        return NULL;
    drain->client->deadline = MAX(drain->deadline, clock_now() + OVERTIME);
    return gather_residents(drain->run, drain->client, &drain->nodes);
}

static bool is_planned(const struct drain *drain, const struct pod *pod)
{
    FOR_EACH (plan, &drain->plans)
        if (map_has(&(*plan)->by_uid, pod->uid))
            return true;
    return false;
}

static bool came_back(const struct drain *drain, const struct pod *pod)
{
    FOR_EACH (plan, &drain->plans) {
        const struct family *family = census_family_of(*plan, pod);
        if (family && !map_has(&family->known, pod->uid) && !pod->deleted_at &&
            selector_matches(&drain->options->pods, &pod->labels))
            return true;
    }
    return false;
}

bool verify_has_latecomers(struct drain *drain, const struct survey *survey, bool is_final)
{
    struct findings findings = {0};
    bool found = false;
    FOR_EACH (resident, &survey->residents) {
        const struct pod *pod = resident->pod;
        if (is_planned(drain, pod) || !selector_matches(&drain->options->pods, &pod->labels))
            continue;
        found = true;
        hold_against(drain, pod->node);
        if (is_final || came_back(drain, pod))
            report_returned(drain->arena, &findings, pod);
    }
    drain_tell(drain, &findings);
    return found;
}

void verify_finish(struct drain *drain, const struct survey *survey)
{
    if (!any_is_clear(drain) || !volumes_await_detach(drain, survey))
        return;
    FOR_EACH (target, &drain->targets) {
        target->drained = target->is_clear;
        if (!target->drained)
            continue;
        if (!drain->options->like_kubectl)
            ledger_close(drain, target);
        drain_say(drain, "node/%s drained", target->name);
    }
}
