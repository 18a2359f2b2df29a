/*
 * Finds webhooks that should be registered and are not. A configuration that does not exist yet, or
 * has no rules yet, lets every dry run pass, so only a flag or the install manifest can say that
 * one is missing.
 */
#include "cmd/crdwait/judge/judge.h"

#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/base/suggest.h"

#define UNGUARDED ", so objects would be stored without passing it."

static bool has_hook_without_rules(const struct webhook_config *config)
{
    FOR_EACH (hook, &config->hooks)
        if (!hook->rules.count)
            return true;
    return !config->hooks.count;
}

static bool guards_a_target(const struct judge_context *judge, const struct webhook *webhook)
{
    FOR_EACH (target, judge->targets)
        if (webhook_has_rule_for(webhook, target))
            return true;
    return false;
}

/* An empty name stands for the type's own webhooks, which leaves out a policy engine's wildcard. */
static bool is_required(const char *name, const char *config, const struct webhook *webhook,
                        const struct target *target)
{
    if (!*name)
        return webhook_names(webhook, target);
    return TEXT_IS(name, config, webhook->name);
}

static bool would_be_called(const struct verdict *verdict, const char *name)
{
    FOR_EACH (hook, &verdict->plan.hooks)
        if (hook->webhook && is_required(name, hook->owner.name, hook->webhook, &verdict->target))
            return true;
    return false;
}

static void report_skipped(struct arena *arena, struct verdict *verdict,
                           const struct webhook_config *config, const struct webhook *webhook)
{
    const struct request_attributes *tried = &verdict->plan.items[0].attributes;
    struct finding *finding = verdict_add(
        arena, verdict, &WEBHOOK_MISSING,
        "The webhook '%s' is registered, but its selectors or versions leave out the apply "
        "at %s%s" UNGUARDED,
        webhook->name, tried->version, in_namespace(arena, tried->namespace));
    finding->advice = "Give the namespace or the object the labels that the webhook selects, or "
                      "name the right namespace with -n.";
    finding->command = object_ref_command(arena, "describe", webhook_config_ref(arena, config));
}

/* A name may be required for just one of several targets, so a rule for any target will do. */
static void check_name_is_registered(struct judge_context *judge, struct verdict *verdict,
                                     const struct live_configs *configs, const char *name)
{
    struct arena *arena = judge->arena;
    struct strings names = {0};
    FOR_EACH (entry, configs) {
        const struct webhook_config *config = &(*entry)->config;
        VEC_ADD(arena, &names, config->name);
        FOR_EACH (hook, &config->hooks) {
            VEC_ADD(arena, &names, hook->name);
            if (TEXT_IS(name, config->name, hook->name) && guards_a_target(judge, hook))
                return;
        }
    }
    const char *problem =
        strings_contain(&names, name) ? "has no rule for this type yet" : "is not registered";
    struct finding *finding = verdict_add(arena, verdict, &WEBHOOK_MISSING,
                                          "The webhook '%s' %s" UNGUARDED, name, problem);
    const char *nearest = nearest_name(name, &names);
    if (nearest && !text_equal(nearest, name))
        VEC_ADD(arena, &finding->details, text_format(arena, "did you mean '%s'?", nearest));
    finding->command = LIST_CONFIGS;
}

static void report_none_registered(struct arena *arena, struct verdict *verdict)
{
    struct finding *finding =
        verdict_add(arena, verdict, &WEBHOOK_MISSING,
                    "No admission webhook is registered for this type yet, so objects would be "
                    "stored unchecked.");
    finding->command = LIST_CONFIGS;
}

/* One --require-webhook. */
static void check_required(struct judge_context *judge, struct verdict *verdict,
                           const struct live_configs *configs, const char *name)
{
    const struct target *target = &verdict->target;
    if (would_be_called(verdict, name))
        return;
    FOR_EACH (entry, configs) {
        const struct webhook_config *config = &(*entry)->config;
        FOR_EACH (hook, &config->hooks) {
            if (is_required(name, config->name, hook, target) &&
                webhook_has_rule_for(hook, target)) {
                report_skipped(judge->arena, verdict, config, hook);
                return;
            }
        }
    }
    if (*name)
        check_name_is_registered(judge, verdict, configs, name);
    else
        report_none_registered(judge->arena, verdict);
}

static void report_for_manifest(struct arena *arena, struct verdict *verdict,
                                const struct finding_type *type,
                                const struct manifest_config *manifest, const char *problem,
                                const char *advice)
{
    const char *name = object_ref_format(arena, webhook_config_ref(arena, &manifest->config));
    struct finding *finding =
        verdict_add(arena, verdict, type, "The manifest's %s %s" UNGUARDED, name, problem);
    finding->location = manifest->location;
    finding->advice = advice;
}

