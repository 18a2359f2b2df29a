/* The order of a rescue's steps, and the two steps that only read. rescue.h gives the reasons. */
#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

static bool rescue_prove(const struct rescue_run *rescue, struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds)
        rescue_probe_creation(rescue->client, state, crd, rescue->findings);
    if (!print_findings(rescue->report, rescue->findings))
        return false;
    /* While the cleanup settled, it may have reached more resources. */
    return rescue_save(rescue);
}

/* The server's 404 for a custom type that is gone names no object. */
static bool has_no_crd(const struct rescue_run *rescue, struct arena *scratch,
                       const struct resource *type)
{
    struct object_id crd = {.type = CRDS, .name = resource_name(scratch, type)};
    struct kube_reply reply = get_by_id(scratch, rescue->client, &crd, ACCEPT_METADATA);
    return kube_says_absent(&reply) && !is_discovered(scratch, rescue->client, type);
}

/* Sets `*live` to NULL for an absent object. The object lasts until `scratch` is used again. */
static bool read_again(const struct rescue_run *rescue, struct arena *scratch,
                       const struct object_id *id, struct value **live)
{
    bool is_secret = text_equal(id->type.kind, SECRETS.kind) && text_is_empty(id->type.group);
    arena_reset(scratch);
    struct kube_reply reply =
        get_by_id(scratch, rescue->client, id, is_secret ? ACCEPT_METADATA : NULL);
    *live = kube_ok(&reply) ? reply.body : NULL;
    if (kube_ok(&reply) || kube_says_absent(&reply))
        return true;
    if (reply.status == 404 && has_no_crd(rescue, scratch, &id->type))
        return true;
    struct failure failure;
    failure_from(&failure, &reply);
    return rescue_stop(rescue, "read", id, &failure);
}

static bool verify_all(const struct rescue_run *rescue, const struct rescue_state *state,
                       struct arena *scratch)
{
    struct value *live;
    bool is_finished = true;
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!read_again(rescue, scratch, &object->saved->id, &live))
            return false;
        if (!check_object_restored(state, object, live, rescue->path, rescue->findings))
            is_finished = false;
    }
    /* The dependents are as an earlier run left them, or stay detached until their CRD is back. */
    if (!state->has_work || rescue_has_missing_crd(state))
        return is_finished;
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        if (!read_again(rescue, scratch, &dependent->id, &live))
            return false;
        check_dependent_restored(state, dependent, live, rescue->findings);
    }
    return is_finished;
}

bool rescue_verify(const struct rescue_run *rescue, struct rescue_state *state)
{
    struct arena *scratch = arena_new();
    bool is_finished = verify_all(rescue, state, scratch);
    arena_free(scratch);
    return is_finished;
}

static const struct step {
    rescue_step *take;
    const char *subject, *done; /* a step without a subject is not shown */
    bool is_only_after_swap;
} steps[] = {
    {rescue_lock},
    {rescue_retain, "Volumes", "will outlive their claims"},
    {rescue_detach, "Dependents", "detached from the old owners"},
    {rescue_orphan, "Garbage collector", "told to spare any other dependent"},
    {rescue_swap, "CRD", "created again", .is_only_after_swap = true},
    {rescue_lock, .is_only_after_swap = true},
    {rescue_settle, "Old CRD", "has stopped deleting resources", .is_only_after_swap = true},
    {rescue_prove, "Dry run", "every resource can be created", .is_only_after_swap = true},
    {rescue_recreate, "Resources", "created again"},
    {rescue_readopt, "Dependents", "have their owners again"},
    {rescue_restore_managers, "Field managers", "restored"},
    {rescue_verify, "Result", "compared with the backup"},
    {rescue_unlock},
};

/* Also true if an earlier run has replaced the CRD, since its cleanup may still be at work. */
static bool swaps_a_crd(const struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds) {
        if (!crd->object)
            continue;
        if (crd->object->saved->was_terminating || crd->object->live.seen == SEEN_ABSENT)
            return true;
    }
    return false;
}

static size_t count_shown_steps(bool swaps)
{
    size_t count = 0;
    FOR_EACH_IN (step, steps)
        if (step->subject && (swaps || !step->is_only_after_swap))
            count++;
    return count;
}

bool rescue_take_steps(const struct rescue_run *rescue, struct rescue_state *state)
{
    bool swaps = swaps_a_crd(state);
    size_t number = 0;
    FOR_EACH_IN (step, steps) {
        if (step->is_only_after_swap && !swaps)
            continue;
        const char *row = NULL;
        if (step->subject) {
            number++;
            row = text_format(rescue->arena, "[%zu/%zu] %s", number, count_shown_steps(swaps),
                              step->subject);
        }
        if (row && progress_is_live())
            progress_set(row, PROGRESS_WAITING, "...");
        if (!step->take(rescue, state))
            return false;
        if (signal_received())
            return false;
        if (row)
            progress_set(row, PROGRESS_DONE, "%s", step->done);
    }
    return true;
}
