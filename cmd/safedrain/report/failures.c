#include "cmd/safedrain/report/failures.h"

#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

enum {
    PODS_SHOWN = 5
};

PRINTF_LIKE(3, 4)
static struct finding *report(const struct errand *errand, const struct finding_type *type,
                              const char *format, ...)
{
    struct mover *mover = errand->crew->mover;
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(mover->scratch, &mover->news, type,
                                           pod_ref(errand->move->resident.pod), format, arguments);
    va_end(arguments);
    finding->group_key = finding->message;
    return finding;
}

void setback_blocked(struct errand *errand)
{
    struct mover *mover = errand->crew->mover;
    const struct pod *pod = errand->move->live;
    const struct watch_cache *budgets =
        live_budgets(&mover->live, errand->move->resident.pod->namespace);
    const struct budget *budget =
        errand->budget ? watch_cache_get(budgets, pod->namespace, errand->budget) : NULL;
    if (budget) {
        budget_report(mover->scratch, &mover->news, &BUDGET_CLOSED, budget, pod);
        return;
    }
    struct finding *finding =
        report(errand, &BUDGET_CLOSED, "%s, so pod %s waits.", errand->answer, pod->name);
    finding->advice = "Add a replica, or relax the budget.";
    if (errand->budget)
        finding->object =
            resource_ref(mover->scratch, &DISRUPTION_BUDGETS, pod->namespace, errand->budget);
}

void setback_denied(struct errand *errand)
{
    report(errand, &EVICTION_DENIED, "Its eviction did not pass: %s", errand->answer)->advice =
        "An operator may be moving the pod itself. The drain keeps trying until the pod is gone.";
}

void setback_reverted(struct errand *errand)
{
    report(errand, &EVICTION_FAILED, "It was not evicted, since someone else reverted its surge.")
        ->advice = "Find out who did, before you drain the node again.";
}

static void report_lingering(struct errand *errand, const struct finding_type *type)
{
    struct mover *mover = errand->crew->mover;
    const struct pod *pod = errand->move->live;
    struct finding *finding = report_stuck(mover->scratch, &mover->news, type, pod,
                                           live_node(&mover->live, pod->node), clock_wall());
    if (errand->last_event)
        VEC_ADD(mover->scratch, &finding->details,
                text_format(mover->scratch, "last warning: %s", errand->last_event));
}

void setback_overdue(struct errand *errand)
{
    report_lingering(errand, &POD_OVERDUE);
}

bool setback_skipped(struct errand *errand)
{
    const struct mover *mover = errand->crew->mover;
    const struct drain_options *options = mover->drain->options;
    const struct pod *pod = errand->move->resident.pod;
    drain_say(mover->drain, "pod \"%s\" has DeletionTimestamp older than %lld seconds, skipping",
              pod->name, (long long)options->skip_wait_seconds);
    if (!errand->move->family->stateful || options->like_kubectl) {
        report(errand, &POD_STAYS,
               "It is long overdue, so the drain waits no more. It may still run.");
        return true;
    }
    struct finding *finding =
        report(errand, &SUCCESSOR_BLOCKED,
               "It is skipped but still holds its name, so its StatefulSet cannot replace it.");
    if (node_is_silent(map_get(&mover->plan->nodes, pod->node)))
        advise_on_dead_node(mover->scratch, finding, pod->node);
    else
        finding->command = object_ref_command(mover->scratch, "describe", pod_ref(pod));
    return plan_allows(mover->plan, &SUCCESSOR_BLOCKED);
}

const char *setback_explain_shortage(const struct crew *crew, const char **command)
{
    const struct mover *mover = crew->mover;
    struct arena *arena = mover->scratch;
    const struct pod *laggard = census_laggard(mover->plan, crew->family, mover->now);
    if (!laggard || crew->creation_failure) {
        *command = object_ref_command(arena, "describe", crew->family->ref);
        return text_or(crew->creation_failure,
                       crew->family->habit == HABIT_RUNS_TO_THE_END
                           ? "no new pod has been created; a Job first waits 10s, doubled for each "
                             "further pod that failed or was evicted"
                           : "no new pod has been created");
    }
    *command = laggard->crashed ? shell_command(arena, "kubectl logs %s -n %s --all-containers",
                                                laggard->name, laggard->namespace)
                                : object_ref_command(arena, "describe", pod_ref(laggard));
    return text_format(arena, "%s %s", laggard->name,
                       text_or(laggard->problem, "is Ready, but not yet for minReadySeconds"));
}

