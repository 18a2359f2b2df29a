#include "common/kube/edit.h"

enum {
    MOST_CONFLICTS = 30,
    CONFLICTS_PER_BACKOFF = 4
};

bool failure_from(struct failure *failure, const struct kube_reply *reply)
{
    failure->status = reply->status;
    return error_set(&failure->err, "%s", text_or(reply->message, "an unexpected success"));
}

static const char *accepted_form(const struct edit *edit)
{
    return edit->metadata_only ? ACCEPT_METADATA : NULL;
}

struct kube_request edit_read_request(struct arena *arena, const struct edit *edit)
{
    return kube_get_request(arena, edit->resource, edit->namespace, edit->name,
                            accepted_form(edit));
}

struct kube_request edit_write_request(struct arena *arena, const struct edit *edit,
                                       const struct value *live, struct value *body)
{
    struct value *metadata = value_ensure(arena, body, "metadata");
    value_put_text(arena, metadata, "uid", value_text(live, "metadata.uid"));
    value_put_text(arena, metadata, "resourceVersion",
                   value_text(live, "metadata.resourceVersion"));
    return (struct kube_request){
        .method = edit->replaces ? "PUT" : "PATCH",
        .path = object_path(arena, edit->resource, edit->namespace, edit->name, edit->suffix),
        .body = body,
        .content_type = edit->replaces ? NULL : MERGE_PATCH,
        .accept = accepted_form(edit),
        .keep_warnings = true,
    };
}

static struct kube_reply try_edit(struct arena *arena, struct client *client, struct edit *edit)
{
    struct kube_request request = edit_read_request(arena, edit);
    struct kube_reply live = kube_fetch(arena, client, &request);
    if (!kube_ok(&live))
        return live;
    edit->may_have_written = false;
    edit->is_absent = edit->uid && !text_equal(edit->uid, value_text(live.body, "metadata.uid"));
    if (edit->is_absent)
        return live;
    struct value *body = edit->change(arena, live.body, edit->context);
    if (!body)
        return live;

    request = edit_write_request(arena, edit, live.body, body);
    struct kube_reply reply = kube_fetch(arena, client, &request);
    if (kube_ok(&reply) || reply.repeated || !reply.status)
        edit->may_have_written = true;
    if (!edit->must_hold || !kube_ok(&reply))
        return reply;
    if (edit->change(arena, reply.body, edit->context)) {
        reply.status = 422;
        reply.message = "a mutating webhook or policy undid the change; find it with kubectl get "
                        "mutatingwebhookconfigurations, and exempt this object from it";
    }
    return reply;
}

/* With `is_scratch`, each try frees what the try before it has read. */
static struct kube_reply try_past_conflicts(struct arena *arena, bool is_scratch,
                                            struct client *client, struct edit *edit)
{
    edit->is_absent = false;
    edit->may_have_written = false;
    struct kube_reply reply = try_edit(arena, client, edit);
    for (unsigned conflicts = 0; reply.status == 409 && conflicts < MOST_CONFLICTS; conflicts++) {
        millis next_try = clock_now() + backoff(conflicts / CONFLICTS_PER_BACKOFF);
        loop_sleep(MIN(next_try, client->deadline));
        if (is_scratch)
            arena_reset(arena);
        reply = try_edit(arena, client, edit);
    }
    if (kube_says_absent(&reply))
        edit->is_absent = true;
    return reply;
}

struct kube_reply edit_send(struct arena *arena, struct client *client, struct edit *edit)
{
    return try_past_conflicts(arena, false, client, edit);
}

bool edit_apply(struct client *client, struct edit *edit, struct failure *failure)
{
    struct arena *scratch = arena_new();
    struct kube_reply reply = try_past_conflicts(scratch, true, client, edit);
    bool done = kube_ok(&reply) || edit->is_absent;
    if (!done)
        failure_from(failure, &reply);
    arena_free(scratch);
    return done;
}
