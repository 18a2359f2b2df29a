/* Whether one webhook applies to one request. */
#include "cmd/crdwait/judge/probe_plan.h"

const char *const hook_type_names[] = {"mutating", "validating", "conversion"};
const char *const grade_names[] = {"unchecked", "down", "inferred", "proved"};

static int compare_configs(const void *a, const void *b)
{
    const struct webhook_config *left = &(*(const struct live_config *const *)a)->config;
    const struct webhook_config *right = &(*(const struct live_config *const *)b)->config;
    return left->mutating != right->mutating ? right->mutating - left->mutating
                                             : text_compare(left->name, right->name);
}

struct live_configs live_configs(struct arena *arena, struct cache *cache)
{
    const struct resource *const resources[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};
    struct live_configs configs = {0};
    FOR_EACH_IN (resource, resources) {
        const struct collection *found = cache_get(cache, (struct query){*resource});
        FOR_EACH (entry, &found->objects)
            VEC_ADD(arena, &configs, entry->value);
        if (found->state == COLLECTION_UNREADABLE)
            configs.problem =
                text_format(arena, "%s%s%s", text_or(configs.problem, ""),
                            configs.problem ? ", and " : "", collection_problem(arena, found));
    }
    VEC_SORT(&configs, compare_configs);
    return configs;
}

static const struct webhook_rule *find_rule(const struct webhook *webhook,
                                            const struct target *target, const char *version,
                                            const char *operation)
{
    struct resource resource = target->resource;
    resource.version = version;
    return webhook_matching_rule(
        webhook, &(struct admission_request){operation, &resource, NULL, &target->versions});
}

static enum match namespace_matches(const struct selector *selector,
                                    const struct request_attributes *attributes)
{
    enum match match = MATCH_YES;
    if (!attributes->namespace)
        return match;
    FOR_EACH (requirement, selector) {
        const char *value = labels_get(&attributes->namespace_labels, requirement->key);
        if (!value && attributes->namespace_is_unknown)
            match = MATCH_MAYBE;
        else if (!requirement_holds(requirement, value))
            return MATCH_NO;
    }
    return match;
}

enum match webhook_applies(const struct webhook *webhook, const struct target *target,
                           const struct request_attributes *attributes, const char *operation)
{
    if (!operation) {
        enum match create = webhook_applies(webhook, target, attributes, "CREATE");
        enum match update = webhook_applies(webhook, target, attributes, "UPDATE");
        return create == update ? create : MATCH_MAYBE;
    }
    bool selects = selector_matches(&webhook->object_selector, &attributes->labels);
    /* One that fails closed and selects a label from elsewhere shows itself in the dry run. */
    bool may_select = webhook->fails_open && attributes->final_labels.count &&
                      selector_matches(&webhook->object_selector, &attributes->final_labels);
    if (!find_rule(webhook, target, attributes->version, operation) || !(selects || may_select))
        return MATCH_NO;
    enum match match = namespace_matches(&webhook->namespace_selector, attributes);
    if (attributes->future_labels.count)
        match = selector_matches(&webhook->namespace_selector, &attributes->future_labels)
                    ? MAX(match, MATCH_MAYBE)
                    : MATCH_NO;
    return webhook->has_conditions || !selects ? MIN(match, MATCH_MAYBE) : match;
}

bool webhook_has_rule_for(const struct webhook *webhook, const struct target *target)
{
    FOR_EACH (version, &target->versions)
        if (find_rule(webhook, target, *version, "CREATE") ||
            find_rule(webhook, target, *version, "UPDATE"))
            return true;
    return false;
}

bool webhook_names(const struct webhook *webhook, const struct target *target)
{
    static const char *const operations[] = {"CREATE", "UPDATE"};
    FOR_EACH (version, &target->versions) {
        FOR_EACH_IN (operation, operations) {
            const struct webhook_rule *rule = find_rule(webhook, target, *version, *operation);
            if (rule && (strings_contain(&rule->groups, target->resource.group) ||
                         strings_contain(&rule->resources, target->resource.plural)))
                return true;
        }
    }
    return false;
}

struct hook conversion_hook(struct arena *arena, const struct crd *crd)
{
    return (struct hook){HOOK_CONVERSION, crd->name, resource_ref(arena, &CRDS, NULL, crd->name),
                         .address = &crd->conversion, .injector = crd->injector};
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
