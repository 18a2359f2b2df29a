#include "cmd/safedrain/report/failures.h"

#include "cmd/safedrain/judge/budgets.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"
#include "common/model/admission.h"

#define POD_NAME_LABEL "statefulset.kubernetes.io/pod-name"
#define NOT_WITHDRAWN                                                                              \
    "Pods are evicted without leaving their Services first, so a few requests may fail."

enum {
    PODS_SHOWN = 5
};

PRINTF_LIKE(4, 5)
static struct finding *report(struct turn *turn, const struct pod_progress *pod,
                              const struct finding_type *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding =
        finding_vadd(turn->scratch, &turn->news, type, pod_ref(pod->plan->pod), format, arguments);
    va_end(arguments);
    finding->group_key = finding->message;
    if (pod->plan->workload->owner.ref)
        finding->workload = pod->plan->workload->ref;
    return finding;
}

static struct object_ref blocking_budget_ref(struct arena *arena, const struct pod_progress *pod)
{
    return resource_ref(arena, &DISRUPTION_BUDGETS, pod->plan->pod->namespace,
                        pod->blocking_budget);
}

/* Adds a finding with the plan's advice on the budget. NULL if the budget cannot be read. */
static struct finding *explain_block(struct turn *turn, struct findings *findings,
                                     const struct pod_progress *pod)
{
    const char *namespace = pod->plan->pod->namespace;
    const struct watch_cache *budgets = watched_budgets(turn->watches, namespace);
    const struct budget *budget =
        pod->blocking_budget ? watch_cache_get(budgets, namespace, pod->blocking_budget) : NULL;
    if (!budget || !pod->live)
        return NULL;
    struct finding *finding =
        budget_report(turn->scratch, findings, &BUDGET_CLOSED, budget, pod->live);
    advise_surge_past_budget(turn->scratch, turn->watches->drain->config, pod->plan, budget,
                             finding);
    return finding;
}

void report_blocked(struct turn *turn, const struct pod_progress *pod)
{
    if (explain_block(turn, &turn->news, pod))
        return;
    struct finding *finding =
        report(turn, pod, &BUDGET_CLOSED, "%s, so pod %s waits.", pod->answer, pod->live->name);
    finding->advice = "Add a replica, or relax the budget.";
    if (pod->blocking_budget)
        finding->object = blocking_budget_ref(turn->scratch, pod);
}

void report_denied(struct turn *turn, const struct pod_progress *pod)
{
    struct finding *finding =
        report(turn, pod, &EVICTION_DENIED, "Its eviction did not pass: %s", pod->answer);
    finding->advice =
        "An operator may be moving the pod itself. The drain keeps trying until the pod is gone.";
}

static void report_terminating(struct turn *turn, const struct pod_progress *pod,
                               const struct finding_type *type)
{
    const struct value *node = watched_node(turn->watches, pod->live->node);
    struct finding *finding =
        report_stuck(turn->scratch, &turn->news, type, pod->live, node, clock_wall());
    if (pod->last_warning)
        VEC_ADD(turn->scratch, &finding->details,
                text_format(turn->scratch, "last warning: %s", pod->last_warning));
}

void report_overdue(struct turn *turn, const struct pod_progress *pod)
{
    report_terminating(turn, pod, &POD_OVERDUE);
}

void report_refusal_holds(struct turn *turn, const struct pod_progress *pod, millis limit)
{
    struct finding *finding = finding_copy(turn->scratch, &turn->news, pod->refusal);
    finding->severity = SEVERITY_WARNING;
    finding->message = text_format(turn->scratch, "%s The drain holds the pod for up to %s.",
                                   finding->message, duration_format(turn->scratch, limit));
    if (finding->group_key)
        finding->group_key = finding->message;
}

void report_slices_unread(struct turn *turn, const struct watch_cache *slices)
{
    struct finding *finding = finding_add(
        turn->scratch, &turn->news, &ENDPOINT_NOT_WITHDRAWN, (struct object_ref){0},
        NOT_WITHDRAWN
        " That step takes list on endpointslices.discovery.k8s.io and patch on pods/status.");
    /* Whether any pod is behind a Service is not known. */
    finding->severity = SEVERITY_NOTE;
    if (slices->status != 403)
        VEC_ADD(turn->scratch, &finding->details,
                text_copy(turn->scratch, slices->failure.message));
}

