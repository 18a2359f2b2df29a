#include "cmd/crdwait/judge/probe_plan.h"

#include "common/base/buf.h"

#define NAMESPACE_NAME_LABEL "kubernetes.io/metadata.name"

struct planner {
    struct arena *arena;
    struct cache *cache;
    const struct target *target;
    struct probe_plan plan;
    struct buf fingerprint;
    bool selects_namespaces; /* some hook does, so their labels are needed */
    bool has_user_objects;   /* that must pass */
};

static const struct collection *ask_namespace(struct cache *cache, const char *name)
{
    return cache_get(cache, (struct query){&NAMESPACES, .name = name, .metadata_only = true});
}

static const struct value *manifest_namespace(const struct wait_spec *spec, const char *name)
{
    FOR_EACH (document, &spec->install)
        if (document_is(document, &NAMESPACES) &&
            text_equal(value_text(document->object, "metadata.name"), name))
            return document->object;
    return NULL;
}

static struct request_attributes situation_in(struct planner *planner, const char *version,
                                              const char *namespace)
{
    struct cache *cache = planner->cache;
    struct request_attributes attributes = {.version = version};
    if (!planner->target->resource.namespaced)
        return attributes;

    /* The apply that we wait for will create this namespace, so it is tried in one that exists. */
    namespace = text_or(namespace, cache->namespace);
    const struct value *shipped = manifest_namespace(cache->spec, namespace);
    if (shipped) {
        const struct collection *found = ask_namespace(cache, namespace);
        if (found->state == COLLECTION_KNOWN && !found->objects.count) {
            attributes.future_labels =
                labels_from(planner->arena, value_at(shipped, "metadata.labels"));
            VEC_ADD(planner->arena, &attributes.future_labels,
                    (struct label){NAMESPACE_NAME_LABEL, namespace});
            namespace = text_equal(namespace, cache->namespace) ? "default" : cache->namespace;
        }
    }
    const struct metadata *live =
        planner->selects_namespaces ? collection_only(ask_namespace(cache, namespace)) : NULL;
    attributes.namespace = namespace;
    attributes.namespace_is_unknown = !live;
    if (live)
        attributes.namespace_labels = live->labels;
    else
        VEC_ADD(planner->arena, &attributes.namespace_labels,
                (struct label){NAMESPACE_NAME_LABEL, namespace});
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

static void add_first_probes(struct planner *planner, const struct probe_results *last)
{
    const struct target *target = planner->target;
    FOR_EACH (user_object, &target->wanted->user_objects) {
        struct probe probe = {PROBE_USER_OBJECT,
                              situation_in(planner, user_object->version, user_object->namespace),
                              user_object};
        probe.attributes.labels =
            labels_from(planner->arena, value_at(user_object->object, "metadata.labels"));
        if (last && planner->plan.count < last->reply_count) /* samples come first in every plan */
            probe.attributes.final_labels = last->replies[planner->plan.count].labels;
        add_probe(planner, probe);
        planner->has_user_objects |= !user_object->must_be_denied;
    }
    /* An aggregated server may ignore dryRun, so it is sent nothing that the user did not give. */
    if (!planner->has_user_objects)
        add_probe(planner, (struct probe){target->has_no_crd ? PROBE_READ : PROBE_SYNTHETIC,
                                          situation_in(planner, target->resource.version, NULL)});
}

static struct labels labels_that_match(struct arena *arena, const struct selector *selector)
{
    struct labels labels = {0};
    FOR_EACH (requirement, selector) {
        if (requirement->operation == SELECT_IN && requirement->values.count)
            VEC_ADD(arena, &labels, (struct label){requirement->key, requirement->values.items[0]});
    }
    FOR_EACH (requirement, selector)
        if (requirement->operation == SELECT_EXISTS && !labels_get(&labels, requirement->key))
            VEC_ADD(arena, &labels, (struct label){requirement->key, "crdwait"});
    return labels;
}

/* Without -n, the type's own hooks count wherever they apply. Returns the first such namespace. */
static const struct metadata *namespace_that_matches(struct planner *planner,
                                                     const struct webhook *webhook)
{
    const struct metadata *first = NULL;
    if (planner->cache->spec->given_namespace || !webhook->namespace_selector.count ||
        !webhook_names(webhook, planner->target))
        return NULL;
    FOR_EACH (entry, &ask_namespace(planner->cache, NULL)->objects) {
        const struct metadata *namespace = entry->value;
        if (!namespace->terminating &&
            selector_matches(&webhook->namespace_selector, &namespace->labels) &&
            (!first || text_compare(namespace->name, first->name) < 0))
            first = namespace;
    }
    return first;
}

/* With no object of the user's, the next apply could have any labels, and any version not ruled
 * out. */
static bool invent_situation(struct planner *planner, const struct webhook *webhook,
                             const char *operation, struct request_attributes *attributes)
{
    const struct target *target = planner->target;
    struct strings versions = {0};
    VEC_ADD(planner->arena, &versions, target->resource.version);
    if (!target->version)
        FOR_EACH (version, &target->versions)
            strings_add_once(planner->arena, &versions, *version);

    FOR_EACH (version, &versions) {
        *attributes = situation_in(planner, *version, NULL);
        attributes->labels = labels_that_match(planner->arena, &webhook->object_selector);
        if (webhook_applies(webhook, target, attributes, operation))
            return true;
        const struct metadata *other =
            attributes->namespace ? namespace_that_matches(planner, webhook) : NULL;
        if (!other)
            continue;
        *attributes =
            (struct request_attributes){*version, other->name, attributes->labels, other->labels};
        if (webhook_applies(webhook, target, attributes, operation))
            return true;
    }
    return false;
}

/* Returns whether the hook applies to this operation, and then sees to it that a probe calls it. */
static bool cover(struct planner *planner, const struct webhook *webhook, const char *operation)
{
    const struct target *target = planner->target;
    bool creates = text_equal(operation, "CREATE");
    struct probe needed = {creates ? PROBE_SYNTHETIC : PROBE_STORED,
                           .selector = selector_format(planner->arena, &webhook->object_selector)};
    bool applies = false;
    FOR_EACH (probe, &planner->plan) {
        if (!webhook_applies(webhook, target, &probe->attributes, operation) ||
            (planner->has_user_objects && !probe->user_object))
            continue;
        /* A sample is a create or an update, depending on what is stored. */
        bool either =
            webhook_applies(webhook, target, &probe->attributes, creates ? "UPDATE" : "CREATE");
        if (probe->kind == needed.kind ||
            (probe->kind == PROBE_USER_OBJECT && !probe->user_object->must_be_denied && either))
            return true;
        if (!applies) {
            needed.attributes = probe->attributes;
            needed.user_object = probe->user_object && !probe->user_object->must_be_denied
                                     ? probe->user_object
                                     : NULL;
        }
        applies = true;
    }
    if (!applies && (planner->has_user_objects ||
                     !invent_situation(planner, webhook, operation, &needed.attributes)))
        return false;
    if (!target->has_no_crd)
        add_probe(planner, needed);
    return true;
}

static void cover_admission_hooks(struct planner *planner, const struct live_configs *configs)
{
    FOR_EACH (entry, configs) {
        const struct webhook_config *config = &(*entry)->config;
        FOR_EACH (webhook, &config->hooks) {
            if (!webhook_has_rule_for(webhook, planner->target) ||
                !(cover(planner, webhook, "CREATE") || cover(planner, webhook, "UPDATE")))
                continue;
            struct hook hook = {config->mutating ? HOOK_MUTATING : HOOK_VALIDATING,
                                webhook->name,
                                webhook_config_ref(planner->arena, config),
                                webhook,
                                &webhook->address,
                                config->injector};
            VEC_ADD(planner->arena, &planner->plan.hooks, hook);
            buf_format(&planner->fingerprint, " %s@%s", webhook->name, (*entry)->resource_version);
        }
    }
}

static void probe_version(struct planner *planner, const char *version)
{
    struct request_attributes attributes = planner->plan.items[0].attributes;
    bool is_probed = false;
    attributes.version = version;
    FOR_EACH (probe, &planner->plan)
        is_probed |= text_equal(probe->attributes.version, version) &&
                     !(probe->user_object && probe->user_object->must_be_denied);
    attributes.labels = attributes.final_labels = (struct labels){0};
    if (!is_probed)
        add_probe(planner, (struct probe){PROBE_SYNTHETIC, attributes});
    /* A made-up object may be denied before it is converted; a stored one is converted to be read.
     */
    add_probe(planner, (struct probe){PROBE_READ, attributes});
}

static void cover_conversion(struct planner *planner)
{
    const struct target *target = planner->target;
    if (!target->live_crd) {
        /* Without the CRD, any version may be the one that needs conversion. */
        if (!target->has_no_crd && target->versions.count > 1)
            FOR_EACH (version, &target->versions)
                probe_version(planner, *version);
        return;
    }
    const struct crd *crd = &target->live_crd->crd;
    const char *other = NULL;
    FOR_EACH (version, &target->versions)
        if (!text_equal(*version, crd->storage_version) &&
            (!other || text_equal(*version, target->resource.version)))
            other = *version;
    FOR_EACH (user_object, &target->wanted->user_objects)
        if (!user_object->must_be_denied && !text_equal(user_object->version, crd->storage_version))
            other = user_object->version;
    if (!crd->converts || (!other && crd->stored_versions.count < 2))
        return;
    VEC_ADD(planner->arena, &planner->plan.hooks, conversion_hook(planner->arena, crd));
    probe_version(planner, text_or(other, target->resource.version));
}

struct probe_plan plan_probes(struct arena *arena, struct cache *cache, const struct target *target,
                              const struct probe_results *last)
{
    struct planner planner = {arena, cache, target, .fingerprint = buf_new(arena)};
    struct live_configs configs = live_configs(arena, cache);
    FOR_EACH (entry, &configs)
        FOR_EACH (webhook, &(*entry)->config.hooks)
            planner.selects_namespaces |=
                webhook->namespace_selector.count && webhook_has_rule_for(webhook, target);

    buf_add(&planner.fingerprint,
            target->live_crd ? text_or(target->live_crd->resource_version, "") : "");
    add_first_probes(&planner, last);
    cover_admission_hooks(&planner, &configs);
    cover_conversion(&planner);
    planner.plan.hooks_unknown = configs.problem;
    planner.plan.fingerprint = buf_text(&planner.fingerprint);
    return planner.plan;
}
