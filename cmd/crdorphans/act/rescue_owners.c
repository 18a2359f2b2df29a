/* The steps that make dependents and volumes safe from their owners, and that join them again. */
#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "common/cli/progress.h"
#include "common/kube/poll.h"

/* The garbage collector may be unable to watch the kind, and then never answers. */
#define ORPHAN_TIMEOUT (30 * SECOND)

static struct value *change_to_retained(struct arena *arena, const struct value *live, void *unused)
{
    (void)unused;
    return text_equal(value_text(live, RECLAIM_POLICY), "Retain") ? NULL : retain_patch(arena);
}

bool rescue_retain(const struct rescue_run *rescue, struct rescue_state *state)
{
    (void)state;
    FOR_EACH (entry, &rescue->backup->volumes) {
        const struct object_id *id = retained_volume_id(rescue->arena, entry->value);
        struct edit edit = rescue_edit(id, change_to_retained, NULL);
        /* This change outlasts the rescue, so it goes under the plugin's usual field manager. */
        edit.suffix = AS_PLUGIN;
        edit.must_hold = true;
        if (!rescue_apply(rescue, "retain", &edit))
            return false;
    }
    return true;
}

/* The records of one object, which may be rescued, a dependent, or both. */
struct records {
    const struct rescued_object *object;
    const struct dependent *dependent;
    const struct map *new_uids;
};

static bool edit_dependent(struct client *client, const struct rescue_state *state,
                           const struct dependent *dependent, edit_change *change, bool must_hold,
                           struct failure *failure)
{
    struct map new_uids = rescue_new_uids_for(state->arena, state, dependent);
    struct records records = {
        .object = rescue_find_dependent(state, dependent),
        .dependent = dependent,
        .new_uids = &new_uids,
    };
    /* A dependent that is itself rescued changes its UID, and may be invisible in between. */
    struct object_id id = dependent->id;
    if (records.object) {
        if (records.object->live.seen == SEEN_ABSENT)
            return true;
        id = records.object->saved->id;
        id.uid = NULL;
    }
    struct edit edit = rescue_edit(&id, change, &records);
    edit.metadata_only = true;
    edit.must_hold = must_hold;
    progress_headline("%s", dependent->id.name);
    return edit_apply(client, &edit, failure);
}

static struct value *change_to_detached(struct arena *arena, const struct value *live,
                                        void *context)
{
    const struct records *records = context;
    return detach_patch(arena, live, records->dependent);
}

bool rescue_detach(const struct rescue_run *rescue, struct rescue_state *state)
{
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        struct failure failure;
        /* The change must hold: a webhook may pass a dry run, and still undo the write. */
        if (!edit_dependent(rescue->client, state, dependent, change_to_detached, true, &failure))
            return rescue_stop(rescue, "detach", &dependent->id, &failure);
    }
    return true;
}

static bool needs_orphaning(const struct rescued_object *object)
{
    return !is_crd(object) && object->live.seen == SEEN_TERMINATING && !object->live.is_left_out;
}

/* A 409 means that another object has the name, so the terminating one is gone. */
static bool delete_orphaning(const struct rescue_run *rescue, const struct object_id *id)
{
    struct arena *scratch = arena_new();
    struct kube_request request = {
        .method = "DELETE",
        .path = object_path(scratch, &id->type, id->namespace, id->name, NULL),
        .body = orphan_options(scratch, id->uid, false),
        .keep_warnings = true,
    };
    struct kube_reply reply = kube_fetch(scratch, rescue->client, &request);
    bool is_done = kube_ok(&reply) || kube_says_absent(&reply) || reply.status == 409;
    if (!is_done) {
        struct failure failure;
        failure_from(&failure, &reply);
        rescue_stop(rescue, "orphan the dependents of", id, &failure);
    }
    arena_free(scratch);
    return is_done;
}

static bool has_orphaned(void *context, const struct kube_reply *reply)
{
    const struct object_id *id = context;
    if (!value_has_string(value_at(reply->body, "metadata.finalizers"), "orphan"))
        return true;
    progress_headline("Waiting for the garbage collector to let go of %s", id->name);
    return false;
}

/* Running out of time is no failure: all dependents that we know of are detached already. */
static void await_orphaning(const struct rescue_run *rescue, const struct rescue_state *state)
{
    millis deadline = clock_now() + MIN(ORPHAN_TIMEOUT, rescue->timeout);
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!needs_orphaning(object))
            continue;
        if (clock_now() >= deadline)
            return;
        struct object_id *id = &object->saved->id;
        struct kube_request request = request_by_id(rescue->arena, id, ACCEPT_METADATA);
        kube_poll(rescue->client, &request, deadline, has_orphaned, id);
    }
}

bool rescue_orphan(const struct rescue_run *rescue, struct rescue_state *state)
{
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!needs_orphaning(object))
            continue;
        if (!delete_orphaning(rescue, &object->saved->id))
            return false;
    }
    await_orphaning(rescue, state);
    return true;
}

/* A reference to an owner that is not alive would have its dependent deleted, so look first. */
static bool read_new_uids(const struct rescue_run *rescue, struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds) {
        if (!crd->object)
            continue;
        struct failure failure;
        if (!rescue_list_resources(rescue->client, state, crd, &failure))
            return rescue_stop(rescue, "list the resources of", &crd->object->saved->id, &failure);
    }
    note_new_uids(state);
    return true;
}

static struct value *change_to_readopted(struct arena *arena, const struct value *live,
                                         void *context)
{
    const struct records *records = context;
    return readopt_patch(arena, live, records->dependent, records->new_uids);
}

bool rescue_readopt(const struct rescue_run *rescue, struct rescue_state *state)
{
    if (!read_new_uids(rescue, state))
        return false;
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        struct failure failure;
        if (edit_dependent(rescue->client, state, dependent, change_to_readopted, false, &failure))
            continue;
        /* A 422 means that another controller has adopted it, which "verify" reports. */
        if (failure.status != 422)
            return rescue_stop(rescue, "re-adopt", &dependent->id, &failure);
    }
    return true;
}

static struct value *change_managers(struct arena *arena, const struct value *live, void *context)
{
    const struct records *records = context;
    const struct rescued_object *object = records->object;
    /* The rescue's name among the managers is what lets a resume write the status. */
    if (object && object->live.awaits_status)
        return NULL;
    const struct saved_object *saved = object ? object->saved : NULL;
    return managers_patch(arena, live, saved, records->dependent, records->new_uids);
}

static bool was_recreated(const struct rescued_object *object)
{
    return object->live.seen == SEEN_ALIVE && !text_equal(object->live.uid, object->saved->id.uid);
}

bool rescue_restore_managers(const struct rescue_run *rescue, struct rescue_state *state)
{
    const char *verb = "restore the field managers of";
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        struct failure failure;
        if (!edit_dependent(rescue->client, state, dependent, change_managers, false, &failure))
            return rescue_stop(rescue, verb, &dependent->id, &failure);
    }
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!was_recreated(object))
            continue;
        struct records records = {.object = object, .new_uids = &state->new_uids};
        struct edit edit = rescue_edit(&object->saved->id, change_managers, &records);
        edit.uid = object->live.uid;
        edit.metadata_only = true;
        if (!rescue_apply(rescue, verb, &edit))
            return false;
    }
    return true;
}
