/* Finds the webhooks that the next apply would call, and plans dry runs that call them all. */
#include "cmd/crdwait/judge/judge.h"

#include "common/base/buf.h"

struct planner {
    struct arena *arena;
    struct cache *cache;
    const struct target *target;
    const struct live_configs *configs;
    struct probe_plan plan;
    struct buf fingerprint;
    bool needs_namespace_labels; /* some webhook selects by them */
    bool has_user_objects;       /* of -f, and not only of --expect-denied */
};

static const struct value *manifest_namespace(const struct wait_spec *spec, const char *name)
{
    FOR_EACH (document, &spec->install)
        if (document_is(document, &NAMESPACES) &&
            text_equal(value_text(document->object, "metadata.name"), name))
            return document->object;
    return NULL;
}

static void add_name_label(struct arena *arena, struct labels *labels, const char *namespace)
{
    VEC_ADD(arena, labels, (struct label){.key = NAMESPACE_NAME_LABEL, .value = namespace});
}

/* The labels of a namespace that the manifest has yet to create; none for any other namespace. */
static struct labels future_labels(struct planner *planner, const char *name)
{
    struct labels labels = {0};
    const struct value *in_manifest = manifest_namespace(planner->cache->spec, name);
    if (!in_manifest)
        return labels;
    const struct collection *live = cache_namespaces(planner->cache, name);
    if (!collection_is_known(live) || live->objects.count)
        return labels;
    labels = labels_from(planner->arena, value_at(in_manifest, "metadata.labels"));
    add_name_label(planner->arena, &labels, name);
    return labels;
}

/* A dry run needs a namespace that exists, so another stands in for one that is yet to come. */
static const char *stand_in_for(const struct cache *cache, const char *name)
{
    return text_equal(name, cache->namespace) ? "default" : cache->namespace;
}

/* `namespace` is NULL for the namespace of -n or the context. */
static struct request_attributes attributes_in(struct planner *planner, const char *version,
                                               const char *namespace)
{
    struct cache *cache = planner->cache;
    struct request_attributes attributes = {.version = version};
    if (!planner->target->resource.namespaced)
        return attributes;

    const char *name = text_or(namespace, cache->namespace);
    attributes.future_labels = future_labels(planner, name);
    attributes.namespace = attributes.future_labels.count ? stand_in_for(cache, name) : name;

    const struct metadata *live = NULL;
    if (planner->needs_namespace_labels)
        live = collection_only(cache_namespaces(cache, attributes.namespace));
    if (live) {
        attributes.namespace_labels = live->labels;
    } else {
        attributes.namespace_is_unknown = true;
        add_name_label(planner->arena, &attributes.namespace_labels, attributes.namespace);
    }
    return attributes;
}

static void add_probe(struct planner *planner, struct probe probe)
{
    const struct request_attributes *attributes = &probe.attributes;
    VEC_ADD(planner->arena, &planner->plan, probe);
    buf_format(&planner->fingerprint, " %d/%s/%s", probe.kind, attributes->version,
               text_or(attributes->namespace, ""));
    FOR_EACH (label, &attributes->namespace_labels)
        buf_format(&planner->fingerprint, ",%s=%s", label->key, label->value);
}

static bool may_apply(const struct planner *planner, const struct webhook *webhook,
                      const struct request_attributes *attributes, const char *operation)
{
    return webhook_applies(webhook, planner->target, attributes, operation) != MATCH_NO;
}

static bool meets_a_webhook(const struct planner *planner,
                            const struct request_attributes *attributes)
{
    FOR_EACH (entry, planner->configs)
        FOR_EACH (webhook, &(*entry)->config.hooks)
            if (may_apply(planner, webhook, attributes, NULL))
                return true;
    return planner->configs->problem != NULL;
}

static bool meets_a_policy(const struct planner *planner,
                           const struct request_attributes *attributes)
{
    static const char *const plurals[] = {"mutatingadmissionpolicies",
                                          "validatingadmissionpolicies"};
    FOR_EACH_IN (plural, plurals) {
        const struct collection *policies = cache_policies(planner->cache, *plural);
        if (!policies)
            continue;
        if (policies->read.failure)
            return true;
        FOR_EACH (entry, &policies->objects)
            if (may_apply(planner, entry->value, attributes, NULL))
                return true;
    }
    return false;
}

