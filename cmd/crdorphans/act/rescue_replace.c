/* Lets one terminating object go, and creates it again from the backup. */
#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/model/admission.h"
#include "common/model/patch.h"

struct finalizer_change {
    const struct rescue_run *rescue;
    const struct owner_graph *graph;
    const struct saved_object *saved;
    bool is_alive, has_failed_to_save;
};

/* The patch is for this very revision of the object, so the backup misses no change to it. */
static struct value *change_finalizers(struct arena *arena, const struct value *live, void *context)
{
    struct finalizer_change *change = context;
    change->is_alive = !object_is_terminating(live);
    if (change->is_alive)
        return NULL;
    change->has_failed_to_save =
        !rescue_save_object(change->rescue, change->graph, change->saved->id.type, live);
    if (change->has_failed_to_save)
        return NULL;
    return clear_finalizers_patch(arena);
}

/* An object that is created with a dead owner is collected at once, and the graph is not fresh. */
static bool drop_dead_owners(struct arena *arena, struct client *client,
                             const struct owner_graph *graph, struct value *body,
                             struct failure *failure)
{
    struct value *owners = value_at(body, "metadata.ownerReferences");
    FOR_EACH_ITEM (reference, owners) {
        const struct object *owner =
            owner_graph_owner(graph, value_text(body, "metadata.namespace"), reference);
        if (!owner) {
            value_remove_child(owners, reference);
            continue;
        }
        struct object_id id = object_id_in_graph(owner);
        struct kube_reply reply = get_by_id(arena, client, &id, ACCEPT_METADATA);
        if (!kube_ok(&reply) && !kube_says_absent(&reply))
            return failure_from(failure, &reply);
        bool is_same_object = text_equal(value_text(reply.body, "metadata.uid"), owner->uid);
        if (!is_same_object || object_is_terminating(reply.body))
            value_remove_child(owners, reference);
    }
    return true;
}

static bool says_still_terminating(const struct kube_reply *reply)
{
    return text_contains(reply->message, "object is being deleted");
}

/* A quota, and a server's idea of its CRDs, take a moment to catch up with a deletion. */
static bool is_transient_refusal(struct arena *arena, const struct kube_reply *reply)
{
    switch (admission_classify(arena, reply->status, reply->message).outcome) {
    case ADMISSION_QUOTA_EXCEEDED:
    case ADMISSION_CRD_TERMINATING:
    case ADMISSION_NOT_SERVED:
        return true;
    default:
        return reply->status >= 500 || says_still_terminating(reply);
    }
}

struct kube_request creation_request(struct arena *arena, const struct object_id *id,
                                     const struct value *body)
{
    return (struct kube_request){
        .method = "POST",
        .path = collection_path(arena, &id->type, id->namespace, AS_RESCUE),
        .body = body,
        .keep_warnings = true,
    };
}

bool create_patiently(struct arena *arena, struct client *client, const struct object_id *id,
                      const struct value *body, millis deadline, struct failure *failure)
{
    struct kube_request request = creation_request(arena, id, body);
    struct kube_reply reply = kube_fetch(arena, client, &request);
    for (unsigned tries = 0; !kube_ok(&reply) && is_transient_refusal(arena, &reply); tries++) {
        if (clock_now() >= deadline || signal_received())
            break;
        loop_sleep(clock_now() + backoff(tries));
        reply = kube_fetch(arena, client, &request);
    }
    if (kube_ok(&reply))
        return true;
    /* An earlier try whose reply was lost may have created the object. */
    if (text_equal(reply.reason, "AlreadyExists") && !says_still_terminating(&reply))
        return true;
    return failure_from(failure, &reply);
}

static bool create(const struct rescue_run *rescue, const struct owner_graph *graph,
                   const struct saved_object *saved, struct failure *failure)
{
    struct arena *scratch = arena_new();
    struct value *body = value_copy(scratch, saved->body);
    if (object_id_is_crd(&saved->id))
        patch_annotation(scratch, body, RESCUE_ANNOTATION, rescue_lock_value(rescue));
    millis deadline = clock_now() + rescue->timeout;
    bool is_done = drop_dead_owners(scratch, rescue->client, graph, body, failure);
    if (is_done)
        is_done = create_patiently(scratch, rescue->client, &saved->id, body, deadline, failure);
    arena_free(scratch);
    return is_done;
}

static bool clear_finalizers_and_create(const struct rescue_run *rescue,
                                        const struct owner_graph *graph,
                                        const struct saved_object *saved)
{
    struct finalizer_change change = {.rescue = rescue, .graph = graph, .saved = saved};
    struct edit edit = rescue_edit(&saved->id, change_finalizers, &change);
    edit.uid = NULL;
    if (!rescue_apply(rescue, "remove the finalizers of", &edit))
        return false;
    if (change.has_failed_to_save)
        return false;
    if (change.is_alive)
        return true;
    struct failure failure;
    if (!create(rescue, graph, saved, &failure))
        return rescue_stop(rescue, "create", &saved->id, &failure);
    return true;
}

bool rescue_replace(const struct rescue_run *rescue, const struct owner_graph *graph,
                    const struct saved_object *saved)
{
    if (signal_received())
        return false;
    progress_headline("%s", saved->id.name);
    /* Between the two writes the object is only in the backup, so a first Ctrl-C waits for both. */
    rescue->client->ignores_signal = true;
    bool is_done = clear_finalizers_and_create(rescue, graph, saved);
    rescue->client->ignores_signal = false;
    return is_done;
}
