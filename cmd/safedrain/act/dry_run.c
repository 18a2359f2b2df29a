/* The end of a --dry-run: kubectl's lines, and with --dry-run=server the server's answers. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/act/eviction.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"

struct attempt {
    struct arena *arena;
    struct findings *findings;
    const struct pod_plan *planned;
};

/* NULL if the answer is no obstacle. */
static const struct finding_type *type_for(enum eviction_outcome outcome, enum action action)
{
    switch (outcome) {
    case ANSWER_REFUSED:
        return &EVICTION_FAILED;
    case ANSWER_UNSURE:
        return &NOT_CHECKED;
    case ANSWER_DENIED:
        return &EVICTION_DENIED;
    case ANSWER_BLOCKED:
        /* A surge opens the budget before it evicts. */
        return action == ACTION_SURGE ? NULL : &BUDGET_CLOSED;
    default:
        return NULL;
    }
}

static void on_answer(void *context, const struct kube_reply *reply)
{
    const struct attempt *attempt = context;
    struct arena *arena = attempt->arena;
    const struct pod *pod = attempt->planned->pod;
    struct eviction_answer answer = eviction_classify(reply);
    const struct finding_type *type = type_for(answer.outcome, attempt->planned->action);
    if (!type)
        return;
    struct object_ref object = pod_ref(pod);
    if (answer.budget)
        object = resource_ref(arena, &DISRUPTION_BUDGETS, pod->namespace,
                              text_copy(arena, answer.budget));
    finding_add(arena, attempt->findings, type, object, "A dry run of the eviction of %s says: %s",
                pod->name, answer.text);
}

static void try_eviction(const struct drain *drain, const struct pod_plan *planned,
                         struct findings *findings)
{
    struct attempt *attempt = NEW(drain->arena, struct attempt);
    *attempt = (struct attempt){.arena = drain->arena, .findings = findings, .planned = planned};
    struct kube_request request = eviction_request(drain->arena, drain->config, planned->pod, true);
    kube_send(drain->client, &request, on_answer, attempt);
}

void dry_run(struct drain *drain, const struct drain_plan *plan)
{
    if (!cordon_all(drain))
        return;
    const char *suffix = drain_line_suffix(drain->config);
    struct findings findings = {0};
    FOR_EACH (planned, &plan->pods) {
        if (!action_evicts((*planned)->action))
            continue;
        const struct pod *pod = (*planned)->pod;
        drain_say(drain, "evicting pod %s/%s%s", pod->namespace, pod->name, suffix);
        if (drain->config->is_server_dry)
            try_eviction(drain, *planned, &findings);
    }
    kube_wait(drain->client);
    drain_tell(drain, &findings);
    if (drain_has_failed(drain) || client_is_stopped(drain->client))
        return;
    FOR_EACH (node, &drain->result->nodes)
        drain_say(drain, "node/%s drained%s", node->name, suffix);
}