static bool lacks_usable_namespace(const struct planner *planner,
                                   const struct request_attributes *attributes)
{
    if (!attributes->namespace)
        return false;
    const struct collection *lookup = cache_namespaces(planner->cache, attributes->namespace);
    const struct metadata *live = collection_only(lookup);
    return live ? live->terminating : collection_is_known(lookup);
}

/* Whether admission may stop a built-in object. What cannot be read may stop any. */
static bool is_guarded(const struct planner *planner, const struct request_attributes *attributes)
{
    if (type_skips_admission(&planner->target->resource))
        return false;
    if (!strings_contain(&planner->target->versions, attributes->version))
        return false;
    return meets_a_webhook(planner, attributes) || meets_a_policy(planner, attributes) ||
           lacks_usable_namespace(planner, attributes);
}

/* A custom resource is always tried, and so its reply shows its stored labels. */
static void add_stored_labels(struct planner *planner, const struct user_object *user_object,
                              struct request_attributes *attributes)
{
    const struct target *target = planner->target;
    struct object_ref object = {.namespace = attributes->namespace,
                                .name = value_text(user_object->object, "metadata.name")};
    if (target->kind != TARGET_BUILT_IN || !target->resource.plural)
        return;
    if (!object.name || attributes->future_labels.count)
        return;
    FOR_EACH (entry, planner->configs)
        FOR_EACH (webhook, &(*entry)->config.hooks)
            if (!attributes->stored_labels &&
                !selector_matches(&webhook->object_selector, &attributes->labels))
                attributes->stored_labels = labels_selected_in_store(
                    planner->arena, planner->cache, webhook, &target->resource, object);
}

static void add_user_objects(struct planner *planner, const struct probe_results *last)
{
    FOR_EACH (user_object, &planner->target->wanted->user_objects) {
        if (!user_object->must_be_denied)
            planner->has_user_objects = true;
        struct request_attributes attributes =
            attributes_in(planner, user_object->version, user_object->namespace);
        attributes.labels =
            labels_from(planner->arena, value_at(user_object->object, "metadata.labels"));
        add_stored_labels(planner, user_object, &attributes);
        if (planner->target->kind == TARGET_BUILT_IN && !is_guarded(planner, &attributes)) {
            planner->plan.unguarded_objects++;
            buf_add(&planner->fingerprint, " -");
            continue;
        }
        /* The user's objects come first in every plan, so each has the same index in the last. */
        if (last && planner->plan.count < last->reply_count)
            attributes.final_labels = last->replies[planner->plan.count].labels;
        add_probe(planner, (struct probe){.kind = PROBE_USER_OBJECT,
                                          .attributes = attributes,
                                          .user_object = user_object});
    }
}

/* An aggregated server may ignore dryRun, so it is sent nothing that the user did not give. */
static bool may_invent_objects(const struct target *target)
{
    if (!target->has_no_crd)
        return true;
    return target->kind != TARGET_TYPE && group_is_built_in(target->resource.group);
}

static void add_default_probe(struct planner *planner)
{
    const struct target *target = planner->target;
    struct probe probe = {
        .kind = may_invent_objects(target) ? PROBE_SYNTHETIC : PROBE_READ,
        .attributes = attributes_in(planner, target->resource.version, NULL),
    };
    add_probe(planner, probe);
}

static bool must_be_denied(const struct probe *probe)
{
    return probe->user_object && probe->user_object->must_be_denied;
}

static struct labels labels_that_match(struct arena *arena, const struct selector *selector)
{
    struct labels labels = {0};
    FOR_EACH (requirement, selector)
        if (requirement->operation == SELECT_IN && requirement->values.count)
            VEC_ADD(arena, &labels,
                    (struct label){.key = requirement->key, .value = requirement->values.items[0]});
    FOR_EACH (requirement, selector)
        if (requirement->operation == SELECT_EXISTS && !labels_get(&labels, requirement->key))
            VEC_ADD(arena, &labels, (struct label){.key = requirement->key, .value = "crdwait"});
    return labels;
}

/* The install's webhooks count in any namespace, and without -n so do the type's own. */
static bool counts_anywhere(const struct planner *planner, const struct webhook *webhook)
{
    if (planner->target->kind == TARGET_WEBHOOK)
        return true;
    return !planner->cache->spec->given_namespace && webhook_names(webhook, planner->target);
}

