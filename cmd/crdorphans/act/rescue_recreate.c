/* The steps that replace terminating CRDs and resources, and give them their status back. */
#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "common/kube/poll.h"

/* How long no resource may change its state before the old CRD's cleanup counts as over. */
#define SETTLED_AFTER (5 * SECOND)
#define SETTLE_POLL (SECOND / 2)

struct crd_wait {
    struct arena *arena;
    struct rescued_crd *crd;
    bool is_established;
    struct failure failure; /* as it stands after the last reply */
};

static bool is_established_or_unreadable(void *context, const struct kube_reply *reply)
{
    struct crd_wait *wait = context;
    if (!kube_ok(reply)) {
        failure_from(&wait->failure, reply);
        return true;
    }
    wait->is_established =
        object_condition_is_true(reply->body, "Established") && !object_is_terminating(reply->body);
    if (!wait->is_established) {
        wait->failure.status = reply->status;
        error_format(&wait->failure.err, "it did not become established in time");
        return false;
    }
    struct rescued_crd *crd = wait->crd;
    crd->spec = crd_from(wait->arena, reply->body);
    crd->object->live.seen = SEEN_ALIVE;
    crd->object->live.uid = crd->spec.uid;
    return true;
}

static bool await_established(const struct rescue_run *rescue, struct rescued_crd *crd)
{
    struct object_id id = rescued_crd_id(crd);
    struct kube_request request = request_by_id(rescue->arena, &id, NULL);
    struct crd_wait wait = {.arena = rescue->arena, .crd = crd};
    millis deadline = clock_now() + rescue->timeout;
    kube_poll(rescue->client, &request, deadline, is_established_or_unreadable, &wait);
    if (!wait.is_established)
        return rescue_stop(rescue, "bring back", &id, &wait.failure);
    return true;
}

static struct value *change_stored_versions(struct arena *arena, const struct value *live,
                                            void *saved)
{
    return stored_versions_patch(arena, live, saved);
}

static bool restore_stored_versions(const struct rescue_run *rescue,
                                    const struct rescued_object *crd)
{
    struct edit edit = rescue_edit(&crd->saved->id, change_stored_versions, crd->saved);
    edit.uid = crd->live.uid;
    edit.suffix = "/status" AS_RESCUE;
    return rescue_apply(rescue, "restore the stored versions of", &edit);
}

bool rescue_swap(const struct rescue_run *rescue, struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds) {
        const struct rescued_object *object = crd->object;
        if (!object)
            continue;
        if (object->live.seen == SEEN_ALIVE && !object->saved->was_terminating)
            continue;
        if (!rescue_replace(rescue, state->graph, object->saved))
            return false;
        if (!await_established(rescue, crd))
            return false;
        if (!restore_stored_versions(rescue, object))
            return false;
    }
    return true;
}

/* Returns the CRD whose list failed, or NULL. */
static const struct rescued_crd *
list_all_resources(struct client *client, struct rescue_state *state, struct failure *failure)
{
    FOR_EACH (crd, &state->crds) {
        if (!crd->object)
            continue;
        if (!rescue_list_resources(client, state, crd, failure))
            return crd;
    }
    return NULL;
}

/* A cleanup only takes resources from alive to terminating to absent, so a sum shows any change. */
static size_t sum_of_states(const struct rescue_state *state)
{
    size_t sum = 0;
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        sum += object->live.seen;
    }
    return sum;
}

bool rescue_settle(const struct rescue_run *rescue, struct rescue_state *state)
{
    size_t last_sum = SIZE_MAX;
    millis changed_at = clock_now();
    millis listed_at = changed_at;
    while (true) {
        millis asked_at = clock_now();
        struct failure failure;
        const struct rescued_crd *unlisted = list_all_resources(rescue->client, state, &failure);
        if (!unlisted) {
            listed_at = clock_now();
            size_t sum = sum_of_states(state);
            if (sum != last_sum)
                changed_at = listed_at;
            else if (asked_at - changed_at >= SETTLED_AFTER)
                return true;
            last_sum = sum;
        } else if (!failure.status || asked_at - listed_at >= rescue->timeout) {
            struct object_id id = rescued_crd_id(unlisted);
            return rescue_stop(rescue, "list the resources of", &id, &failure);
        }
        loop_sleep(clock_now() + SETTLE_POLL);
    }
}

static struct value *change_status(struct arena *arena, const struct value *live, void *saved)
{
    return with_saved_status(arena, live, saved);
}

static bool restore_status(const struct rescue_run *rescue, const struct rescued_crd *crd,
                           struct rescued_object *object)
{
    const struct object_id *id = &object->saved->id;
    /* Without the subresource, the status was created with the object. */
    if (!crd_has_status(&crd->spec, id->type.version) || !value_get(object->saved->body, "status"))
        return true;
    struct edit edit = rescue_edit(id, change_status, object->saved);
    edit.uid = NULL;
    edit.suffix = "/status" AS_RESCUE;
    edit.replaces = true;
    struct failure failure;
    if (edit_apply(rescue->client, &edit, &failure))
        return true;
    if (failure.status != 422)
        return rescue_stop(rescue, "restore the status of", id, &failure);

    /* No dry run can foresee this refusal, and it is no reason to leave the rest undone. */
    add_status_refused(rescue->arena, id, failure.err.message, rescue->findings);
    report_weigh(rescue->report, rescue->findings);
    object->live.awaits_status = VEC_LAST(rescue->findings)->severity == SEVERITY_ERROR;
    return true;
}

static bool recreate_resource(const struct rescue_run *rescue, const struct owner_graph *graph,
                              const struct rescued_crd *crd, struct rescued_object *object)
{
    if (needs_recreating(object)) {
        if (!rescue_replace(rescue, graph, object->saved))
            return false;
    }
    /* A resource that is alive may be from an earlier run, which ended before the status. */
    return restore_status(rescue, crd, object);
}

bool rescue_recreate(const struct rescue_run *rescue, struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds) {
        FOR_EACH (entry, &state->objects) {
            struct rescued_object *object = entry->value;
            if (!is_resource_of(object, crd) || object->live.is_left_out)
                continue;
            if (!recreate_resource(rescue, state->graph, crd, object))
                return false;
        }
    }
    return true;
}