const char *stub_advice(struct arena *arena, struct object_ref config)
{
    return text_format(
        arena,
        "Its operator fills in the rules when it starts. Pass %s if it is meant to stay empty.",
        allow_flag(arena, &WEBHOOK_MISSING, config));
}

/* A stub holds many types, and --apply itself, so --allow may name the stub in place of each. */
static void accept_if_meant(struct judge_context *judge, const struct webhook_config *stub,
                            struct finding *finding)
{
    if (is_allowed(&judge->cache->spec->allowed, finding->type,
                   webhook_config_ref(judge->arena, stub)))
        finding->severity = SEVERITY_NOTE;
}

static void check_manifest_config(struct judge_context *judge, struct verdict *verdict,
                                  const struct manifest_config *manifest)
{
    struct arena *arena = judge->arena;
    const struct webhook_config *wanted = &manifest->config;
    const struct webhook_config *live = live_config_like(&judge->configs, wanted);
    if (!live) {
        report_for_manifest(arena, verdict, &WEBHOOK_MISSING, manifest, "does not exist",
                            "Apply the manifest.");
    } else if (config_is_stub(live) && !config_was_left_empty(wanted, live)) {

        report_for_manifest(arena, verdict, &WEBHOOK_MISSING, manifest, "has no rules yet",
                            stub_advice(arena, webhook_config_ref(arena, live)));
        accept_if_meant(judge, live, VEC_LAST(&verdict->findings));
    } else if (config_has_rule_for(wanted, &verdict->target) &&
               !config_has_rule_for(live, &verdict->target)) {
        /* This is only a warning, since an operator may drop webhooks that it does not serve. */
        report_for_manifest(
            arena, verdict, &WEBHOOK_DIFFERS, manifest,
            "has a rule for this type and the live one has none",
            text_format(arena,
                        "Apply the manifest, or pass %s if the operator removes that rule itself.",
                        verdict_allow_flag(arena, verdict, &WEBHOOK_DIFFERS)));
    }
}

static bool is_in_manifest(const struct wait_spec *spec, const struct webhook_config *config)
{
    FOR_EACH (manifest, &spec->configs)
        if (text_equal(manifest->config.name, config->name))
            return true;
    return false;
}

/* The project of the group apps.kruise.io is "kruise". */
static bool is_named_after(struct arena *arena, const struct webhook_config *config,
                           const char *group)
{
    FOR_EACH (hook, &config->hooks)
        if (text_ends_with(hook->name, group))
            return true;
    struct strings words = strings_split(arena, group, '.');
    if (words.count < 2)
        return false;
    const char *project = words.items[words.count - 2];
    if (TEXT_IS(project, "", "k8s", "x-k8s", "github", "example"))
        return false;
    return text_contains(config->name, project);
}

static bool shares_a_label(const struct webhook_config *config, const struct metadata *crd)
{
    FOR_EACH (label, &config->labels) {
        bool is_generic = TEXT_IS(label->key, "app.kubernetes.io/managed-by",
                                  "app.kubernetes.io/version", "heritage");
        if (is_generic || !*label->value)
            continue;
        if (text_equal(labels_get(&crd->labels, label->key), label->value))
            return true;
    }
    return false;
}

/* A stub names no resource, so only the manifest, its name or a label can tie it to the target. */
static bool seems_related(struct judge_context *judge, const struct target *target,
                          const struct webhook_config *config)
{
    if (is_in_manifest(judge->cache->spec, config))
        return true;
    if (is_named_after(judge->arena, config, target->resource.group))
        return true;
    const struct collection *index = cache_crd_index(judge->cache);
    const struct metadata *crd = map_get(&index->objects, target->name);
    return crd && shares_a_label(config, crd);
}

/* As in "widgets.example.com", or kubebuilder's "mwidget.kb.io" and "vwidget-v1.kb.io". */
static bool name_is_for(struct arena *arena, const char *name, const struct resource *type)
{
    const char *word = text_before(arena, text_before(arena, name, "."), "-");
    if (!*word || (!text_ends_with(name, type->group) && !text_ends_with(name, ".kb.io")))
        return false;
    if (TEXT_IS(word, type->plural, type->singular))
        return true;
    return strchr("mv", *word) && text_equal(word + 1, type->singular);
}