/* The first namespace that such a webhook selects, or NULL. */
static const struct metadata *namespace_that_matches(struct planner *planner,
                                                     const struct webhook *webhook)
{
    if (!planner->target->resource.namespaced || !webhook->namespace_selector.count)
        return NULL;
    if (!counts_anywhere(planner, webhook))
        return NULL;
    const struct collection *all = cache_namespaces(planner->cache, NULL);
    const struct metadata *first = NULL;
    FOR_EACH (entry, &all->objects) {
        const struct metadata *namespace = entry->value;
        if (namespace->terminating ||
            !selector_matches(&webhook->namespace_selector, &namespace->labels))
            continue;
        if (!first || text_compare(namespace->name, first->name) < 0)
            first = namespace;
    }
    return first;
}

/*
 * With no object of the user's, the next apply could have any labels, and any version that was not
 * ruled out. Looks for a request of that kind which the webhook would get.
 */
static bool invent_attributes(struct planner *planner, const struct webhook *webhook,
                              const char *operation, struct request_attributes *attributes)
{
    const struct target *target = planner->target;
    struct labels labels = labels_that_match(planner->arena, &webhook->object_selector);
    if (type_is_namespace(&target->resource) && !labels.count)
        labels = labels_that_match(planner->arena, &webhook->namespace_selector);
    struct strings versions = {0};
    VEC_ADD(planner->arena, &versions, target->resource.version);
    if (!target->version)
        FOR_EACH (version, &target->versions)
            strings_add_once(planner->arena, &versions, *version);

    FOR_EACH (version, &versions) {
        *attributes = attributes_in(planner, *version, NULL);
        attributes->labels = labels;
        if (may_apply(planner, webhook, attributes, operation))
            return true;
        const struct metadata *other = namespace_that_matches(planner, webhook);
        if (!other)
            continue;
        *attributes = (struct request_attributes){
            .version = *version,
            .namespace = other->name,
            .labels = labels,
            .namespace_labels = other->labels,
        };
        if (may_apply(planner, webhook, attributes, operation))
            return true;
    }
    return false;
}

/* The user's object is a create or an update, depending on what is stored. */
static bool calls_either_way(const struct planner *planner, const struct webhook *webhook,
                             const struct probe *probe)
{
    if (probe->kind != PROBE_USER_OBJECT || must_be_denied(probe))
        return false;
    return may_apply(planner, webhook, &probe->attributes, "CREATE") &&
           may_apply(planner, webhook, &probe->attributes, "UPDATE");
}

/* Returns whether the webhook applies to the operation, and if so has a probe call it. */
static bool cover(struct planner *planner, const struct webhook *webhook, const char *operation)
{
    struct probe needed = {
        .kind = text_equal(operation, "CREATE") ? PROBE_SYNTHETIC : PROBE_STORED,
        .selector = selector_format(planner->arena, &webhook->object_selector),
    };
    const struct probe *similar = NULL;
    FOR_EACH (probe, &planner->plan) {
        if (planner->has_user_objects && !probe->user_object)
            continue;
        if (!may_apply(planner, webhook, &probe->attributes, operation))
            continue;
        if (probe->kind == needed.kind || calls_either_way(planner, webhook, probe))
            return true;
        if (!similar)
            similar = probe;
    }

    if (similar) {
        needed.attributes = similar->attributes;
        needed.user_object = must_be_denied(similar) ? NULL : similar->user_object;
    } else {
        if (planner->has_user_objects)
            return false;
        if (!invent_attributes(planner, webhook, operation, &needed.attributes))
            return false;
    }
    if (may_invent_objects(planner->target))
        add_probe(planner, needed);
    return true;
}

static bool is_excused(const struct planner *planner, const struct webhook *webhook)
{
    const char *service = service_key(planner->arena, &webhook->address);
    return service && strings_contain(&planner->cache->spec->excused_services, service);
}

/* One call is enough to show that a webhook is up, so UPDATE is tried only in place of CREATE. */
static bool cover_webhook(struct planner *planner, const struct webhook *webhook)
{
    if (!webhook_has_rule_for(webhook, planner->target) || is_excused(planner, webhook))
        return false;
    if (cover(planner, webhook, "CREATE"))
        return true;
    return cover(planner, webhook, "UPDATE");
}