void report_not_withdrawn(struct turn *turn, const struct kube_reply *reply)
{
    struct admission admission = admission_classify(turn->scratch, reply->status, reply->message);
    bool is_forbidden = admission.outcome == ADMISSION_FORBIDDEN;
    struct finding *finding =
        finding_add(turn->scratch, &turn->news, &ENDPOINT_NOT_WITHDRAWN, (struct object_ref){0},
                    NOT_WITHDRAWN " That step takes patch on pods/status%s.",
                    is_forbidden ? "" : ", which the server refuses");
    finding->stays_warning = true;
    if (!is_forbidden)
        VEC_ADD(turn->scratch, &finding->details, text_copy(turn->scratch, reply->message));
}

void report_skipped(struct turn *turn, const struct pod_progress *pod)
{
    report(turn, pod, &POD_STAYS,
           "It is long overdue, so the drain waits no more. It may still run.");
}

void report_name_held(struct turn *turn, const struct pod_progress *pod, const struct value *node)
{
    struct finding *finding =
        report(turn, pod, &SUCCESSOR_BLOCKED,
               "It is skipped but still holds its name, so its StatefulSet cannot replace it.");
    if (node_is_silent(node))
        advise_on_silent_node(turn->scratch, finding, node);
    else
        finding->command = object_ref_command(turn->scratch, "describe", pod_ref(pod->plan->pod));
}

void report_surge_reverted(struct turn *turn, const struct pod_progress *pod)
{
    struct finding *finding = report(turn, pod, &EVICTION_FAILED,
                                     "It was not evicted, since someone else reverted its surge.");
    finding->advice = "Find out who did, before you drain the node again.";
}

static const char *why_no_pod(const struct workload_progress *workload)
{
    if (workload->creation_failure && *workload->creation_failure)
        return workload->creation_failure;
    if (workload->plan->behavior == OWNER_RUNS_JOB)
        return "no new pod has been created; a Job first waits 10s, doubled for each further pod "
               "that failed or was evicted";
    return "no new pod has been created";
}

struct shortage explain_shortage(const struct turn *turn, const struct workload_progress *workload)
{
    struct arena *arena = turn->scratch;
    const struct pod *pod = replicas_unavailable_pod(workload, turn->now);
    if (!pod || workload->creation_failure)
        return (struct shortage){
            .reason = why_no_pod(workload),
            .command = object_ref_command(arena, "describe", workload->plan->ref),
        };
    const char *problem = text_or(pod->problem, "is Ready, but not yet for minReadySeconds");
    struct shortage shortage = {.reason = text_format(arena, "%s %s", pod->name, problem)};
    if (pod->crashed)
        shortage.command = shell_command(arena, "kubectl logs %s -n %s --all-containers", pod->name,
                                         pod->namespace);
    else
        shortage.command = object_ref_command(arena, "describe", pod_ref(pod));
    return shortage;
}

static void list_unevicted(struct arena *arena, struct finding *finding,
                           const struct workload_progress *workload)
{
    struct strings names = {0};
    FOR_EACH (pod, &workload->pods)
        if ((*pod)->stage < STAGE_EVICTING)
            VEC_ADD(arena, &names, (*pod)->plan->pod->name);
    if (names.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "not evicted: %s", strings_summary(arena, &names, PODS_SHOWN)));
}

static void report_still_running(struct turn *turn, const struct pod_progress *pod)
{
    if (pod->plan->awaits_job) {
        struct finding *finding = report(turn, pod, &POD_STUCK, "Its Job still runs.");
        finding->advice = "Drain again to wait longer, or give --wait-for-jobs a duration.";
        return;
    }
    struct finding *finding = report(
        turn, pod, &POD_STUCK, "It has the label " DRAIN_LABEL "=wait-completed, and still runs.");
    finding->advice = "Drain again to wait longer, or remove the label to have the pod evicted.";
}

static void report_no_replacement(struct turn *turn, const struct workload_progress *workload,
                                  const struct pod_progress *pod)
{
    struct shortage shortage = explain_shortage(turn, workload);
    struct finding *finding =
        report(turn, pod, &REPLACEMENT_UNAVAILABLE,
               "No replacement for %s is available after %s: %s", pod->plan->pod->name,
               duration_format(turn->scratch, turn->now - pod->since), shortage.reason);
    finding->object = workload->plan->ref;
    finding->command = shortage.command;
    list_unevicted(turn->scratch, finding, workload);
}

/* Only a StatefulSet's label can narrow the command to this pod. */
static void offer_eviction_out_of_order(struct arena *arena, const struct drain_config *config,
                                        const struct pod *pod, struct finding *finding)
{
    if (!labels_get(&pod->labels, POD_NAME_LABEL))
        return;
    const char *selector = text_format(arena, POD_NAME_LABEL "=%s", pod->name);
    finding->accept = (struct acceptance){
        .damage = text_format(arena, "%s stays down until that pod is Ready", pod->name),
        .command = text_format(arena, "%s %s", config->bare_command,
                               shell_command(arena, "--like-kubectl --pod-selector %s", selector)),
    };
    finding->group_key = NULL;
}