/* An operator that has written a caBundle has been there, and may have no rule to write. */
static bool awaits_rules_for(struct arena *arena, const struct webhook_config *config,
                             const struct resource *type)
{
    bool has_its_name = name_is_for(arena, config->name, type);
    if (!config->hooks.count)
        return has_its_name;
    FOR_EACH (hook, &config->hooks) {
        if (hook->rules.count || (hook->address.ca == CA_PRESENT && !config->injector))
            continue;
        if (has_its_name || name_is_for(arena, hook->name, type))
            return true;
    }
    return false;
}

static void report_own_stub(struct arena *arena, struct verdict *verdict,
                            const struct webhook_config *config)
{
    struct finding *finding =
        verdict_add(arena, verdict, &WEBHOOK_MISSING,
                    "%s has a webhook that is named for this type and has no rules yet" UNGUARDED,
                    object_ref_format(arena, webhook_config_ref(arena, config)));
    finding->advice = stub_advice(arena, webhook_config_ref(arena, config));
}

static void mention_stubs(struct judge_context *judge, struct verdict *verdict,
                          const struct live_configs *configs)
{
    struct arena *arena = judge->arena;
    FOR_EACH (entry, configs) {
        const struct webhook_config *config = &(*entry)->config;
        if (!has_hook_without_rules(config))
            continue;
        if (awaits_rules_for(arena, config, &verdict->target.resource) &&
            !verdict_allows(arena, judge->cache->spec, verdict, &WEBHOOK_STUB)) {
            report_own_stub(arena, verdict, config);
            accept_if_meant(judge, config, VEC_LAST(&verdict->findings));
            continue;
        }
        struct finding *finding =
            verdict_add(arena, verdict, &WEBHOOK_STUB,
                        "%s has no rules yet. If they will be for this type, objects stored until "
                        "then miss them.",
                        object_ref_format(arena, webhook_config_ref(arena, config)));
        finding->advice =
            text_format(arena, "Wait for them as below, or pass %s if it is meant to be empty.",
                        allow_flag(arena, &WEBHOOK_STUB, webhook_config_ref(arena, config)));
        finding->command = shell_command(arena, "kubectl crdwait %s --require-webhook=%s",
                                         verdict->target.name, config->name);
        if (!seems_related(judge, &verdict->target, config))
            finding->severity = SEVERITY_NOTE;
        accept_if_meant(judge, config, finding);
    }
}

/* The gap is the same for every object, so the advice names none. */
static void report_unreadable(struct judge_context *judge, struct verdict *verdict,
                              const char *problem)
{
    bool is_required_by_flag = judge->cache->spec->required_webhooks.count > 0;
    struct finding *finding = verdict_add(
        judge->arena, verdict, is_required_by_flag ? &FORBIDDEN : &WEBHOOK_UNCHECKED,
        "A webhook that is missing, or down with failurePolicy: Ignore, would go unnoticed: %s.",
        problem);
    if (is_required_by_flag)
        finding->advice = "Grant list and watch on both kinds of webhook configuration.";
    else
        finding->advice = "Grant list and watch on both kinds of webhook configuration, or pass "
                          "--allow webhook-unchecked to accept this.";
}

void check_webhooks_registered(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    const struct live_configs *configs = &judge->configs;
    const struct target *target = &verdict->target;
    /* The types speak for the whole file, where there are any. */
    if (target->kind != TARGET_TYPE && targets_have_types(judge->targets))
        return;
    if (configs->problem) {
        report_unreadable(judge, verdict, configs->problem);
        return;
    }
    if (target->kind == TARGET_WEBHOOK && !target->webhook)
        check_manifest_config(judge, verdict, target->manifest);
    if (target->kind != TARGET_TYPE)
        return;

    size_t before = verdict->findings.count;
    FOR_EACH (name, &spec->required_webhooks)
        check_required(judge, verdict, configs, *name);
    FOR_EACH (manifest, &spec->configs)
        check_manifest_config(judge, verdict, manifest);
    if (verdict->findings.count == before)
        mention_stubs(judge, verdict, configs);
}

static bool any_would_call(const struct verdicts *verdicts, const char *name)
{
    FOR_EACH (verdict, verdicts)
        if (would_be_called(verdict, name))
            return true;
    return false;
}

void check_required_by_install(struct judge_context *judge, struct verdicts *verdicts)
{
    if (judge->configs.problem)
        return;
    FOR_EACH (name, &judge->cache->spec->required_webhooks) {
        if (any_would_call(verdicts, *name))
            continue;
        const char *which = **name ? text_format(judge->arena, " '%s'", *name) : "";
        struct finding *finding =
            verdict_add(judge->arena, &verdicts->items[0], &WEBHOOK_MISSING,
                        "No webhook%s is registered for the objects of the file yet, so they would "
                        "be stored unchecked.",
                        which);
        finding->command = LIST_CONFIGS;
    }
}
