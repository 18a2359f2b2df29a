#include "cmd/crdorphans/judge/dead_hooks.h"

#include "cmd/crdorphans/judge/cascade.h"
#include "common/base/escape.h"
#include "common/data/json.h"

bool says_tunnel_is_broken(const char *message)
{
    return text_contains(message, "proxy error from") && text_contains(message, "while dialing");
}

struct configured_hooks scan_dead_hooks(const struct scan *scan)
{
    struct arena *arena = scan->arena;
    struct configured_hooks dead = {0};
    struct webhook_configs configs = webhook_configs_in(arena, &scan->snapshot);
    FOR_EACH (config, &configs) {
        FOR_EACH (hook, &config->hooks) {
            if (hook->fails_open || !scan_covers_hook(scan, hook))
                continue;
            struct webhook_backend backend =
                webhook_backend_in(arena, &scan->snapshot, &hook->address);
            if (webhook_health(&hook->address, &backend, scan->now).certain_fault !=
                WEBHOOK_FAULT_NONE)
                VEC_ADD(arena, &dead, (struct configured_hook){.config = config, .webhook = hook});
        }
    }
    return dead;
}

/* The graph has the labels of namespaces only, so a hook that selects by others only may match. */
static enum match hook_gets(const struct webhook *hook, const struct owner_graph *graph,
                            const char *operation, const struct object *object)
{
    struct admission_request request = {
        .operation = operation,
        .resource = &object->kind->resource,
        .versions = &object->kind->versions,
    };
    if (!webhook_matching_rule(hook, &request))
        return MATCH_NO;
    struct webhook_subject subject = {
        .namespace = object_is(object, &NAMESPACES) ? object->name : object->namespace,
    };
    const struct object *namespace = owner_graph_find(graph, &NAMESPACES, NULL, subject.namespace);
    if (namespace)
        subject.namespace_labels = *namespace->labels;
    subject.namespace_is_unknown = !namespace;
    if (object->labels) {
        subject.labels = *object->labels;
        return webhook_selects(hook, &subject);
    }
    struct webhook by_namespace = *hook;
    by_namespace.object_selector = (struct selector){0};
    enum match match = webhook_selects(&by_namespace, &subject);
    return hook->object_selector.count ? MIN(match, MATCH_MAYBE) : match;
}

const struct configured_hook *hook_refusing(const struct configured_hooks *hooks,
                                            const struct owner_graph *graph, const char *operation,
                                            const struct object *object)
{
    FOR_EACH (hook, hooks)
        if (hook_gets(hook->webhook, graph, operation, object) == MATCH_YES)
            return hook;
    return NULL;
}

/* A custom resource that is terminating waits for its operator, and has a rescue of its own. */
static bool kubernetes_is_deleting(const struct object *object)
{
    if (object_is_doomed(object))
        return true;
    return object->deleted_at && !object->kind->crd && !object_is(object, &CRDS);
}

/* What is terminating goes by an update, which removes its finalizer. */
static bool may_hold_back(const struct webhook *hook, const struct cascade *cascade)
{
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        const char *operation = node->object->deleted_at ? "UPDATE" : "DELETE";
        if (node->fate == FATE_DELETED &&
            hook_gets(hook, cascade->graph, operation, node->object) != MATCH_NO)
            return true;
    }
    return false;
}

void warn_of_held_deletion(struct arena *arena, const struct owner_graph *graph,
                           const struct webhook *hook, struct finding *finding)
{
    const struct object *worst = NULL;
    struct stake most = {0};
    FOR_EACH (entry, &graph->by_uid) {
        if (!kubernetes_is_deleting(entry->value))
            continue;
        struct cascade cascade = cascade_from(arena, graph, entry->value);
        struct stake stake = cascade_stake(&cascade);
        if (stake_compare(stake, most) > 0 && may_hold_back(hook, &cascade)) {
            worst = entry->value;
            most = stake;
        }
    }
    if (!worst)
        return;
    finding->advice = text_format(
        arena,
        "Leave the hook as it is for now: it may be all that holds back the deletion of %s (%s at "
        "risk). A scan of the whole cluster says how to save that. Afterwards: %s",
        object_ref_format(arena, object_ref(arena, worst)), stake_format(arena, most),
        finding->advice);
    finding->command = NULL;
    finding->group_key = NULL;
}

const char *fail_open_command(struct arena *arena, struct configured_hook hook)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *list = value_put(arena, patch, "webhooks", VALUE_ARRAY);
    struct value *entry = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, entry, "name", hook.webhook->name);
    value_put_text(arena, entry, "failurePolicy", "Ignore");
    return text_format(arena, "%s%s",
                       object_ref_command(arena, "patch", webhook_config_ref(arena, hook.config)),
                       shell_command(arena, " -p %s", json_format(arena, patch)));
}

void suggest_failing_open(struct arena *arena, const struct owner_graph *graph,
                          struct configured_hook hook, struct finding *finding)
{
    finding->command = fail_open_command(arena, hook);
    warn_of_held_deletion(arena, graph, hook.webhook, finding);
}
