/*
 * Whether what was applied has come up. Each object is asked for by name, and only after its
 * apply, so the cache never holds it as it was before.
 */
#include "cmd/crdwait/judge/apply/guards.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "cmd/crdwait/model/call_errors.h"

static const struct collection *live_copy(struct judge_context *judge, const struct step *step,
                                          const struct resource *resource)
{
    struct query query = {
        .resource = resource, .namespace = step->ref.namespace, .name = step->ref.name};
    return cache_get(judge->cache, query);
}

/* Whether the cause holds the step. Causes that share a group_key are kept once. */
static bool add_cause(struct judge_context *judge, const struct findings *found,
                      struct findings *causes)
{
    if (!found->count || !finding_blocks(judge->cache->spec, found->items))
        return false;
    FOR_EACH (cause, causes)
        if (cause->type == found->items->type &&
            text_equal(cause->group_key, found->items->group_key))
            return true;
    VEC_ADD(judge->arena, causes, found->items[0]);
    return true;
}

static struct finding *about_step(struct arena *arena, struct findings *found,
                                  const struct finding_type *type, const struct step *step,
                                  const char *message)
{
    struct finding *finding = finding_add(arena, found, type, step->ref, "%s", message);
    finding->group_key = object_ref_format(arena, step->ref);
    finding->command = object_ref_command(arena, "describe", step->ref);
    return finding;
}

/* A StatefulSet creates its next pod only when the last is ready. */
static bool has_its_pods(struct judge_context *judge, const struct workload *workload)
{
    const struct collection *pods = selected_pods(judge, workload->namespace, &workload->selector);
    int64_t missing = workload->resource == &DEPLOYMENTS ? workload->desired : 1;
    FOR_EACH (entry, &pods->objects) {
        const struct pod_state *pod = entry->value;
        if (!pod->leaving)
            missing--;
    }
    return missing <= 0;
}

static void check_workload(struct judge_context *judge, const struct need *need,
                           const struct resource *resource, struct findings *found)
{
    struct arena *arena = judge->arena;
    const struct collection *live = live_copy(judge, need->step, resource);
    const struct workload *workload = collection_only(live);
    if (live->read.failure) {
        about_step(arena, found, &CONTROLLER_UNCHECKED, need->step,
                   text_format(arena, "Whether it is up is unknown: %s.",
                               read_problem(arena, &live->read)));
        return;
    }
    if (!workload) {
        about_step(arena, found, &CONTROLLER_UNAVAILABLE, need->step,
                   "It has been deleted since it was applied.");
        return;
    }
    /* A DaemonSet may be for nodes that this cluster lacks. */
    bool runs_nowhere =
        !workload->desired && (resource != &DAEMON_SETS || need->until != UNTIL_READY);
    if (!workload->problem || runs_nowhere)
        return;
    if (need->until == UNTIL_STARTED && has_its_pods(judge, workload))
        return;
    const char *message = need->until == UNTIL_STARTED
                              ? "Its pods do not exist yet, and a webhook would block them."
                              : "It is not up yet, and other objects wait for it.";
    follow_workload(judge, workload,
                    about_step(arena, found, &CONTROLLER_UNAVAILABLE, need->step, message));
}

static void check_service(struct judge_context *judge, const struct step *step,
                          struct findings *found)
{
    struct service service = service_from(judge->arena, step->document->object);
    if (!service.ports.count)
        return;
    struct webhook_address address = {.namespace = step->ref.namespace,
                                      .service = step->ref.name,
                                      .port = service.ports.items[0].number};
    if (hook_health(judge, &(struct hook){.address = &address}).fault == WEBHOOK_FAULT_NO_ENDPOINTS)
        about_step(judge->arena, found, &WEBHOOK_NO_ENDPOINTS, step,
                   "It has no ready endpoint yet, and its webhook would block the writing of one.");
}

static void check_config(struct judge_context *judge, const struct step *step,
                         struct findings *found)
{
    bool mutating = step_is(step, &MUTATING_WEBHOOKS);
    const struct resource *resource = mutating ? &MUTATING_WEBHOOKS : &VALIDATING_WEBHOOKS;
    const struct collection *copy = live_copy(judge, step, resource);
    const struct live_config *live = collection_only(copy);
    if (copy->read.failure)
        return; /* the gate says so */
    if (!live) {
        about_step(judge->arena, found, &WEBHOOK_MISSING, step,
                   "It has been deleted since it was applied.");
        return;
    }
    if (!config_is_stub(&live->config))
        return;
    struct webhook_config planned =
        webhook_config_from(judge->arena, step->document->object, mutating);
    if (config_was_left_empty(&planned, &live->config))
        return;
    struct finding *finding =
        about_step(judge->arena, found, &WEBHOOK_MISSING, step,
                   "It has no rules yet, so objects would be stored without passing it.");
    finding->advice = stub_advice(judge->arena, step->ref);
}

bool need_is_met(struct judge_context *judge, const struct need *need, struct findings *causes)
{
    const struct resource *workload = step_workload_resource(need->step);
    struct findings found = {0};
    if (workload)
        check_workload(judge, need, workload, &found);
    else if (step_is(need->step, &SERVICES))
        check_service(judge, need->step, &found);
    else if (step_is_webhook_config(need->step))
        check_config(judge, need->step, &found);
    return !add_cause(judge, &found, causes);
}

static bool has_rules(const struct live_configs *configs, const char *name)
{
    FOR_EACH (live, configs)
        FOR_EACH (webhook, &(*live)->config.hooks)
            if (TEXT_IS(name, (*live)->config.name, webhook->name) && webhook->rules.count)
                return true;
    return false;
}

bool required_webhooks_exist(struct judge_context *judge, struct findings *causes)
{
    struct live_configs configs = live_configs(judge->arena, judge->cache);
    FOR_EACH (name, &judge->cache->spec->required_webhooks) {
        if (!**name || has_rules(&configs, *name))
            continue;
        struct findings found = {0};
        struct finding *finding =
            finding_add(judge->arena, &found, &WEBHOOK_MISSING, (struct object_ref){0},
                        "The webhook '%s' is not registered, or has no rules yet.", *name);
        finding->group_key = *name;
        finding->command = LIST_CONFIGS;
        if (add_cause(judge, &found, causes))
            return false;
    }
    return true;
}

/* The other faults may not stop a call, so only a gate can judge them. */
static bool stops_every_call(enum webhook_fault fault)
{
    return fault == WEBHOOK_FAULT_NO_SERVICE || fault == WEBHOOK_FAULT_NO_ENDPOINTS ||
           fault == WEBHOOK_FAULT_CA_EMPTY;
}

bool hook_is_plainly_down(struct judge_context *judge, const struct hook *hook,
                          const struct step *step, struct findings *causes)
{
    enum webhook_fault fault = hook_health(judge, hook).fault;
    if (!stops_every_call(fault))
        return false;
    struct verdict verdict = {
        .target = {.name = step->ref.name, .wanted = &(struct wanted_type){0}, .has_no_crd = true}};
    report_hook_down(judge, &verdict, hook, code_of_fault(fault), NULL);
    FOR_EACH (finding, &verdict.findings)
        finding->object = step->ref;
    return add_cause(judge, &verdict.findings, causes);
}
