#include "cmd/crdwait/model/webhooks.h"

const char *const hook_type_names[] = {"mutating", "validating", "conversion"};
const char *const grade_names[] = {"unchecked", "down", "inferred", "proved"};

static const char *const apply_operations[] = {"CREATE", "UPDATE"};

static int compare_configs(const void *a, const void *b)
{
    const struct webhook_config *left = &(*(const struct live_config *const *)a)->config;
    const struct webhook_config *right = &(*(const struct live_config *const *)b)->config;
    if (left->mutating != right->mutating)
        return left->mutating ? -1 : 1;
    return text_compare(left->name, right->name);
}

struct live_configs live_configs(struct arena *arena, struct cache *cache)
{
    const struct resource *const resources[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};
    struct live_configs configs = {0};
    struct strings problems = {0};
    FOR_EACH_IN (resource, resources) {
        const struct collection *found = cache_get(cache, (struct query){.resource = *resource});
        FOR_EACH (entry, &found->objects)
            VEC_ADD(arena, &configs, entry->value);
        if (found->read.failure)
            VEC_ADD(arena, &problems, read_problem(arena, &found->read));
    }
    if (problems.count)
        configs.problem = strings_join(arena, &problems, ", and ");
    VEC_SORT(&configs, compare_configs);
    return configs;
}

const struct webhook_config *live_config_like(const struct live_configs *configs,
                                              const struct webhook_config *wanted)
{
    FOR_EACH (entry, configs) {
        const struct webhook_config *live = &(*entry)->config;
        if (live->mutating == wanted->mutating && text_equal(live->name, wanted->name))
            return live;
    }
    return NULL;
}

bool config_is_stub(const struct webhook_config *config)
{
    FOR_EACH (hook, &config->hooks)
        if (hook->rules.count)
            return false;
    return true;
}

bool config_was_left_empty(const struct webhook_config *wanted, const struct webhook_config *live)
{
    if (!config_is_stub(wanted) || live->injector)
        return false;
    if (!wanted->hooks.count || !live->hooks.count)
        return false;
    return wanted->hooks.items[0].address.ca != CA_PRESENT &&
           live->hooks.items[0].address.ca == CA_PRESENT;
}

bool config_has_rule_for(const struct webhook_config *config, const struct target *target)
{
    FOR_EACH (hook, &config->hooks)
        if (webhook_has_rule_for(hook, target))
            return true;
    return false;
}

bool type_skips_admission(const struct resource *resource)
{
    return text_equal(resource->group, MUTATING_WEBHOOKS.group);
}

bool type_is_namespace(const struct resource *resource)
{
    return text_is_empty(resource->group) && text_equal(resource->kind, NAMESPACES.kind);
}

static const struct webhook_rule *find_rule(const struct webhook *webhook,
                                            const struct target *target, const char *version,
                                            const char *operation)
{
    struct resource resource = target->resource;
    resource.version = version;
    struct admission_request request = {
        .operation = operation, .resource = &resource, .versions = &target->all_versions};
    return webhook_matching_rule(webhook, &request);
}

const struct labels *labels_selected_in_store(struct arena *arena, struct cache *cache,
                                              const struct webhook *webhook,
                                              const struct resource *resource,
                                              struct object_ref object)
{
    struct admission_request update = {.operation = "UPDATE", .resource = resource};
    if (!webhook->object_selector.count || !webhook_matching_rule(webhook, &update))
        return NULL;
    struct query query = {
        .resource = resource,
        .namespace = object.namespace,
        .labels = selector_format(arena, &webhook->object_selector),
        .metadata_only = true,
    };
    const struct metadata *stored = map_get(&cache_get(cache, query)->objects,
                                            object_key(arena, object.namespace, object.name));
    return stored ? &stored->labels : NULL;
}

/* Whether the webhook selects the request, if its object has these labels. */
static enum match selects(const struct webhook *webhook,
                          const struct request_attributes *attributes, struct labels labels)
{
    struct webhook_subject subject = {
        .labels = labels,
        .namespace = attributes->namespace,
        .namespace_labels = attributes->namespace_labels,
        .namespace_is_unknown = attributes->namespace_is_unknown,
    };
    enum match in_dry_run = webhook_selects(webhook, &subject);
    if (!attributes->future_labels.count)
        return in_dry_run;

    /*
     * The dry run goes to a stand-in for a namespace that does not exist yet. That namespace's
     * labels decide whether the webhook counts, though the dry run may not call the webhook.
     */
    subject.namespace_labels = attributes->future_labels;
    subject.namespace_is_unknown = false;
    if (webhook_selects(webhook, &subject) == MATCH_NO)
        return MATCH_NO;
    return in_dry_run == MATCH_YES ? MATCH_YES : MATCH_MAYBE;
}

