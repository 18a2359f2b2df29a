#include "cmd/crdwait/judge/apply/guards.h"

/* A write that a controller makes for a pod. */
struct later_write {
    const struct resource *resource;
    const char *subresource, *operation;
};

static const struct later_write pod_creation[] = {
    {&REPLICA_SETS, NULL, "CREATE"},
    {&PODS, NULL, "CREATE"},
};

static const struct later_write pod_start[] = {
    {&PODS, "binding", "CREATE"},
    {&PODS, "status", "UPDATE"},
    {&ENDPOINT_SLICES, NULL, "CREATE"},
    {&ENDPOINT_SLICES, NULL, "UPDATE"},
};

static struct labels labels_of(struct arena *arena, const struct value *object)
{
    return labels_from(arena, value_at(object, "metadata.labels"));
}

/* A namespace will have the bundle's labels, and keep any others that it has now. */
static void add_namespace(const struct guard_question *question, const char *name,
                          struct webhook_subject *subject)
{
    struct arena *arena = question->judge->arena;
    const struct step *planned = bundle_find(question->bundle, NAMESPACES.kind, NULL, name);
    const struct collection *found = cache_namespaces(question->judge->cache, name);
    const struct metadata *live = collection_only(found);
    struct labels *labels = &subject->namespace_labels;
    subject->namespace = name;
    subject->namespace_is_unknown = !collection_is_known(found);
    if (planned)
        *labels = labels_of(arena, planned->document->object);
    VEC_ADD(arena, labels, (struct label){.key = NAMESPACE_NAME_LABEL, .value = name});
    if (!live)
        return;
    FOR_EACH (label, &live->labels)
        if (!labels_get(labels, label->key))
            VEC_ADD(arena, labels, *label);
}

static bool may_select(const struct guard_question *question, const struct webhook *webhook,
                       struct labels labels)
{
    const struct step *step = question->step;
    struct webhook_subject subject = {.labels = labels};
    const char *namespace = step_is(step, &NAMESPACES) ? step->ref.name : step->ref.namespace;
    if (namespace && webhook->namespace_selector.count)
        add_namespace(question, namespace, &subject);
    return webhook_selects(webhook, &subject) != MATCH_NO;
}

/* The server never sends a webhook configuration to a webhook. */
static const struct webhook_rule *rule_for(const struct step *step, const struct webhook *webhook)
{
    static const char *const operations[] = {"CREATE", "UPDATE"};
    if (!step->resource.plural || step_is_webhook_config(step))
        return NULL;
    FOR_EACH_IN (operation, operations) {
        struct admission_request request = {
            .operation = *operation, .resource = &step->resource, .versions = &step->versions};
        const struct webhook_rule *rule = webhook_matching_rule(webhook, &request);
        if (rule)
            return rule;
    }
    return NULL;
}

bool guards_object(const struct guard_question *question, const struct webhook *webhook)
{
    const struct step *step = question->step;
    if (!rule_for(step, webhook))
        return false;
    return may_select(question, webhook, labels_of(question->judge->arena, step->document->object));
}

bool guards_stored_object(const struct guard_question *question, const struct webhook *webhook)
{
    const struct step *step = question->step;
    if (step->is_custom || !rule_for(step, webhook))
        return false;
    const struct labels *labels = labels_selected_in_store(
        question->judge->arena, question->judge->cache, webhook, &step->resource, step->ref);
    return labels && may_select(question, webhook, *labels);
}

bool guards_by_name(const struct step *step, const struct webhook *webhook)
{
    const struct webhook_rule *rule = rule_for(step, webhook);
    return rule && strings_contain(&rule->groups, step->group);
}

static bool guards_later_write(const struct guard_question *question, const struct webhook *webhook,
                               const struct later_write *write)
{
    struct admission_request request = {
        .operation = write->operation,
        .resource = write->resource,
        .subresource = write->subresource,
    };
    if (!webhook_matching_rule(webhook, &request))
        return false;
    const struct value *pod = step_pod(question->step);
    return pod && may_select(question, webhook, labels_of(question->judge->arena, pod));
}

bool guards_pod_creation(const struct guard_question *question, const struct webhook *webhook)
{
    FOR_EACH_IN (write, pod_creation)
        if (guards_later_write(question, webhook, write))
            return true;
    return false;
}

bool guards_pod_start(const struct guard_question *question, const struct webhook *webhook)
{
    FOR_EACH_IN (write, pod_start)
        if (guards_later_write(question, webhook, write))
            return true;
    return false;
}
