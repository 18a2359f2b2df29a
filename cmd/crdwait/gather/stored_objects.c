/* Lists the stored objects of a type, and sends each through the dry runs of its stored_check. */
#include "cmd/crdwait/gather/gather.h"

#include "cmd/crdwait/gather/dry_run.h"
#include "common/kube/list.h"
#include "common/model/patch.h"

struct type_run {
    struct client *client;
    struct stored_check *check;
};

struct object_run {
    const struct type_run *type;
    struct resource resource; /* at the version to try */
    const struct value *stored;
    struct stored_object object;
};

static void on_reply(void *context, const struct kube_reply *reply);

static void send_step(struct object_run *run)
{
    struct arena *arena = run->object.arena;
    struct client *client = run->type->client;
    if (run->object.step == STEP_END) {
        arena_free(arena);
        return;
    }
    if (run->object.step == STEP_UPDATE) {
        dry_run_send(client, DRY_TOUCH, &run->resource, run->stored, on_reply, run);
        return;
    }
    const char *namespace = value_text(run->stored, "metadata.namespace");
    struct value *object = object_as_new(arena, run->stored, namespace);
    if (run->object.step == STEP_NEW_NAME)
        value_put_text(arena, value_get(object, "metadata"), "name", unused_name(arena));
    dry_run_send(client, DRY_CREATE, &run->resource, object, on_reply, run);
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct object_run *run = context;
    struct stored_reply stored_reply = {
        .scratch = reply->arena,
        .step = run->object.step,
        .stored = run->stored,
        .status = reply->status,
        .message = without_quoted_objects(reply->arena, reply->message),
        .body = reply->body,
    };
    check_stored_reply(run->type->check, &run->object, &stored_reply);
    send_step(run);
}

/* If it cannot be read at its own version, it is tried as it was listed. */
static void on_read_again(void *context, const struct kube_reply *reply)
{
    struct object_run *run = context;
    if (kube_ok(reply))
        run->stored = value_copy(run->object.arena, reply->body);
    else
        run->resource = run->type->check->resource;
    send_step(run);
}

static void on_item(void *context, const struct value *item)
{
    const struct type_run *type = context;
    struct stored_check *check = type->check;
    if (object_is_terminating(item))
        return;
    check->checked++;
    struct arena *arena = arena_new();
    struct object_run *run = NEW(arena, struct object_run);
    *run = (struct object_run){
        .type = type,
        .resource = check->resource,
        .stored = value_copy(arena, item),
        .object = {.arena = arena, .step = stored_check_next(check, STEP_UPDATE)},
    };
    run->resource.version = stored_check_version(check, run->stored);
    if (text_equal(run->resource.version, check->resource.version)) {
        send_step(run);
        return;
    }
    struct kube_request request =
        kube_get_request(arena, &run->resource, value_text(item, "metadata.namespace"),
                         value_text(item, "metadata.name"), NULL);
    kube_send(type->client, &request, on_read_again, run);
}

static void on_listed(void *context, struct listing *listing)
{
    const struct type_run *type = context;
    if (listing->failure)
        report_unlisted(type->check, listing->status, listing->failure);
}

struct stored_check *stored_check_start(struct arena *arena, struct client *client,
                                        struct cache *cache, const struct target *target)
{
    struct stored_check *check = stored_check_new(arena, cache, target);
    if (!check)
        return NULL;
    struct type_run *type = NEW(arena, struct type_run);
    *type = (struct type_run){.client = client, .check = check};
    static const char *const nothing[] = {NULL};
    struct query query = {
        .resource = &check->resource, .namespace = cache->spec->given_namespace, .skip = nothing};
    struct listing *listing = list_start(arena, client, &query, on_item, type);
    listing->on_done = on_listed;
    return check;
}
