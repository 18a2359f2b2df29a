/* What it means that the server refuses one of retire's writes, or the dry run of it. */
#include "cmd/crdorphans/judge/dead_hooks.h"
#include "cmd/crdorphans/judge/retire.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/dangling_rules.h"
#include "common/model/admission.h"
#include "common/model/shared_codes.h"

static const struct resource *const config_types[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};

static bool gets_step(const struct webhook *hook, const struct retire_step *step)
{
    const struct kind *kind = step->object->kind;
    bool deletes = step->action == RETIRE_DELETE || step->action == RETIRE_DELETE_CRD;
    struct admission_request request = {
        .operation = deletes ? "DELETE" : "UPDATE",
        .resource = &kind->resource,
        .versions = &kind->versions,
    };
    return webhook_matching_rule(hook, &request) != NULL;
}

/* The hook with this name that gets the step's request; with `is_trimmed`, once its rules go. */
static struct configured_hook find_hook(const struct round *round, const struct retire_step *step,
                                        const char *name, bool is_trimmed)
{
    struct arena *arena = round->arena;
    struct departure departure = {.graph = round->graph, .crds = &round->retirement->crds};
    FOR_EACH_IN (type, config_types) {
        FOR_EACH (item, &snapshot_get(&round->snapshot, *type, NULL, NULL)->items) {
            struct value *live = value_copy(arena, *item);
            if (is_trimmed)
                value_put_copy(
                    arena, live, "webhooks",
                    without_dangling_rules(arena, &departure, live, &(struct strings){0}));
            struct webhook_config *config = NEW(arena, struct webhook_config);
            *config = webhook_config_from(arena, live, *type == &MUTATING_WEBHOOKS);
            FOR_EACH (hook, &config->hooks)
                if (text_equal(hook->name, name) && gets_step(hook, step))
                    return (struct configured_hook){config, hook};
        }
    }
    return (struct configured_hook){0};
}

/* The hook of an operator that runs may be down for a moment only, and may be there to say no. */
static bool may_remove_first(const struct round *round, const struct retire_step *step,
                             const char *name)
{
    if (round->retirement->namespace)
        return false;
    if (find_hook(round, step, name, true).webhook)
        return false;
    struct finalizer_evidence evidence = {0};
    return judge_operator(round->operators, &step->object->kind->resource, &evidence, NULL).state !=
           OPERATOR_IS_RUNNING;
}

static void add_hook_in_the_way(struct round *round, struct configured_hook hook,
                                const char *problem)
{
    struct arena *arena = round->arena;
    struct finding *finding = finding_add(
        arena, &round->findings, &WEBHOOK_IN_THE_WAY, webhook_config_ref(arena, hook.config),
        "The hook %s is down, and refuses the writes of retire.", hook.webhook->name);
    VEC_ADD(arena, &finding->details, problem);
    /* The hook may be all that holds the namespace's claims, so back up and retain them first. */
    if (round->retirement->namespace && !round->retirement->mark) {
        finding->severity = SEVERITY_WARNING;
        finding->advice = "Leave it for now. The plan backs up and retains, and then stops there.";
        return;
    }
    finding->advice = "Bring it back, or let it fail open until retire has ended.";
    if (round->retirement->namespace)
        finding->command = fail_open_command(arena, hook);
    else
        suggest_failing_open(arena, round->graph, hook, finding);
}

static bool names_hook(const struct findings *findings, const char *name)
{
    FOR_EACH (finding, findings)
        if (finding->type == &WEBHOOK_IN_THE_WAY && text_contains(finding->message, name))
            return true;
    return false;
}

bool judge_refusal(struct round *round, const struct retire_step *step, int status,
                   const char *message)
{
    struct arena *arena = round->arena;
    struct retirement *retirement = round->retirement;
    struct admission admission = admission_classify(arena, status, message);
    struct configured_hook hook = {0};
    if (admission.outcome == ADMISSION_WEBHOOK_FAILED) {
        if (map_has(&retirement->dead_hooks, admission.name))
            return true;
        if (names_hook(&round->findings, admission.name))
            return false;
        hook = find_hook(round, step, admission.name, false);
    }
    if (hook.webhook && may_remove_first(round, step, admission.name)) {
        map_add_key(retirement->arena, &retirement->dead_hooks, admission.name);
        return true;
    }
    if (hook.webhook) {
        add_hook_in_the_way(round, hook, admission.detail);
        return false;
    }
    const struct finding_type *type = status ? &WRITE_REFUSED : &NO_CONNECTION;
    if (admission.outcome == ADMISSION_FORBIDDEN)
        type = &RIGHT_MISSING;
    struct finding *finding = finding_add(
        arena, &round->findings, type, object_ref(arena, step->object),
        "The server refuses a write to this object: %s", without_quoted_objects(arena, message));
    finding->group_key = text_format(arena, "%d %s", step->action, text_or(admission.name, ""));
    finding->advice = "Remove that cause, and run the command again.";
    return false;
}
