/*
 * Webhooks that should be there. A configuration that does not exist yet, or has no rules yet,
 * lets every dry run pass, so only a flag or the install manifest can say that one is missing.
 */
#include "cmd/crdwait/judge/readiness.h"

#include "common/base/escape.h"
#include "common/base/suggest.h"
#include "common/cli/report.h"

#define LIST_CONFIGS "kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations"
#define UNGUARDED ", so objects would be stored without passing it."

static bool is_stub(const struct webhook_config *config)
{
    FOR_EACH (hook, &config->hooks)
        if (hook->rules.count)
            return false;
    return true;
}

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

/* "" stands for the type's own webhooks, of which a policy engine's wildcard is not one. */
static bool is_required(const char *name, const char *config, const struct webhook *webhook,
                        const struct target *target)
{
    return *name ? TEXT_IS(name, config, webhook->name) : webhook_names(webhook, target);
}

/* Returns whether it is registered for the type. Then only its selectors can keep it out. */
static bool require_call(struct judge_context *judge, struct verdict *verdict,
                         const struct live_configs *configs, const char *name)
{
    struct arena *arena = judge->arena;
    const struct target *target = &verdict->target;
    FOR_EACH (hook, &verdict->plan.hooks)
        if (hook->webhook && is_required(name, hook->owner.name, hook->webhook, target))
            return true;
    FOR_EACH (entry, configs) {
        const struct webhook_config *config = &(*entry)->config;
        FOR_EACH (hook, &config->hooks) {
            if (!is_required(name, config->name, hook, target) ||
                !webhook_has_rule_for(hook, target))
                continue;
            const struct request_attributes *tried = &verdict->plan.items[0].attributes;
            struct finding *finding = verdict_add(
                judge, verdict, &WEBHOOK_MISSING,
                "The webhook '%s' is registered, but its selectors or versions leave out the apply "
                "at %s%s%s" UNGUARDED,
                hook->name, tried->version, tried->namespace ? " in namespace " : "",
                text_or(tried->namespace, ""));
            finding->advice = "Give the namespace or the object the labels that it selects, or "
                              "name the right namespace with -n.";
            finding->command =
                object_ref_command(arena, "describe", webhook_config_ref(arena, config));
            return true;
        }
    }
    return false;
}

static void require_named(struct judge_context *judge, struct verdict *verdict,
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
    const char *nearest = nearest_name(name, &names);
    struct finding *finding = verdict_add(
        judge, verdict, &WEBHOOK_MISSING, "The webhook '%s' %s" UNGUARDED, name,
        strings_contain(&names, name) ? "has no rule for this type yet" : "is not registered");
    if (nearest && !text_equal(nearest, name))
        VEC_ADD(arena, &finding->details, text_format(arena, "did you mean '%s'?", nearest));
    finding->command = LIST_CONFIGS;
}

static void report_none(struct judge_context *judge, struct verdict *verdict)
{
    verdict_add(judge, verdict, &WEBHOOK_MISSING,
                "No admission webhook is registered for this type yet, so objects would be stored "
                "unchecked.")
        ->command = LIST_CONFIGS;
}

static bool has_rule_for(const struct webhook_config *config, const struct target *target)
{
    FOR_EACH (hook, &config->hooks)
        if (webhook_has_rule_for(hook, target))
            return true;
    return false;
}

/*
 * An operator that writes its own CA writes the rules with it, and may have none to write, as
 * Knative has none for its SinkBinding webhook until there is a binding.
 */
static bool was_left_empty(const struct webhook_config *wanted, const struct webhook_config *live)
{
    return is_stub(wanted) && wanted->hooks.count && live->hooks.count && !live->injector &&
           wanted->hooks.items[0].address.ca != CA_PRESENT &&
           live->hooks.items[0].address.ca == CA_PRESENT;
}

