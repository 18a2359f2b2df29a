#include "cmd/crdwait/judge/probe_plan.h"

#include "common/base/buf.h"

#define NAMESPACE_NAME_LABEL "kubernetes.io/metadata.name"

struct planner {
    struct arena *arena;
    struct facts *facts;
    const struct target *target;
    struct probe_plan plan;
    struct buf fingerprint;
    bool selects_namespaces; /* some hook does, so their labels are needed */
    bool has_samples;        /* that must pass */
};

static const struct collection *ask_namespace(struct facts *facts, const char *name)
{
    return facts_ask(facts, (struct query){&NAMESPACES, .name = name, .metadata_only = true});
}

static const struct value *shipped_namespace(const struct wishes *wishes, const char *name)
{
    FOR_EACH (document, &wishes->install)
        if (document_is(document, &NAMESPACES) &&
            text_equal(value_text(document->object, "metadata.name"), name))
            return document->object;
    return NULL;
}

static struct situation situation_in(struct planner *planner, const char *version,
                                     const char *namespace)
{
    struct facts *facts = planner->facts;
    struct situation situation = {.version = version};
    if (!planner->target->resource.namespaced)
        return situation;

    /* The apply that we wait for will create this namespace, so it is tried in one that exists. */
    namespace = text_or(namespace, facts->namespace);
    const struct value *shipped = shipped_namespace(facts->wishes, namespace);
    if (shipped) {
        const struct collection *found = ask_namespace(facts, namespace);
        if (found->state == COLLECTION_KNOWN && !found->objects.count) {
            situation.future_labels =
                labels_from(planner->arena, value_at(shipped, "metadata.labels"));
            VEC_ADD(planner->arena, &situation.future_labels,
                    (struct label){NAMESPACE_NAME_LABEL, namespace});
            namespace = text_equal(namespace, facts->namespace) ? "default" : facts->namespace;
        }
    }
    const struct metadata *live =
        planner->selects_namespaces ? collection_only(ask_namespace(facts, namespace)) : NULL;
    situation.namespace = namespace;
    situation.namespace_is_unknown = !live;
    if (live)
        situation.namespace_labels = live->labels;
    else
        VEC_ADD(planner->arena, &situation.namespace_labels,
                (struct label){NAMESPACE_NAME_LABEL, namespace});
    return situation;
}

static void add_probe(struct planner *planner, struct probe probe)
{
    const struct situation *situation = &probe.situation;
    VEC_ADD(planner->arena, &planner->plan, probe);
    buf_format(&planner->fingerprint, " %d/%s/%s", probe.kind, situation->version,
               text_or(situation->namespace, ""));
    FOR_EACH (label, &situation->namespace_labels)
        buf_format(&planner->fingerprint, ",%s=%s", label->key, label->value);
}

