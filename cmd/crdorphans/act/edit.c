#include "cmd/crdorphans/act/edit.h"

enum {
    MOST_CONFLICTS = 30
};

bool failure_from(struct failure *failure, const struct kube_reply *reply)
{
    failure->status = reply->status;
    return error_set(&failure->err, "%s", text_or(reply->message, "an unexpected success"));
}

static struct kube_reply try_edit(struct arena *arena, struct cluster *cluster, struct edit *edit)
{
    const char *accept = edit->metadata_only ? ACCEPT_METADATA : NULL;
    struct kube_reply live =
        cluster_get(arena, cluster, edit->resource, edit->namespace, edit->name, accept);
    const char *uid = value_text(live.body, "metadata.uid");
    edit->is_absent = kube_ok(&live) && edit->uid && !text_equal(edit->uid, uid);
    struct value *body =
        kube_ok(&live) && !edit->is_absent ? edit->change(arena, live.body, edit->context) : NULL;
    if (!body)
        return live;

    struct value *metadata = value_ensure(arena, body, "metadata");
    value_put_text(arena, metadata, "uid", uid);
    value_put_text(arena, metadata, "resourceVersion",
                   value_text(live.body, "metadata.resourceVersion"));
    struct kube_request request = {
        .method = edit->replaces ? "PUT" : "PATCH",
        .path = object_path(arena, edit->resource, edit->namespace, edit->name, edit->suffix),
        .body = body,
        .content_type = edit->replaces ? NULL : MERGE_PATCH,
        .accept = accept,
        .keep_warnings = true,
    };
    struct kube_reply reply = kube_fetch(arena, cluster->client, &request);
    if (edit->must_hold && kube_ok(&reply) && edit->change(arena, reply.body, edit->context)) {
        reply.status = 422;
        reply.message = "a mutating webhook or policy undid the change; find it with kubectl get "
                        "mutatingwebhookconfigurations, and exempt this object from it";
    }
    return reply;
}

bool edit_apply(struct cluster *cluster, struct edit *edit, struct failure *failure)
{
    struct arena *scratch = arena_new();
    struct kube_reply reply = try_edit(scratch, cluster, edit);
    for (unsigned conflicts = 0; reply.status == 409 && conflicts < MOST_CONFLICTS; conflicts++) {
        loop_sleep(clock_now() + backoff(conflicts / 4));
        arena_reset(scratch);
        reply = try_edit(scratch, cluster, edit);
    }
    edit->is_absent |= reply_says_absent(&reply);
    bool done = kube_ok(&reply) || edit->is_absent || failure_from(failure, &reply);
    arena_free(scratch);
    return done;
}

struct value *metadata_patch(struct arena *arena, const char *key, const struct value *value)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_copy(arena, value_ensure(arena, patch, "metadata"), key, value);
    return patch;
}

void patch_annotation(struct arena *arena, struct value *patch, const char *key, const char *text)
{
    struct value *annotations = value_ensure(arena, patch, "metadata.annotations");
    if (!value_put_text(arena, annotations, key, text))
        value_put(arena, annotations, key, VALUE_NULL);
}

struct value *delete_options(struct arena *arena, const char *uid, bool dry_run)
{
    struct value *options = value_new(arena, VALUE_OBJECT);
    if (uid)
        value_put_text(arena, value_ensure(arena, options, "preconditions"), "uid", uid);
    /* Where a DELETE has a body, the server ignores the dryRun in its query. */
    if (dry_run)
        value_put_text(arena, value_put(arena, options, "dryRun", VALUE_ARRAY), NULL, "All");
    return options;
}
