/* Asks the server, before retire's first write, whether each of its writes would succeed. */
#include "cmd/crdorphans/gather/retire.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "common/base/signals.h"
#include "common/model/patch.h"

struct step_probe {
    struct round *round;
    const struct retire_step *step;
};

/* NULL for a step that deletes. Where the patch matters little, an empty one tries the way. */
static const struct value *trial_patch(struct arena *arena, const struct retire_step *step)
{
    switch (step->action) {
    case RETIRE_DELETE:
    case RETIRE_DELETE_API:
    case RETIRE_DELETE_CRD:
        return NULL;
    case RETIRE_REMOVE_RULES:
        return step->hooks_left ? value_new(arena, VALUE_OBJECT) : NULL;
    case RETIRE_RETAIN:
        return retain_patch(arena);
    case RETIRE_STRIP:
        return clear_finalizers_patch(arena);
    default:
        return value_new(arena, VALUE_OBJECT);
    }
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    const struct step_probe *probe = context;
    if (kube_ok(reply) || kube_says_absent(reply) || signal_received())
        return;
    judge_refusal(probe->round, probe->step, reply->status, reply->message);
}

static void try_step(struct client *client, struct round *round, const struct retire_step *step)
{
    struct arena *arena = round->arena;
    const struct object *object = step->object;
    const struct value *patch = trial_patch(arena, step);
    struct kube_request request = {
        .method = patch ? "PATCH" : "DELETE",
        .path = object_path(arena, &object->kind->resource, object->namespace, object->name,
                            "?dryRun=All"),
        .body = patch ? patch : delete_options(arena, NULL, true),
        .content_type = patch ? MERGE_PATCH : NULL,
        .accept = patch ? ACCEPT_METADATA : NULL,
        .keep_warnings = true,
    };
    struct step_probe *probe = NEW(arena, struct step_probe);
    *probe = (struct step_probe){round, step};
    kube_send(client, &request, on_reply, probe);
}

static void try_steps(struct client *client, struct round *round)
{
    FOR_EACH (step, &round->steps) {
        bool is_write = !step_waits(step) && step->action != RETIRE_LOSE;
        if (is_write && step->action != RETIRE_SWEEP)
            try_step(client, round, step);
    }
    kube_wait(client);
}

struct round *round_read_and_try(struct run *run, struct client *client,
                                 struct retirement *retirement)
{
    for (;;) {
        size_t dead_hooks = retirement->dead_hooks.count;
        struct round *round = round_read(run, client, retirement);
        if (!round)
            return NULL;
        report_weigh(&run->report, &round->findings);
        /* The guard, for one, would only say the same again. */
        if (!findings_count(&round->findings, SEVERITY_ERROR))
            try_steps(client, round);
        if (retirement->dead_hooks.count == dead_hooks)
            return round;
        round_free(round);
    }
}