static void cover_admission_webhooks(struct planner *planner)
{
    const struct target *target = planner->target;
    FOR_EACH (entry, planner->configs) {
        const struct webhook_config *config = &(*entry)->config;
        FOR_EACH (webhook, &config->hooks) {
            if (target->kind == TARGET_WEBHOOK && webhook != target->webhook)
                continue;
            /* A webhook of the install counts even if no dry run can call it. */
            bool is_called = cover_webhook(planner, webhook);
            if (!is_called && target->kind != TARGET_WEBHOOK)
                continue;
            VEC_ADD(planner->arena, &planner->plan.hooks,
                    admission_hook(planner->arena, config, webhook));
            buf_format(&planner->fingerprint, " %s@%s", webhook->name, (*entry)->resource_version);
        }
    }
}

static bool has_probe_at(const struct probe_plan *plan, const char *version)
{
    FOR_EACH (probe, plan)
        if (text_equal(probe->attributes.version, version) && !must_be_denied(probe))
            return true;
    return false;
}

static void probe_version(struct planner *planner, const char *version)
{
    struct request_attributes attributes = planner->plan.items[0].attributes;
    attributes.version = version;
    attributes.labels = (struct labels){0};
    attributes.final_labels = (struct labels){0};
    if (!has_probe_at(&planner->plan, version))
        add_probe(planner, (struct probe){.kind = PROBE_SYNTHETIC, .attributes = attributes});
    /* A synthetic object may be denied before it is converted, but a read converts a stored one. */
    add_probe(planner, (struct probe){.kind = PROBE_CONVERT, .attributes = attributes});
}

/* A version other than the stored one, or NULL. That of a user's object is preferred. */
static const char *version_to_convert(const struct target *target, const char *storage_version)
{
    const char *other = NULL;
    FOR_EACH (version, &target->versions) {
        if (text_equal(*version, storage_version))
            continue;
        if (!other || text_equal(*version, target->resource.version))
            other = *version;
    }
    FOR_EACH (user_object, &target->wanted->user_objects)
        if (!user_object->must_be_denied && !text_equal(user_object->version, storage_version))
            other = user_object->version;
    return other;
}

static void cover_conversion(struct planner *planner)
{
    const struct target *target = planner->target;
    if (!target->live_crd) {
        /* If the CRD cannot be read, any version may be the one that needs conversion. */
        if (!target->has_no_crd && target->versions.count > 1)
            FOR_EACH (version, &target->versions)
                probe_version(planner, *version);
        return;
    }
    const struct crd *crd = &target->live_crd->crd;
    if (!crd->converts)
        return;
    const char *other = version_to_convert(target, crd->storage_version);
    if (!other && crd->stored_versions.count < 2)
        return;
    VEC_ADD(planner->arena, &planner->plan.hooks, conversion_hook(planner->arena, crd));
    probe_version(planner, text_or(other, target->resource.version));
}

static bool any_selects_namespaces(const struct live_configs *configs, const struct target *target)
{
    FOR_EACH (entry, configs)
        FOR_EACH (webhook, &(*entry)->config.hooks)
            if (webhook->namespace_selector.count && webhook_has_rule_for(webhook, target))
                return true;
    return false;
}

struct probe_plan plan_probes(struct judge_context *judge, const struct target *target,
                              const struct probe_results *last)
{
    const struct live_configs *configs = &judge->configs;
    struct planner planner = {
        .arena = judge->arena,
        .cache = judge->cache,
        .target = target,
        .configs = configs,
        .fingerprint = buf_new(judge->arena),
        .needs_namespace_labels =
            target->kind == TARGET_BUILT_IN || any_selects_namespaces(configs, target),
    };
    if (target->live_crd)
        buf_add(&planner.fingerprint, text_or(target->live_crd->resource_version, ""));
    add_user_objects(&planner, last);
    if (target->kind == TARGET_TYPE && !planner.has_user_objects)
        add_default_probe(&planner);
    cover_admission_webhooks(&planner);
    if (target->kind == TARGET_TYPE)
        cover_conversion(&planner);
    planner.plan.hooks_unknown = configs->problem;
    planner.plan.fingerprint = buf_text(&planner.fingerprint);
    return planner.plan;
}