enum match webhook_applies(const struct webhook *webhook, const struct target *target,
                           const struct request_attributes *attributes, const char *operation)
{
    if (!operation) {
        enum match create = webhook_applies(webhook, target, attributes, "CREATE");
        enum match update = webhook_applies(webhook, target, attributes, "UPDATE");
        return create == update ? create : MATCH_MAYBE;
    }
    if (!find_rule(webhook, target, attributes->version, operation))
        return MATCH_NO;
    /* A Namespace is selected by its own labels. */
    if (type_is_namespace(&target->resource) &&
        !selector_matches(&webhook->namespace_selector, &attributes->labels))
        return MATCH_NO;
    enum match match = selects(webhook, attributes, attributes->labels);
    if (match == MATCH_NO && attributes->stored_labels && text_equal(operation, "UPDATE"))
        match = selects(webhook, attributes, *attributes->stored_labels);
    if (match != MATCH_NO)
        return match;
    /*
     * The stored object or a mutation may add a label that the webhook selects. If such a webhook
     * fails closed, the dry run shows that it is down. If it fails open, it must be counted here.
     */
    if (!webhook->fails_open || !attributes->final_labels.count)
        return MATCH_NO;
    match = selects(webhook, attributes, attributes->final_labels);
    return match == MATCH_NO ? MATCH_NO : MATCH_MAYBE;
}

bool webhook_has_rule_for(const struct webhook *webhook, const struct target *target)
{
    FOR_EACH (version, &target->versions)
        FOR_EACH_IN (operation, apply_operations)
            if (find_rule(webhook, target, *version, *operation))
                return true;
    return false;
}

static bool rule_names(const struct webhook_rule *rule, const struct resource *resource)
{
    return strings_contain(&rule->groups, resource->group) ||
           strings_contain(&rule->resources, resource->plural);
}

bool webhook_names(const struct webhook *webhook, const struct target *target)
{
    FOR_EACH (version, &target->versions) {
        FOR_EACH_IN (operation, apply_operations) {
            const struct webhook_rule *rule = find_rule(webhook, target, *version, *operation);
            if (rule && rule_names(rule, &target->resource))
                return true;
        }
    }
    return false;
}

struct hook admission_hook(struct arena *arena, const struct webhook_config *config,
                           const struct webhook *webhook)
{
    return (struct hook){
        .type = config->mutating ? HOOK_MUTATING : HOOK_VALIDATING,
        .name = webhook->name,
        .owner = webhook_config_ref(arena, config),
        .webhook = webhook,
        .address = &webhook->address,
        .injector = config->injector,
    };
}

struct hook conversion_hook(struct arena *arena, const struct crd *crd)
{
    return (struct hook){
        .type = HOOK_CONVERSION,
        .name = crd->name,
        .owner = resource_ref(arena, &CRDS, NULL, crd->name),
        .address = &crd->conversion,
        .injector = crd->injector,
    };
}

struct object_ref service_ref(struct arena *arena, const struct webhook_address *address)
{
    return resource_ref(arena, &SERVICES, address->namespace, address->service);
}

const char *service_key(struct arena *arena, const struct webhook_address *address)
{
    return address->service ? object_key(arena, address->namespace, address->service) : NULL;
}

bool service_selects(const struct service *service, const struct labels *pod_labels)
{
    return service->selector.count && selector_matches(&service->selector, pod_labels);
}

bool hook_fails_open(const struct hook *hook)
{
    return hook->webhook && hook->webhook->fails_open;
}

const char *hook_key(struct arena *arena, enum hook_type type, const char *name)
{
    return object_key(arena, hook_type_names[type], name);
}

const char *hook_describe(struct arena *arena, const struct hook *hook)
{
    if (hook->type == HOOK_CONVERSION)
        return "the conversion webhook";
    return text_format(arena, "%s webhook '%s'", hook_type_names[hook->type], hook->name);
}
