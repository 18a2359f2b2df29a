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
    struct arena *arena;
    const struct type_run *type;
    const struct value *stored;
    enum stored_step step;
};

static void on_reply(void *context, const struct kube_reply *reply);

static void send_step(struct object_run *run)
{
    struct client *client = run->type->client;
    const struct resource *resource = &run->type->check->resource;
    if (run->step == STEP_UPDATE) {
        dry_run_send(client, DRY_TOUCH, resource, run->stored, on_reply, run);
        return;
    }
    const char *namespace = value_text(run->stored, "metadata.namespace");
    struct value *object = object_as_new(run->arena, run->stored, namespace);
    if (run->step == STEP_NEW_NAME)
        value_put_text(run->arena, value_get(object, "metadata"), "name", unused_name(run->arena));
    dry_run_send(client, DRY_CREATE, resource, object, on_reply, run);
}

static void go_on_from(struct object_run *run, enum stored_step step)
{
    run->step = stored_check_next(run->type->check, step);
    if (run->step == STEP_END)
        arena_free(run->arena);
    else
        send_step(run);
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct object_run *run = context;
    struct stored_reply stored_reply = {
        .scratch = reply->arena,
        .step = run->step,
        .stored = run->stored,
        .status = reply->status,
        .message = reply->message,
        .body = reply->body,
    };
    bool has_finding = check_stored_reply(run->type->check, &stored_reply);
    if (has_finding)
        go_on_from(run, STEP_END);
    else
        go_on_from(run, run->step + 1);
}

static void on_item(void *context, const struct value *item)
{
    const struct type_run *type = context;
    if (object_is_terminating(item))
        return;
    type->check->checked++;
    struct arena *arena = arena_new();
    struct object_run *run = NEW(arena, struct object_run);
    *run = (struct object_run){.arena = arena, .type = type, .stored = value_copy(arena, item)};
    go_on_from(run, STEP_UPDATE);
}

static void on_listed(void *context, struct listing *listing)
{
    const struct type_run *type = context;
    if (listing->failure)
        report_unlisted(type->check, listing->failure);
}

struct stored_check *stored_check_start(struct arena *arena, struct client *client,
                                        struct cache *cache, const struct target *target)
{
    struct stored_check *check = stored_check_new(arena, cache, target);
    if (!check)
        return NULL;
    struct type_run *type = NEW(arena, struct type_run);
    *type = (struct type_run){.client = client, .check = check};
    struct query query = {.resource = &check->resource, .namespace = cache->spec->given_namespace};
    struct listing *listing = list_start(arena, client, &query, on_item, type);
    listing->on_done = on_listed;
    return check;
}
