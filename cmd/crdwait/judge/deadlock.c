/* A pod webhook that is down refuses the very pods that would bring it up. */
#include "cmd/crdwait/judge/judge.h"
#include "common/base/escape.h"
#include "common/data/json.h"

static bool is_served_by(struct judge_context *judge, const struct webhook *webhook,
                         const struct workload *workload)
{
    const struct webhook_address *address = &webhook->address;
    if (!address->service || !text_equal(address->namespace, workload->namespace))
        return false;
    const struct service *service =
        collection_only(cache_get(judge->cache, webhook_service_query(address)));
    return service && service_selects(service, &workload->pod_labels);
}

/* "KEY=VALUE" for a label that takes a namespace out of the selector, or NULL. */
static const char *exempting_label(struct arena *arena, const struct selector *selector)
{
    FOR_EACH (requirement, selector) {
        if (text_equal(requirement->key, NAMESPACE_NAME_LABEL))
            continue;
        if (requirement->operation == SELECT_NOT_IN && requirement->values.count)
            return text_format(arena, "%s=%s", requirement->key, requirement->values.items[0]);
        if (requirement->operation == SELECT_DOES_NOT_EXIST)
            return text_format(arena, "%s=true", requirement->key);
    }
    return NULL;
}

static const char *command_to_fail_open(struct arena *arena, const struct webhook_config *config,
                                        const struct webhook *webhook)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *list = value_put(arena, patch, "webhooks", VALUE_ARRAY);
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "name", webhook->name);
    value_put_text(arena, item, "failurePolicy", "Ignore");
    struct buf command = buf_new(arena);
    buf_add(&command, object_ref_command(arena, "patch", webhook_config_ref(arena, config)));
    shell_command_add(&command, " -p %s", json_format(arena, patch));
    return buf_text(&command);
}

static void give_way_out(struct arena *arena, const struct webhook_config *config,
                         const struct webhook *webhook, const struct workload *workload,
                         struct finding *finding)
{
    VEC_ADD(arena, &finding->details,
            text_format(arena, "the webhook '%s' blocks its own pods, so waiting will not help",
                        webhook->name));
    const char *label = exempting_label(arena, &webhook->namespace_selector);
    if (label) {
        finding->advice = "Its namespaceSelector leaves out namespaces with this label, which its "
                          "own namespace lacks.";
        finding->command =
            shell_command(arena, "kubectl label namespace %s %s", workload->namespace, label);
        return;
    }
    finding->advice = text_format(arena, "Make its namespaceSelector leave out namespace %s.",
                                  workload->namespace);
    finding->command = NULL;
    finding->accept = (struct acceptance){
        .damage = "pods skip the webhook while it is down",
        .command = command_to_fail_open(arena, config, webhook),
    };
}

void explain_deadlock(struct judge_context *judge, const struct workload *workload,
                      struct finding *finding)
{
    struct admission admission = admission_classify(judge->arena, 500, workload->creation_failure);
    if (admission.outcome != ADMISSION_WEBHOOK_FAILED)
        return;
    FOR_EACH (entry, &judge->configs) {
        FOR_EACH (webhook, &(*entry)->config.hooks) {
            if (webhook->fails_open || !text_equal(webhook->name, admission.name))
                continue;
            if (!is_served_by(judge, webhook, workload))
                continue;
            give_way_out(judge->arena, &(*entry)->config, webhook, workload, finding);
            return;
        }
    }
}
