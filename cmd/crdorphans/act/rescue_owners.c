/* The steps that make dependents and volumes safe from their owners, and that join them again. */
#include "cmd/crdorphans/rescue.h"
#include "common/cli/progress.h"

/* The garbage collector may be unable to watch the kind, and then never answers. */
#define ORPHAN_PATIENCE (30 * SECOND)

struct link {
    const struct rescue *rescue;
    const struct saved_object *saved;
    const struct dependent *dependent;
};

struct value *retain_patch(struct arena *arena)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, value_ensure(arena, patch, "spec"), "persistentVolumeReclaimPolicy",
                   "Retain");
    return patch;
}

static struct value *change_policy(struct arena *arena, const struct value *live, void *unused)
{
    (void)unused;
    return text_equal(value_text(live, "spec.persistentVolumeReclaimPolicy"), "Retain")
               ? NULL
               : retain_patch(arena);
}

bool rescue_retain(struct rescue *rescue)
{
    FOR_EACH (entry, &rescue->backup->volumes) {
        const struct retained_volume *volume = entry->value;
        struct object_id id = {VOLUMES, NULL, volume->name, volume->uid};
        struct edit edit = rescue_edit(&id, NULL, change_policy);
        /* This change outlasts the rescue, so it has the plugin's usual name on it. */
        edit.suffix = NULL;
        edit.must_hold = true;
        struct failure failure;
        if (!edit_apply(rescue->cluster->client, &edit, &failure))
            return rescue_stop(rescue, "retain", object_id_ref(rescue->arena, &id), &failure);
    }
    return true;
}

static struct value *owners_patch(struct arena *arena, const struct value *owners)
{
    return owners ? metadata_patch(arena, "ownerReferences", owners) : NULL;
}

static struct value *change_to_detached(struct arena *arena, const struct value *live,
                                        void *context)
{
    const struct link *link = context;
    return owners_patch(arena, owners_detached(arena, live, &link->dependent->detached));
}

/* A dependent that is itself rescued changes its UID, and may be invisible in between. */
static bool edit_dependent(struct rescue *rescue, const struct dependent *dependent,
                           struct value *(*change)(struct arena *, const struct value *, void *),
                           bool must_hold, struct failure *failure)
{
    struct link link = {rescue, rescue_saved_object_of(rescue, dependent), dependent};
    if (link.saved && link.saved->seen == SEEN_ABSENT)
        return true;
    struct edit edit = rescue_edit(link.saved ? &link.saved->id : &dependent->id, &link, change);
    edit.uid = link.saved ? NULL : edit.uid;
    edit.metadata_only = true;
    edit.must_hold = must_hold;
    progress_headline("%s", dependent->id.name);
    return edit_apply(rescue->cluster->client, &edit, failure);
}

bool rescue_detach(struct rescue *rescue)
{
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        struct failure failure;
        /* It must hold: a webhook may pass a dry run, and still undo the write. */
        if (!edit_dependent(rescue, dependent, change_to_detached, true, &failure))
            return rescue_stop(rescue, "detach", object_id_ref(rescue->arena, &dependent->id),
                               &failure);
    }
    return true;
}

struct value *orphan_options(struct arena *arena, const char *uid, bool dry_run)
{
    struct value *options = delete_options(arena, uid, dry_run);
    value_put_text(arena, options, "propagationPolicy", "Orphan");
    return options;
}

static bool needs_orphaning(const struct saved_object *saved)
{
    return !saved_object_is_crd(saved) && saved->seen == SEEN_TERMINATING && !saved->is_left_out;
}

static void await_orphaning(struct rescue *rescue, const struct object_id *id, millis deadline)
{
    struct arena *scratch = arena_new();
    for (unsigned tries = 0; clock_now() < deadline; tries++) {
        struct kube_reply reply = cluster_get(scratch, rescue->cluster, &id->type, id->namespace,
                                              id->name, ACCEPT_METADATA);
        if (!value_has_string(value_at(reply.body, "metadata.finalizers"), "orphan"))
            break;
        progress_headline("Waiting for the garbage collector to let go of %s", id->name);
        loop_sleep(MIN(clock_now() + backoff(MIN(tries, 4)), deadline));
        arena_reset(scratch);
    }
    arena_free(scratch);
}