static void list_unevicted(struct finding *finding, const struct crew *crew)
{
    struct arena *arena = crew->mover->scratch;
    struct strings names = {0};
    FOR_EACH (errand, &crew->errands)
        if (errand->move->stage < STAGE_EVICTING)
            VEC_ADD(arena, &names, errand->move->resident.pod->name);
    if (names.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "not evicted: %s", strings_summary(arena, &names, PODS_SHOWN)));
}

static void report_no_replacement(struct errand *errand)
{
    const struct mover *mover = errand->crew->mover;
    const struct move *move = errand->move;
    const char *command, *reason = setback_explain_shortage(errand->crew, &command);
    struct finding *finding =
        report(errand, &REPLACEMENT_UNAVAILABLE, "No replacement for %s is available after %s: %s",
               move->resident.pod->name, duration_format(mover->scratch, mover->now - move->since),
               reason);
    finding->object = move->family->ref;
    finding->command = command;
    list_unevicted(finding, errand->crew);
}

static void report_held(struct errand *errand)
{
    const struct mover *mover = errand->crew->mover;
    const char *title = errand->move->family->title, *command;
    const char *reason = setback_explain_shortage(errand->crew, &command);
    struct finding *finding;
    switch (errand->clearance) {
    case WAIT_FOR_ORDER:
        finding = report(errand, &POD_HELD,
                         "It was not evicted, since %s recreates a pod only while those before "
                         "it are Ready: %s",
                         title, reason);
        finding->advice =
            "Repair that pod and drain again, or evict regardless with --like-kubectl.";
        finding->command = command;
        break;
    case WAIT_FOR_SIBLINGS:
        finding = report(errand, &POD_HELD, "It was not evicted, since %s is short of pods: %s",
                         title, reason);
        finding->advice = "Repair that and drain again, or go on with --allow workload-degraded.";
        finding->command = command;
        break;
    case WAIT_FOR_WEBHOOK:
        report(errand, &POD_HELD,
               "It was not evicted, since a webhook that must admit its replacement is down.");
        break;
    default:
        report(errand, &POD_HELD, "Its turn had not come when the --timeout of %s ran out.",
               duration_format(mover->scratch, mover->drain->options->timeout));
    }
}

static void report_not_evicted(struct errand *errand)
{
    struct arena *arena = errand->crew->mover->scratch;
    const struct move *move = errand->move;
    struct finding *finding =
        report(errand, &EVICTION_FAILED, "%s%s: %s",
               move->stage == STAGE_RELEASING ? "Its surge could not start" : "It was not evicted",
               errand->refused ? "" : " before the timeout",
               text_or(errand->answer, "the server had not answered"));
    if (!errand->budget)
        return;
    finding->advice = "Add a replica, or relax the budget.";
    finding->command = object_ref_command(
        arena, "edit",
        resource_ref(arena, &DISRUPTION_BUDGETS, move->resident.pod->namespace, errand->budget));
}

void setback_failed(struct errand *errand)
{
    const struct drain *drain = errand->crew->mover->drain;
    const struct move *move = errand->move;
    bool is_terminating = move->live && move->live->deleted_at && !move->skipped;
    if (errand->announced && move->stage < STAGE_REPLACING)
        drain_say(drain, "pod/%s %s failed", move->resident.pod->name,
                  drain->options->disable_eviction ? "deletion" : "eviction");
    if (is_terminating)
        report_lingering(errand, &POD_STUCK);
    else if (move->fate == FATE_OUTWAIT)
        report(errand, &POD_STUCK,
               "It has the label " DRAIN_LABEL "=wait-completed, and still runs.")
            ->advice = "Drain again to wait longer, or remove the label to have it evicted.";
    else if (move->stage == STAGE_REPLACING || move->stage == STAGE_SURGING)
        report_no_replacement(errand);
    else if (move->stage == STAGE_WAITING || move->held_since)
        report_held(errand);
    else
        report_not_evicted(errand);
}

struct finding *report_returned(struct arena *arena, struct findings *findings,
                                const struct pod *pod)
{
    struct finding *finding = finding_add(
        arena, findings, &POD_RETURNED, pod_ref(pod),
        "It came back to %s in spite of the cordon, and is not evicted again.", pod->node);
    finding->advice = "Remove the nodeName or the toleration that lets it in, or leave it out "
                      "with --pod-selector.";
    return finding;
}

void setback_returned(struct crew *crew, const struct pod *pod)
{
    struct mover *mover = crew->mover;
    struct finding *finding = report_returned(mover->scratch, &mover->news, pod);
    finding->command = object_ref_command(mover->scratch, "edit", crew->family->ref);
    list_unevicted(finding, crew);
}
