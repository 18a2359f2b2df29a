#include "cmd/safedrain/act/dry_run.h"

#include "cmd/safedrain/act/cordon.h"
#include "cmd/safedrain/act/eviction.h"
#include "cmd/safedrain/model/codes.h"

struct attempt {
    struct drain *drain;
    struct findings *findings;
    const struct move *move;
};

static void on_answer(void *context, const struct kube_reply *reply)
{
    const struct attempt *attempt = context;
    struct arena *arena = attempt->drain->arena;
    const struct pod *pod = attempt->move->resident.pod;
    struct eviction_answer answer = eviction_judge(reply);
    struct object_ref object = pod_ref(pod);
    const struct finding_type *type = &EVICTION_DENIED;
    if (answer.outcome == ANSWER_REFUSED) {
        type = &EVICTION_FAILED;
    } else if (answer.outcome == ANSWER_UNSURE) {
        type = &NOT_CHECKED;
    } else if (answer.outcome == ANSWER_BLOCKED && attempt->move->fate != FATE_SURGE) {
        type = &BUDGET_CLOSED;
        if (answer.budget)
            object = resource_ref(arena, &DISRUPTION_BUDGETS, pod->namespace,
                                  text_copy(arena, answer.budget));
    } else if (answer.outcome != ANSWER_DENIED) {
        return;
    }
    finding_add(arena, attempt->findings, type, object, "A dry run of the eviction of %s says: %s",
                pod->name, answer.text);
}

void rehearse(struct drain *drain, const struct plan *plan)
{
    const char *suffix = drain_line_suffix(drain->options);
    struct findings findings = {0};
    if (!cordon_all(drain))
        return;
    FOR_EACH (move, &plan->moves) {
        const struct pod *pod = (*move)->resident.pod;
        if (!move_evicts(*move))
            continue;
        drain_say(drain, "evicting pod %s/%s%s", pod->namespace, pod->name, suffix);
        if (!drain->options->is_server_dry)
            continue;
        struct attempt *attempt = NEW(drain->arena, struct attempt);
        *attempt = (struct attempt){drain, &findings, *move};
        struct kube_request request = eviction_request(drain->arena, drain->options, pod);
        kube_send(drain->client, &request, on_answer, attempt);
    }
    kube_wait(drain->client);
    drain_tell(drain, &findings);
    FOR_EACH (target, &drain->targets)
        if (!drain_has_failed(drain) && !client_is_stopped(drain->client))
            drain_say(drain, "node/%s drained%s", target->name, suffix);
}
