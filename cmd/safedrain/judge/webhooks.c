/* Workloads that serve a webhook on pod creation, which every other replacement depends on. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/model/webhook_health.h"

/* These are read only where a pod is to be replaced, and what was not read has no status. */
static void report_if_unread(struct drain_plan *plan, const struct read_result *result)
{
    if (result->failure && result->status)
        plan_report_unchecked(plan, result, "which pods serve webhooks");
}

static struct webhook_subject subject_in(const struct drain_plan *plan, const char *namespace)
{
    const struct labels *labels = map_get(&plan->state->cluster.namespace_labels, namespace);
    struct webhook_subject subject = {.namespace = namespace, .namespace_is_unknown = !labels};
    if (labels)
        subject.namespace_labels = *labels;
    return subject;
}

static bool must_admit(const struct drain_plan *plan, const struct webhook *hook,
                       const struct pod *pod)
{
    struct webhook_subject subject = subject_in(plan, pod->namespace);
    subject.labels = pod->labels;
    return !hook->fails_open && webhook_selects(hook, &subject) == MATCH_YES;
}

static void check_deadlock(struct drain_plan *plan, struct pod_plan *planned,
                           const struct webhook *hook)
{
    if (planned->action != ACTION_MOVE || planned->pod->deleted_at)
        return;
    if (planned->workload->ready != 1 || !must_admit(plan, hook, planned->pod))
        return;
    struct finding *finding =
        plan_report(plan, planned, &WEBHOOK_DEADLOCK,
                    "It alone serves the webhook %s, which must admit its replacement, so none "
                    "could ever be created.",
                    hook->name);
    finding->advice = "Add a replica first.";
    if (surge_is_possible(plan, planned)) {
        finding->advice = "Start the replacement first.";
        drain_suggest_flags(plan->arena, plan->config, finding, "--surge");
    }
    plan_offer_to_go_without(plan, planned, finding, DAMAGE_STAYS_DOWN);
}

static bool is_endpoint(const struct pod *pod, const char *namespace,
                        const struct selector *selector)
{
    return pod->ready && text_equal(pod->namespace, namespace) &&
           selector_matches(selector, &pod->labels);
}

static void find_servers(struct drain_plan *plan, const struct webhook *hook)
{
    const struct webhook_address *address = &hook->address;
    const struct read_result *service =
        snapshot_get(&plan->state->snapshot, &SERVICES, address->namespace, address->service);
    report_if_unread(plan, service);
    struct selector selector =
        selector_from_labels(plan->arena, value_at(service->object, "spec.selector"));
    if (!selector.count)
        return;
    FOR_EACH (each, &plan->pods) {
        struct pod_plan *planned = *each;
        if (!action_evicts(planned->action) ||
            !is_endpoint(planned->pod, address->namespace, &selector))
            continue;
        planned->workload->webhook = hook->name;
        if (!hook->fails_open)
            planned->workload->webhook_is_required = true;
        check_deadlock(plan, planned, hook);
    }
}

void check_webhooks(struct drain_plan *plan)
{
    const struct admission_request creation = {.operation = "CREATE", .resource = &PODS};
    struct webhook_configs configs = webhook_configs_in(plan->arena, &plan->state->snapshot);
    report_if_unread(plan, configs.mutating_read);
    report_if_unread(plan, configs.validating_read);
    FOR_EACH (config, &configs)
        FOR_EACH (hook, &config->hooks)
            if (hook->address.service && webhook_matching_rule(hook, &creation))
                find_servers(plan, hook);
}

bool webhook_may_see_evictions(struct arena *arena, const struct drain_plan *plan,
                               const char *namespace)
{
    const struct admission_request eviction = {
        .operation = "CREATE",
        .resource = &PODS,
        .subresource = "eviction",
    };
    struct webhook_configs configs = webhook_configs_in(arena, &plan->state->snapshot);
    if (configs.mutating_read->failure || configs.validating_read->failure)
        return true;
    struct webhook_subject subject = subject_in(plan, namespace);
    FOR_EACH (config, &configs)
        FOR_EACH (hook, &config->hooks)
            if (webhook_matching_rule(hook, &eviction) &&
                webhook_selects(hook, &subject) != MATCH_NO)
                return true;
    return false;
}