static void add_first_probes(struct planner *planner, const struct proof *last)
{
    const struct target *target = planner->target;
    FOR_EACH (sample, &target->wish->samples) {
        struct probe probe = {PROBE_SAMPLE,
                              situation_in(planner, sample->version, sample->namespace), sample};
        probe.situation.labels =
            labels_from(planner->arena, value_at(sample->object, "metadata.labels"));
        if (last && planner->plan.count < last->reply_count) /* samples come first in every plan */
            probe.situation.final_labels = last->replies[planner->plan.count].labels;
        add_probe(planner, probe);
        planner->has_samples |= !sample->must_be_denied;
    }
    /* An aggregated server may ignore dryRun, so it is sent nothing that the user did not give. */
    if (!planner->has_samples)
        add_probe(planner, (struct probe){target->has_no_crd ? PROBE_READ : PROBE_MADE_UP,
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
    if (planner->facts->wishes->given_namespace || !webhook->namespace_selector.count ||
        !webhook_names(webhook, planner->target))
        return NULL;
    FOR_EACH (entry, &ask_namespace(planner->facts, NULL)->objects) {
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
                             const char *operation, struct situation *situation)
{
    const struct target *target = planner->target;
    struct strings versions = {0};
    VEC_ADD(planner->arena, &versions, target->resource.version);
    if (!target->version)
        FOR_EACH (version, &target->versions)
            strings_add_once(planner->arena, &versions, *version);

    FOR_EACH (version, &versions) {
        *situation = situation_in(planner, *version, NULL);
        situation->labels = labels_that_match(planner->arena, &webhook->object_selector);
        if (webhook_applies(webhook, target, situation, operation))
            return true;
        const struct metadata *other =
            situation->namespace ? namespace_that_matches(planner, webhook) : NULL;
        if (!other)
            continue;
        *situation = (struct situation){*version, other->name, situation->labels, other->labels};
        if (webhook_applies(webhook, target, situation, operation))
            return true;
    }
    return false;
}

/* Returns whether the hook applies to this operation, and then sees to it that a probe calls it. */
static bool cover(struct planner *planner, const struct webhook *webhook, const char *operation)
{
    const struct target *target = planner->target;
    bool creates = text_equal(operation, "CREATE");
    struct probe needed = {creates ? PROBE_MADE_UP : PROBE_STORED,
                           .selector = selector_format(planner->arena, &webhook->object_selector)};
    bool applies = false;
    FOR_EACH (probe, &planner->plan) {
        if (!webhook_applies(webhook, target, &probe->situation, operation) ||
            (planner->has_samples && !probe->sample))
            continue;
        /* A sample is a create or an update, depending on what is stored. */
        bool either =
            webhook_applies(webhook, target, &probe->situation, creates ? "UPDATE" : "CREATE");
        if (probe->kind == needed.kind ||
            (probe->kind == PROBE_SAMPLE && !probe->sample->must_be_denied && either))
            return true;
        if (!applies) {
            needed.situation = probe->situation;
            needed.sample = probe->sample && !probe->sample->must_be_denied ? probe->sample : NULL;
        }
        applies = true;
    }
    if (!applies &&
        (planner->has_samples || !invent_situation(planner, webhook, operation, &needed.situation)))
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
    struct situation situation = planner->plan.items[0].situation;
    bool is_probed = false;
    situation.version = version;
    FOR_EACH (probe, &planner->plan)
        is_probed |= text_equal(probe->situation.version, version) &&
                     !(probe->sample && probe->sample->must_be_denied);
    situation.labels = situation.final_labels = (struct labels){0};
    if (!is_probed)
        add_probe(planner, (struct probe){PROBE_MADE_UP, situation});
    /* A made-up object may be denied before it is converted; a stored one is converted to be read.
     */
    add_probe(planner, (struct probe){PROBE_READ, situation});
}

static void cover_conversion(struct planner *planner)
{
    const struct target *target = planner->target;
    if (!target->definition) {
        /* Without the CRD, any version may be the one that needs conversion. */
        if (!target->has_no_crd && target->versions.count > 1)
            FOR_EACH (version, &target->versions)
                probe_version(planner, *version);
        return;
    }
    const struct crd *crd = &target->definition->crd;
    const char *other = NULL;
    FOR_EACH (version, &target->versions)
        if (!text_equal(*version, crd->storage_version) &&
            (!other || text_equal(*version, target->resource.version)))
            other = *version;
    FOR_EACH (sample, &target->wish->samples)
        if (!sample->must_be_denied && !text_equal(sample->version, crd->storage_version))
            other = sample->version;
    if (!crd->converts || (!other && crd->stored_versions.count < 2))
        return;
    VEC_ADD(planner->arena, &planner->plan.hooks, conversion_hook(planner->arena, crd));
    probe_version(planner, text_or(other, target->resource.version));
}

struct probe_plan plan_probes(struct arena *arena, struct facts *facts, const struct target *target,
                              const struct proof *last)
{
    struct planner planner = {arena, facts, target, .fingerprint = buf_new(arena)};
    struct live_configs configs = live_configs(arena, facts);
    FOR_EACH (entry, &configs)
        FOR_EACH (webhook, &(*entry)->config.hooks)
            planner.selects_namespaces |=
                webhook->namespace_selector.count && webhook_has_rule_for(webhook, target);

    buf_add(&planner.fingerprint,
            target->definition ? text_or(target->definition->resource_version, "") : "");
    add_first_probes(&planner, last);
    cover_admission_hooks(&planner, &configs);
    cover_conversion(&planner);
    planner.plan.hooks_unknown = configs.problem;
    planner.plan.fingerprint = buf_text(&planner.fingerprint);
    return planner.plan;
}
