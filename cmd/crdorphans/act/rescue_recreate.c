/* The steps that let terminating CRDs and resources go, and create them again. */
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/rescue.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/model/admission.h"

/* How long the set of terminating resources must stay the same before the cleanup counts as over.
 */
#define SETTLED_AFTER (5 * SECOND)
#define SETTLE_POLL (SECOND / 2)

struct recreation {
    struct rescue *rescue;
    struct saved_object *saved;
    bool is_alive, is_unsaved;
};

static const char *marker(const struct rescue *rescue)
{
    char *absolute = realpath(rescue->path, NULL);
    const char *text =
        text_format(rescue->arena, "%s %s", rescue->backup->id, text_or(absolute, rescue->path));
    free(absolute);
    return text;
}

struct marking {
    struct rescue *rescue;
    const struct rescued_crd *rescued_crd;
    const char *text; /* NULL removes the mark */
    bool has_rival;
};

/* The mark is a lock: another rescue's is taken over only if the checks have seen and passed it. */
static struct value *change_marker(struct arena *arena, const struct value *live, void *context)
{
    struct marking *marking = context;
    const struct rescued_crd *rescued_crd = marking->rescued_crd;
    const char *mark = object_annotation(live, RESCUE_ANNOTATION);
    struct rescue *rescue = marking->rescue;
    marking->has_rival = rescue_is_rival(rescue, mark) && !text_equal(mark, rescued_crd->mark);
    if (marking->has_rival)
        check_unfinished_rescue(rescue->arena, rescued_crd->name, mark, rescue->findings);
    if (marking->has_rival || text_equal(mark, marking->text))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, RESCUE_ANNOTATION, marking->text);
    return patch;
}

static bool set_markers(struct rescue *rescue, const char *text)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        struct object_id id = {CRDS, .name = rescued_crd->name};
        struct marking marking = {rescue, rescued_crd, text};
        struct edit edit = rescue_edit(&id, &marking, change_marker);
        edit.metadata_only = true;
        struct failure failure;
        if (!edit_apply(rescue->cluster->client, &edit, &failure))
            return rescue_stop(rescue, "annotate", crd_ref(rescue->arena, rescued_crd->name),
                               &failure);
        if (marking.has_rival)
            return false;
    }
    return true;
}

bool rescue_mark(struct rescue *rescue)
{
    return set_markers(rescue, marker(rescue));
}

bool rescue_unmark(struct rescue *rescue)
{
    return set_markers(rescue, NULL);
}

struct value *clear_finalizers_patch(struct arena *arena)
{
    return metadata_patch(arena, "finalizers", value_new(arena, VALUE_ARRAY));
}

/* The patch is for this very revision of the object, so the backup misses no change to it. */
static struct value *change_to_released(struct arena *arena, const struct value *live,
                                        void *context)
{
    struct recreation *recreation = context;
    struct rescue *rescue = recreation->rescue;
    recreation->is_alive = !object_is_terminating(live);
    if (recreation->is_alive)
        return NULL;
    struct resource type = recreation->saved->id.type;
    record_saved_object(rescue->backup, &type, live, rescue->graph);
    recreation->is_unsaved = !rescue_save(rescue);
    return recreation->is_unsaved ? NULL : clear_finalizers_patch(arena);
}

/* One that is created with a dead owner is collected at once, and the owner graph is not fresh. */
static bool drop_dead_owners(struct arena *arena, struct rescue *rescue, struct value *object,
                             struct failure *failure)
{
    struct value *owners = value_at(object, "metadata.ownerReferences");
    FOR_EACH_ITEM (owner, owners) {
        const struct object *known = map_get(&rescue->graph->by_uid, value_text(owner, "uid"));
        struct kube_reply reply = {0};
        if (known)
            reply = cluster_get(arena, rescue->cluster, &known->kind->resource, known->namespace,
                                known->name, ACCEPT_METADATA);
        if (!kube_ok(&reply) && reply.status != 404)
            return failure_from(failure, &reply);
        if (!known || !text_equal(value_text(reply.body, "metadata.uid"), known->uid) ||
            object_is_terminating(reply.body))
            value_remove_child(owners, owner);
    }
    return true;
}

static bool meets_old_self(const struct kube_reply *reply)
{
    return text_contains(reply->message, "object is being deleted");
}

/* A quota, and a server's idea of its CRDs, take a moment to catch up with a deletion. */
static bool create_may_pass(struct arena *arena, const struct kube_reply *reply)
{
    enum admission_outcome outcome =
        admission_classify(arena, reply->status, reply->message).outcome;
    return outcome == ADMISSION_QUOTA_EXCEEDED || outcome == ADMISSION_CRD_TERMINATING ||
           outcome == ADMISSION_NOT_SERVED || reply->status >= 500 || meets_old_self(reply);
}