static const char *name_operators(struct arena *arena, const struct workload_plan *workload)
{
    struct strings titles = {0};
    FOR_EACH (each, &workload->operators)
        VEC_ADD(arena, &titles, (*each)->title);
    return strings_join(arena, &titles, ", ");
}

static void report_held(struct turn *turn, const struct drain_config *config,
                        const struct workload_progress *workload, const struct pod_progress *pod)
{
    const char *title = workload->plan->title;
    struct shortage shortage = explain_shortage(turn, workload);
    struct finding *finding;
    switch (pod->wait_reason) {
    case WAIT_FOR_ORDER:
        finding = report(turn, pod, &POD_HELD,
                         "It was not evicted, since %s recreates a pod only while those before "
                         "it are Ready: %s",
                         title, shortage.reason);
        finding->advice = "Repair that pod, and drain again.";
        finding->command = shortage.command;
        offer_eviction_out_of_order(turn->scratch, config, pod->plan->pod, finding);
        break;
    case WAIT_FOR_SIBLINGS:
        finding = report(turn, pod, &POD_HELD, "It was not evicted, since %s is short of pods: %s",
                         title, shortage.reason);
        finding->advice = "Repair that, and drain again.";
        finding->command = shortage.command;
        finding->accept =
            drain_acceptance(turn->scratch, config,
                             allow_flag(turn->scratch, &WORKLOAD_DEGRADED, workload->plan->ref),
                             "its pods go while their siblings are down");
        break;
    case WAIT_FOR_WEBHOOK:
        report(turn, pod, &POD_HELD,
               "It was not evicted, since a webhook that must admit its replacement is down.");
        break;
    case WAIT_FOR_OPERATOR:
        report(turn, pod, &POD_HELD,
               "It was not evicted, since the operator that would recreate it is down: %s.",
               name_operators(turn->scratch, workload->plan));
        break;
    case WAIT_FOR_USERS:
        report(turn, pod, &POD_HELD,
               "It was not evicted, since pods that may need it are still on the node.");
        break;
    default:
        report(turn, pod, &POD_HELD, "Its turn had not come when the --timeout of %s ran out.",
               duration_format(turn->scratch, config->timeout));
    }
}

static void report_not_evicted(struct turn *turn, const struct pod_progress *pod)
{
    const char *what =
        pod->stage == STAGE_STARTING_SURGE ? "Its surge could not start" : "It was not evicted";
    const char *when = pod->refused ? "" : " before the timeout";
    struct finding *finding = report(turn, pod, &EVICTION_FAILED, "%s%s: %s", what, when,
                                     text_or(pod->answer, "the server had not answered"));
    if (!pod->blocking_budget)
        return;
    struct findings untold = {0};
    const struct finding *advice = explain_block(turn, &untold, pod);
    if (advice) {
        finding->advice = advice->advice;
        finding->command = advice->command;
        finding->rerun = advice->rerun;
        return;
    }
    finding->advice = "Add a replica, or relax the budget.";
    finding->command =
        object_ref_command(turn->scratch, "edit", blocking_budget_ref(turn->scratch, pod));
}

static void report_refusal(struct turn *turn, const struct pod_progress *pod)
{
    struct finding *finding = finding_copy(turn->scratch, &turn->news, pod->refusal);
    finding->severity = SEVERITY_ERROR;
}

void report_failed(struct turn *turn, const struct drain_progress *progress,
                   const struct pod_progress *pod)
{
    const struct workload_progress *workload = planned_workload(progress, pod);
    bool is_terminating = pod->live && pod->live->deleted_at && !pod->skipped;
    if (is_terminating)
        report_terminating(turn, pod, &POD_STUCK);
    else if (pod->action == ACTION_WAIT)
        report_still_running(turn, pod);
    else if (pod->refusal && pod->stage < STAGE_LEAVING)
        report_refusal(turn, pod);
    else if (pod->stage == STAGE_REPLACING || pod->stage == STAGE_SURGING)
        report_no_replacement(turn, workload, pod);
    else if (pod->stage == STAGE_WAITING || pod->held_since)
        report_held(turn, progress->plan->config, workload, pod);
    else
        report_not_evicted(turn, pod);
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

void report_member_returned(struct turn *turn, const struct workload_progress *workload,
                            const struct pod *pod)
{
    struct finding *finding = report_returned(turn->scratch, &turn->news, pod);
    finding->command = object_ref_command(turn->scratch, "edit", workload->plan->ref);
    list_unevicted(turn->scratch, finding, workload);
}
