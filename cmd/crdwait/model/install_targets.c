#include "cmd/crdwait/model/install_targets.h"

#include "cmd/crdwait/model/samples.h"

/* For the targets that are not types, and so have no objects. */
static const struct wanted_type no_type;

static struct target built_in_target(struct arena *arena, struct cache *cache,
                                     const struct wanted_type *wanted)
{
    const char *label = kind_name(arena, wanted->kind, wanted->group);
    const struct resource *served =
        discovery_find_kind(cache->discovery, wanted->group, NULL, wanted->kind);
    struct target target = {.name = label, .has_no_crd = true};
    if (served)
        target = target_for_type(arena, cache, resource_name(arena, served));
    target.kind = TARGET_BUILT_IN;
    target.label = label;
    target.wanted = wanted;
    return target;
}

static struct target api_service_target(struct arena *arena, const struct wanted_api_service *api)
{
    const char *name = text_format(arena, "apiservice/%s", api->name);
    return (struct target){
        .kind = TARGET_API_SERVICE,
        .name = name,
        .label = name,
        .wanted = &no_type,
        .has_no_crd = true,
        .api_service = api,
    };
}

static void add_api_services(struct arena *arena, const struct wait_spec *spec,
                             struct targets *targets)
{
    bool awaits_install = stage_has_dry_runs(spec->stage) && !spec->awaits_objects_only;
    struct map seen = {0};
    FOR_EACH (api, &spec->api_services) {
        if (api->document && !awaits_install)
            continue;
        bool is_new = map_add_key(arena, &seen, api->name);
        if (is_new)
            VEC_ADD(arena, targets, api_service_target(arena, api));
    }
}

static bool is_called_for(const struct webhook *webhook, const struct resource *resource,
                          const char *operation)
{
    struct admission_request request = {.operation = operation, .resource = resource};
    return webhook_matching_rule(webhook, &request) != NULL;
}

/* Lower is better: a type with a sample, then any other for a create, then one for an update. */
static size_t probe_rank(const struct webhook *webhook, const struct resource *resource)
{
    bool is_stored =
        strings_contain(&resource->verbs, "deletecollection") || sample_rank(resource) < NO_SAMPLE;
    if (!is_stored || type_skips_admission(resource))
        return SIZE_MAX;
    if (is_called_for(webhook, resource, "CREATE"))
        return sample_rank(resource);
    if (is_called_for(webhook, resource, "UPDATE"))
        return NO_SAMPLE + 1 + sample_rank(resource);
    return SIZE_MAX;
}

/* NULL if no dry run can call the webhook, as for one that guards only deletes or subresources. */
static const struct resource *type_to_probe(const struct discovery *discovery,
                                            const struct webhook *webhook)
{
    const struct resource *best = NULL;
    size_t best_rank = SIZE_MAX;
    FOR_EACH (entry, &discovery->resources) {
        size_t rank = probe_rank(webhook, *entry);
        if (rank < best_rank) {
            best = *entry;
            best_rank = rank;
        }
    }
    return best;
}

/* `config` and `webhook` are NULL for a target that stands for the whole configuration. */
static struct target webhook_target(struct arena *arena, struct cache *cache,
                                    const struct manifest_config *manifest,
                                    const struct webhook_config *config,
                                    const struct webhook *webhook)
{
    const struct resource *type = webhook ? type_to_probe(cache->discovery, webhook) : NULL;
    struct target target = {.wanted = &no_type, .has_no_crd = true};
    if (type)
        target = target_for_type(arena, cache, resource_name(arena, type));
    target.kind = TARGET_WEBHOOK;
    target.manifest = manifest;
    target.config = config;
    target.webhook = webhook;
    target.name = object_ref_format(arena, webhook_config_ref(arena, &manifest->config));
    target.label = target.name;
    if (webhook)
        target.label = text_format(arena, "%s '%s'", target.name, webhook->name);
    return target;
}

static bool guards_a_type(const struct targets *targets, const struct webhook *webhook)
{
    FOR_EACH (target, targets)
        if (target->kind == TARGET_TYPE && webhook_has_rule_for(webhook, target))
            return true;
    return false;
}

/* The live rules count, since an operator may write them itself, or drop some. */
static void add_webhooks(struct arena *arena, struct cache *cache,
                         const struct manifest_config *manifest, const struct webhook_config *live,
                         struct targets *targets)
{
    if (!live || config_is_stub(live)) {
        /* Where there are types, it is they that wait for the configuration. */
        if (!targets_have_types(targets))
            VEC_ADD(arena, targets, webhook_target(arena, cache, manifest, NULL, NULL));
        return;
    }
    FOR_EACH (webhook, &live->hooks)
        if (webhook->rules.count && !guards_a_type(targets, webhook))
            VEC_ADD(arena, targets, webhook_target(arena, cache, manifest, live, webhook));
}

/* Until then, it is not known which webhooks the types' own dry runs will prove. */
static bool all_types_are_known(const struct targets *targets)
{
    FOR_EACH (target, targets)
        if (target->kind == TARGET_TYPE && !target->is_known)
            return false;
    return true;
}

void add_install_targets(struct arena *arena, struct cache *cache,
                         const struct live_configs *configs, struct targets *targets)
{
    const struct wait_spec *spec = cache->spec;
    add_api_services(arena, spec, targets);
    if (!stage_has_dry_runs(spec->stage))
        return;
    bool awaits_webhooks = !spec->awaits_objects_only && all_types_are_known(targets);
    struct map seen = {0};
    FOR_EACH (manifest, &spec->configs) {
        const char *name = object_ref_format(arena, webhook_config_ref(arena, &manifest->config));
        bool is_new = map_add_key(arena, &seen, name);
        if (is_new && awaits_webhooks)
            add_webhooks(arena, cache, manifest, live_config_like(configs, &manifest->config),
                         targets);
    }
    FOR_EACH (wanted, spec)
        if (wanted->is_built_in)
            VEC_ADD(arena, targets, built_in_target(arena, cache, wanted));
}