bool rescue_orphan(struct rescue *rescue)
{
    struct arena *scratch = arena_new();
    struct failure failure;
    bool done = true;
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        const struct object_id *id = &saved->id;
        if (!done || !needs_orphaning(saved))
            continue;
        struct kube_request request = {
            "DELETE", object_path(scratch, &id->type, id->namespace, id->name, NULL),
            orphan_options(scratch, id->uid, false), .keep_warnings = true};
        struct kube_reply reply = kube_fetch(scratch, rescue->cluster->client, &request);
        done = kube_ok(&reply) || reply_says_absent(&reply) || reply.status == 409 ||
               failure_from(&failure, &reply) ||
               rescue_stop(rescue, "orphan the dependents of", object_id_ref(rescue->arena, id),
                           &failure);
        arena_reset(scratch);
    }
    arena_free(scratch);
    millis deadline = clock_now() + MIN(ORPHAN_PATIENCE, rescue->options->timeout);
    FOR_EACH (entry, &rescue->backup->saved_objects)
        if (done && needs_orphaning(entry->value))
            await_orphaning(rescue, &((const struct saved_object *)entry->value)->id, deadline);
    return done;
}

static struct value *change_to_adopted(struct arena *arena, const struct value *live, void *context)
{
    const struct link *link = context;
    return owners_patch(arena,
                        owners_readopted(arena, live, link->dependent, &link->rescue->new_uids));
}

/* A reference to an owner that does not live would have its dependent deleted, so look first. */
static bool find_new_uids(struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        struct failure failure;
        if (rescued_crd->saved && !rescue_list(rescue, rescued_crd, &failure))
            return rescue_stop(rescue, "list the resources of",
                               crd_ref(rescue->arena, rescued_crd->name), &failure);
    }
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        FOR_EACH_ITEM (reference, dependent->owners) {
            const struct saved_object *owner = rescue_owner(rescue, dependent, reference);
            if (owner && owner->seen == SEEN_ALIVE && !owner->is_left_out)
                map_set(rescue->arena, &rescue->new_uids, value_text(reference, "uid"),
                        text_copy(rescue->arena, owner->live_uid));
        }
    }
    return true;
}

bool rescue_readopt(struct rescue *rescue)
{
    if (!find_new_uids(rescue))
        return false;
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        struct failure failure;
        /* 422 is for good: another controller has adopted it. The last step reports that. */
        if (!edit_dependent(rescue, dependent, change_to_adopted, false, &failure) &&
            failure.status != 422)
            return rescue_stop(rescue, "re-adopt", object_id_ref(rescue->arena, &dependent->id),
                               &failure);
    }
    return true;
}

static struct value *change_managers(struct arena *arena, const struct value *live, void *context)
{
    const struct link *link = context;
    /* The rescue's name among the managers is what lets a resume write the status. */
    if (link->saved && link->saved->awaits_status)
        return NULL;
    const struct value *entries =
        managers_restored(arena, live, link->saved, link->dependent, &link->rescue->new_uids);
    return entries ? metadata_patch(arena, "managedFields", entries) : NULL;
}

bool rescue_restore_managers(struct rescue *rescue)
{
    const char *verb = "restore the field managers of";
    struct failure failure;
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        if (!edit_dependent(rescue, dependent, change_managers, false, &failure))
            return rescue_stop(rescue, verb, object_id_ref(rescue->arena, &dependent->id),
                               &failure);
    }
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        struct link link = {rescue, entry->value};
        const struct saved_object *saved = link.saved;
        if (saved->seen != SEEN_ALIVE || text_equal(saved->live_uid, saved->id.uid))
            continue;
        struct edit edit = rescue_edit(&saved->id, &link, change_managers);
        edit.uid = saved->live_uid;
        edit.metadata_only = true;
        if (!edit_apply(rescue->cluster->client, &edit, &failure))
            return rescue_stop(rescue, verb, object_id_ref(rescue->arena, &saved->id), &failure);
    }
    return true;
}