static bool create(struct rescue *rescue, const struct saved_object *saved, struct failure *failure)
{
    const struct object_id *id = &saved->id;
    struct arena *scratch = arena_new();
    struct value *object = value_copy(scratch, saved->object);
    if (saved_object_is_crd(saved))
        patch_annotation(scratch, object, RESCUE_ANNOTATION, marker(rescue));
    struct kube_request request = {"POST",
                                   collection_path(scratch, &id->type, id->namespace, AS_RESCUE),
                                   object, .keep_warnings = true};
    millis deadline = clock_now() + rescue->options->timeout;
    bool done = drop_dead_owners(scratch, rescue, object, failure);
    for (unsigned tries = 0; done; tries++) {
        struct kube_reply reply = kube_fetch(scratch, rescue->cluster->client, &request);
        if (kube_ok(&reply))
            break;
        if (!create_may_pass(scratch, &reply) || clock_now() >= deadline || signal_received()) {
            done = (text_equal(reply.reason, "AlreadyExists") && !meets_old_self(&reply)) ||
                   failure_from(failure, &reply);
            break;
        }
        loop_sleep(clock_now() + backoff(tries));
    }
    arena_free(scratch);
    return done;
}

static bool replace(struct rescue *rescue, struct saved_object *saved)
{
    struct recreation recreation = {rescue, saved};
    struct edit edit = rescue_edit(&saved->id, &recreation, change_to_released);
    edit.uid = NULL;
    struct failure failure;
    struct object_ref ref = object_id_ref(rescue->arena, &saved->id);
    if (!edit_apply(rescue->cluster->client, &edit, &failure))
        return rescue_stop(rescue, "release", ref, &failure);
    return !recreation.is_unsaved && (recreation.is_alive || create(rescue, saved, &failure) ||
                                      rescue_stop(rescue, "create", ref, &failure));
}

/* Between the two writes the object is only in the backup, so a first Ctrl-C waits for both. */
static bool recreate(struct rescue *rescue, struct saved_object *saved)
{
    struct client *client = rescue->cluster->client;
    if (signal_received())
        return false;
    progress_headline("%s", saved->id.name);
    client->ignores_signal = true;
    bool done = replace(rescue, saved);
    client->ignores_signal = false;
    return done;
}

static bool await_established(struct rescue *rescue, struct rescued_crd *rescued_crd)
{
    struct arena *scratch = arena_new();
    struct failure failure = {0};
    millis deadline = clock_now() + rescue->options->timeout;
    bool is_established = false;
    for (unsigned tries = 0; !is_established; tries++) {
        arena_reset(scratch);
        struct kube_reply reply =
            cluster_get(scratch, rescue->cluster, &CRDS, NULL, rescued_crd->name, NULL);
        is_established = object_condition_is_true(reply.body, "Established") &&
                         !object_is_terminating(reply.body);
        if (is_established) {
            rescued_crd->crd = crd_from(rescue->arena, reply.body);
            rescued_crd->saved->seen = SEEN_ALIVE;
            rescued_crd->saved->live_uid = rescued_crd->crd.uid;
        } else if (!kube_ok(&reply) || clock_now() >= deadline) {
            reply.message = text_or(reply.message, "it did not become established in time");
            failure_from(&failure, &reply);
            break;
        } else {
            loop_sleep(clock_now() + backoff(MIN(tries, 4)));
        }
    }
    arena_free(scratch);
    return is_established ||
           rescue_stop(rescue, "bring back", crd_ref(rescue->arena, rescued_crd->name), &failure);
}

/* A new CRD has forgotten which old versions its resources may be stored in. */
static struct value *change_stored_versions(struct arena *arena, const struct value *live,
                                            void *context)
{
    const struct saved_object *saved = context;
    struct strings now = value_strings(arena, live, "status.storedVersions"), all = {0};
    FOR_EACH (version, &saved->stored_versions)
        if (value_find(value_at(live, "spec.versions"), "name", *version))
            strings_add_once(arena, &all, *version);
    FOR_EACH (version, &now)
        strings_add_once(arena, &all, *version);
    if (all.count == now.count)
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_strings(arena, value_ensure(arena, patch, "status"), "storedVersions", &all);
    return patch;
}

