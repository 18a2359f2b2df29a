/* Admission webhooks that are down, and would refuse a rescue's writes. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"

static void add_in_the_way(const struct rescue_state *state, struct configured_hook hook,
                           const char *problem, struct findings *findings)
{
    struct arena *arena = state->arena;
    /* Hooks of different configurations may share a name. */
    struct object_ref ref = webhook_config_ref(arena, hook.config);
    const char *field =
        text_format(arena, "webhooks[%td]", hook.webhook - hook.config->hooks.items);
    FOR_EACH (earlier, findings)
        if (text_equal(earlier->field, field) && text_equal(earlier->object.kind, ref.kind) &&
            text_equal(earlier->object.name, ref.name))
            return;
    const char *state_words =
        says_tunnel_is_broken(problem)
            ? "cannot be reached, because the API server's tunnel into the cluster is broken"
            : "is down";
    struct finding *finding = finding_add(arena, findings, &WEBHOOK_IN_THE_WAY, ref,
                                          "The hook %s %s, and would refuse the %s's writes.",
                                          hook.webhook->name, state_words, state->task);
    finding->field = field;
    VEC_ADD(arena, &finding->details, problem);
    finding->advice =
        text_format(arena,
                    "Do not start the operator to bring the hook back. Let the hook fail open, "
                    "and set it to Fail again after the %s.",
                    state->task);
    suggest_failing_open(arena, state->graph, hook, finding);
}

bool add_failed_webhook(const struct rescue_state *state, const char *name, const char *problem,
                        struct findings *findings)
{
    FOR_EACH (config, &state->webhooks) {
        FOR_EACH (webhook, &config->hooks) {
            if (webhook->fails_open || !text_equal(webhook->name, name))
                continue;
            struct configured_hook hook = {.config = config, .webhook = webhook};
            add_in_the_way(state, hook, problem, findings);
            return true;
        }
    }
    return false;
}

struct configured_hooks unprobed_hooks(const struct rescue_state *state,
                                       const struct rescued_crd *crd,
                                       const struct findings *findings)
{
    struct configured_hooks hooks = {0};
    bool has_met_dead_hook = findings_find(findings, WEBHOOK_IN_THE_WAY.code) != NULL;
    if (crd->object->live.seen == SEEN_ALIVE && !has_met_dead_hook)
        return hooks;
    /* With matchPolicy: Equivalent, a rule also matches through a version that is not served. */
    struct strings versions = {0};
    FOR_EACH (version, &crd->spec.versions)
        VEC_ADD(state->arena, &versions, version->name);
    struct admission_request create = {
        .operation = "CREATE",
        .resource = &crd->spec.resource,
        .versions = &versions,
    };
    FOR_EACH (config, &state->webhooks)
        FOR_EACH (webhook, &config->hooks)
            if (!webhook->fails_open && webhook_matching_rule(webhook, &create))
                VEC_ADD(state->arena, &hooks,
                        (struct configured_hook){.config = config, .webhook = webhook});
    return hooks;
}

/* A fault that only some API servers mind must not stop a rescue that would succeed. */
static enum webhook_fault certain_fault(const struct rescue_state *state,
                                        const struct webhook *webhook, millis now)
{
    struct webhook_backend backend =
        webhook_backend_in(state->arena, &state->snapshot, &webhook->address);
    return webhook_health(&webhook->address, &backend, now).certain_fault;
}

static bool may_be_created(const struct rescued_object *object, const struct rescued_crd *crd)
{
    return is_resource_of(object, crd) && !object->live.is_left_out;
}

struct map namespaces_to_match(const struct rescue_state *state, const struct rescued_crd *crd,
                               const struct configured_hooks *hooks, millis now)
{
    struct map names = {0};
    FOR_EACH (hook, hooks) {
        if (!hook->webhook->namespace_selector.count)
            continue;
        if (certain_fault(state, hook->webhook, now) == WEBHOOK_FAULT_NONE)
            continue;
        FOR_EACH (entry, &state->objects) {
            const struct rescued_object *object = entry->value;
            if (may_be_created(object, crd) && object->saved->id.namespace)
                map_add_key(state->arena, &names, object->saved->id.namespace);
        }
    }
    return names;
}

static struct webhook_subject subject_of(const struct rescue_state *state,
                                         const struct saved_object *saved)
{
    struct webhook_subject subject = {
        .labels = labels_from(state->arena, value_at(saved->body, "metadata.labels")),
        .namespace = saved->id.namespace,
    };
    if (!subject.namespace)
        return subject;
    const struct value *namespace =
        snapshot_get(&state->snapshot, &NAMESPACES, NULL, subject.namespace)->object;
    subject.namespace_labels = labels_from(state->arena, value_at(namespace, "metadata.labels"));
    subject.namespace_is_unknown = !namespace;
    return subject;
}

static bool may_select_a_resource(const struct rescue_state *state, const struct rescued_crd *crd,
                                  const struct webhook *webhook)
{
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!may_be_created(object, crd))
            continue;
        struct webhook_subject subject = subject_of(state, object->saved);
        if (webhook_selects(webhook, &subject) != MATCH_NO)
            return true;
    }
    return false;
}

void check_webhooks_listed(const struct rescue_state *state, struct findings *findings)
{
    check_read(state->arena, state->webhooks.mutating_read, findings);
    check_read(state->arena, state->webhooks.validating_read, findings);
}

void check_hooks_up(const struct rescue_state *state, const struct rescued_crd *crd,
                    const struct configured_hooks *hooks, millis now, struct findings *findings)
{
    FOR_EACH (hook, hooks) {
        const struct webhook_address *address = &hook->webhook->address;
        struct webhook_backend backend =
            webhook_backend_in(state->arena, &state->snapshot, address);
        check_backend_read(state->arena, &backend, findings);
        enum webhook_fault fault = certain_fault(state, hook->webhook, now);
        if (fault != WEBHOOK_FAULT_NONE && may_select_a_resource(state, crd, hook->webhook))
            add_in_the_way(state, *hook, webhook_fault_describe(state->arena, address, fault),
                           findings);
    }
}