static void require_from_manifest(struct judge_context *judge, struct verdict *verdict,
                                  const struct live_configs *configs,
                                  const struct manifest_config *shipped)
{
    struct arena *arena = judge->arena;
    const struct webhook_config *wanted = &shipped->config, *live = NULL;
    FOR_EACH (entry, configs)
        if ((*entry)->config.mutating == wanted->mutating &&
            text_equal((*entry)->config.name, wanted->name))
            live = &(*entry)->config;

    const char *named = object_ref_format(arena, webhook_config_ref(arena, wanted));
    if (!live || (is_stub(live) && !was_left_empty(wanted, live))) {
        struct finding *finding =
            verdict_add(judge, verdict, &WEBHOOK_MISSING, "The manifest's %s %s" UNGUARDED, named,
                        live ? "has no rules yet" : "does not exist");
        finding->location = shipped->location;
        finding->advice =
            live ? "Its operator fills them in when it starts." : "Apply the manifest.";
    } else if (has_rule_for(wanted, &verdict->target) && !has_rule_for(live, &verdict->target)) {
        /* Only a warning, since an operator may drop the hooks that it does not serve. */
        struct finding *finding = verdict_add(
            judge, verdict, &WEBHOOK_DIFFERS,
            "The manifest's %s has a rule for this type and the live one has none" UNGUARDED,
            named);
        finding->location = shipped->location;
        finding->advice = "Apply the manifest. If the operator removes that rule itself, pass "
                          "--allow webhook-differs.";
    }
}

/* A stub names no resource. The manifest, a label or a word in its name ties it to ours. */
static bool seems_related(struct judge_context *judge, const struct target *target,
                          const struct webhook_config *config)
{
    struct arena *arena = judge->arena;
    FOR_EACH (shipped, &judge->cache->spec->configs)
        if (text_equal(shipped->config.name, config->name))
            return true;
    struct strings words = strings_split(arena, target->resource.group, '.');
    const char *project = words.count >= 2 ? words.items[words.count - 2] : "";
    if (*project && !TEXT_IS(project, "k8s", "x-k8s", "github", "example") &&
        text_contains(config->name, project))
        return true;
    FOR_EACH (hook, &config->hooks)
        if (text_ends_with(hook->name, target->resource.group))
            return true;
    const struct metadata *crd = map_get(&cache_crd_index(judge->cache)->objects, target->name);
    FOR_EACH (label, &config->labels)
        if (crd &&
            !TEXT_IS(label->key, "app.kubernetes.io/managed-by", "app.kubernetes.io/version",
                     "heritage") &&
            *label->value && text_equal(labels_get(&crd->labels, label->key), label->value))
            return true;
    return false;
}

static void mention_stubs(struct judge_context *judge, struct verdict *verdict,
                          const struct live_configs *configs)
{
    struct arena *arena = judge->arena;
    FOR_EACH (entry, configs) {
        const struct webhook_config *config = &(*entry)->config;
        if (!has_hook_without_rules(config))
            continue;
        struct finding *finding =
            verdict_add(judge, verdict, &WEBHOOK_STUB,
                        "%s has no rules yet. If they will be for this type, objects stored until "
                        "then miss them.",
                        object_ref_format(arena, webhook_config_ref(arena, config)));
        finding->advice =
            "Wait for them as below, or pass --allow webhook-stub if it is meant to be empty.";
        finding->command = shell_command(arena, "kubectl crdwait %s --require-webhook=%s",
                                         verdict->target.name, config->name);
        if (!seems_related(judge, &verdict->target, config))
            finding->severity = SEVERITY_NOTE;
    }
}

void check_webhooks_registered(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    struct live_configs configs = live_configs(judge->arena, judge->cache);
    if (configs.problem) {
        struct finding *finding = verdict_add(
            judge, verdict, spec->required_webhooks.count ? &FORBIDDEN : &WEBHOOK_UNCHECKED,
            "A webhook that is missing, or down with "
            "failurePolicy: Ignore, would go unnoticed: %s.",
            configs.problem);
        finding->advice = text_format(
            judge->arena, "Grant list and watch on both kinds of webhook configuration%s.",
            finding->type == &FORBIDDEN ? "" : ", or accept this with --allow webhook-unchecked");
        return;
    }
    size_t before = verdict->findings.count;
    FOR_EACH (name, &spec->required_webhooks) {
        if (require_call(judge, verdict, &configs, *name))
            continue;
        if (**name)
            require_named(judge, verdict, &configs, *name);
        else
            report_none(judge, verdict);
    }
    FOR_EACH (shipped, &spec->configs)
        require_from_manifest(judge, verdict, &configs, shipped);
    if (verdict->findings.count == before)
        mention_stubs(judge, verdict, &configs);
}