bool rescue_swap(struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        struct saved_object *saved = rescued_crd->saved;
        if (!saved || (saved->seen == SEEN_ALIVE && !saved->was_terminating))
            continue;
        if (!recreate(rescue, saved) || !await_established(rescue, rescued_crd))
            return false;
        struct edit edit = rescue_edit(&saved->id, saved, change_stored_versions);
        edit.uid = saved->live_uid;
        edit.suffix = "/status" AS_RESCUE;
        struct failure failure;
        if (!edit_apply(rescue->cluster->client, &edit, &failure))
            return rescue_stop(rescue, "restore the stored versions of",
                               crd_ref(rescue->arena, rescued_crd->name), &failure);
    }
    return true;
}

static bool list_all(struct rescue *rescue, size_t *state, struct failure *failure)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (rescued_crd->saved && !rescue_list(rescue, rescued_crd, failure))
            return false;
    /* A cleanup only takes resources from alive to terminating to absent, so a sum shows it. */
    *state = 0;
    FOR_EACH (entry, &rescue->backup->saved_objects)
        *state += ((const struct saved_object *)entry->value)->seen;
    return true;
}

bool rescue_settle(struct rescue *rescue)
{
    size_t last = SIZE_MAX, state = 0;
    millis changed_at = clock_now(), listed_at = changed_at;
    struct failure failure;
    while (true) {
        millis asked_at = clock_now();
        if (list_all(rescue, &state, &failure)) {
            listed_at = clock_now();
            if (state == last && asked_at - changed_at >= SETTLED_AFTER)
                return true;
            changed_at = state == last ? changed_at : listed_at;
            last = state;
        } else if (!failure.status || asked_at - listed_at >= rescue->options->timeout) {
            return rescue_stop(rescue, "list the resources of",
                               crd_ref(rescue->arena, rescue->rescued_crds.items[0].name),
                               &failure);
        }
        loop_sleep(clock_now() + SETTLE_POLL);
    }
}

/* Only on an object that the rescue made, and whose status nobody else has written since. */
static struct value *change_status(struct arena *arena, const struct value *live, void *context)
{
    const struct saved_object *saved = context;
    const struct value *status = value_get(saved->object, "status");
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        if (text_equal(value_text(entry, "subresource"), "status") &&
            !text_equal(value_text(entry, "manager"), RESCUE_MANAGER))
            return NULL;
    if (!is_written_by_rescue(live) || value_equal(value_get(live, "status"), status) ||
        text_equal(value_text(live, "metadata.uid"), saved->id.uid))
        return NULL;
    struct value *object = value_copy(arena, live);
    value_put_copy(arena, object, "status", status);
    return object;
}

/* No dry run can foresee this, and it is no reason to leave the rest undone. */
static void note_refused_status(struct rescue *rescue, struct saved_object *saved,
                                const struct failure *failure)
{
    struct finding *finding = finding_add(
        rescue->arena, rescue->findings, &STATUS_REFUSED, object_id_ref(rescue->arena, &saved->id),
        "It lives again, but without its status, where an operator may keep what it has made.");
    VEC_ADD(rescue->arena, &finding->details, text_copy(rescue->arena, failure->err.message));
    finding->group_key = saved->id.type.kind;
    finding->advice = "Relax the schema, or write a status with kubectl edit --subresource=status, "
                      "and resume. To do without it, resume with --allow status-refused.";
    report_weigh(&rescue->run->report, rescue->findings);
    saved->awaits_status = finding->severity == SEVERITY_ERROR;
}

static bool restore_status(struct rescue *rescue, const struct rescued_crd *rescued_crd,
                           struct saved_object *saved)
{
    bool is_apart = false;
    FOR_EACH (version, &rescued_crd->crd.versions)
        is_apart |= version->has_status && text_equal(version->name, saved->id.type.version);
    if (!is_apart || !value_get(saved->object, "status"))
        return true;
    struct edit edit = rescue_edit(&saved->id, saved, change_status);
    edit.uid = NULL;
    edit.suffix = "/status" AS_RESCUE;
    edit.replaces = true;
    struct failure failure;
    if (edit_apply(rescue->cluster->client, &edit, &failure))
        return true;
    if (failure.status != 422)
        return rescue_stop(rescue, "restore the status of",
                           object_id_ref(rescue->arena, &saved->id), &failure);
    note_refused_status(rescue, saved, &failure);
    return true;
}

bool rescue_recreate(struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        /* A recreation can only update records that exist, so the map stays as it is. */
        FOR_EACH (entry, &rescue->backup->saved_objects) {
            struct saved_object *saved = entry->value;
            if (!saved_object_belongs_to(saved, rescued_crd) || saved->is_left_out)
                continue;
            if ((saved->seen != SEEN_ALIVE && !recreate(rescue, saved)) ||
                !restore_status(rescue, rescued_crd, saved))
                return false;
        }
    }
    return true;
}
