#include "common/kube/loader.h"

#include "common/model/webhook_health.h"

/* A read on its way into a result. */
struct open_read {
    struct arena *arena;
    struct read_result *result;
    bool is_by_name;
    item_callback *on_item;
    void *context;
};

static struct open_read *open_read(struct arena *arena, const struct query *query, const char *verb,
                                   struct read_result *result)
{
    *result = (struct read_result){
        .permission = {.verb = verb, .resource = query->resource, .namespace = query->namespace},
    };
    struct open_read *read = NEW(arena, struct open_read);
    read->arena = arena;
    read->result = result;
    read->is_by_name = query->name != NULL;
    return read;
}

static void on_object(void *context, const struct kube_reply *reply)
{
    const struct open_read *read = context;
    read->result->status = reply->status;
    if (kube_ok(reply))
        read->result->object = value_copy(read->arena, reply->body);
    else if (!kube_says_absent(reply))
        read->result->failure = text_copy(read->arena, reply->message);
}

void read_object(struct arena *arena, struct client *client, struct query query,
                 struct read_result *result)
{
    struct kube_request request = {
        .path = object_path(arena, query.resource, query.namespace, query.name, NULL),
        .accept = query.metadata_only ? ACCEPT_METADATA : NULL,
        .skip = query_skip(&query),
        .keep_warnings = true,
    };
    kube_send(client, &request, on_object, open_read(arena, &query, "get", result));
}

static void on_listed_item(void *context, const struct value *item)
{
    const struct open_read *read = context;
    if (read->on_item) {
        read->on_item(read->context, item);
        return;
    }
    struct value *copy = value_copy(read->arena, item);
    VEC_ADD(read->arena, &read->result->items, copy);
    if (read->is_by_name)
        read->result->object = copy;
}

static void on_listed(void *context, struct listing *listing)
{
    const struct open_read *read = context;
    read->result->status = listing->status;
    read->result->failure = listing->failure;
}

void read_list(struct arena *arena, struct client *client, struct query query,
               item_callback *on_item, void *context, struct read_result *result)
{
    struct open_read *read = open_read(arena, &query, "list", result);
    read->on_item = on_item;
    read->context = context;
    struct listing *listing = list_start(arena, client, &query, on_listed_item, read);
    listing->on_done = on_listed;
}

const struct read_result *load_object(const struct loader *loader, struct query query)
{
    struct read_result *result = snapshot_open(loader->snapshot, read_key_of(&query));
    if (!result)
        return snapshot_find(loader->snapshot, read_key_of(&query));
    read_object(loader->snapshot->arena, loader->client, query, result);
    return result;
}

const struct read_result *load_each(const struct loader *loader, struct query query,
                                    item_callback *on_item, void *context)
{
    struct read_result *result = snapshot_open(loader->snapshot, read_key_of(&query));
    if (!result)
        return snapshot_find(loader->snapshot, read_key_of(&query));
    if (!query.page_size)
        query.page_size = loader->page_size;
    read_list(loader->snapshot->arena, loader->client, query, on_item, context, result);
    return result;
}

const struct read_result *load_list(const struct loader *loader, struct query query)
{
    return load_each(loader, query, NULL, NULL);
}

void load_webhooks(const struct loader *loader)
{
    load_list(loader, (struct query){.resource = &MUTATING_WEBHOOKS});
    load_list(loader, (struct query){.resource = &VALIDATING_WEBHOOKS});
}

void load_webhook_backend(const struct loader *loader, const struct webhook_address *address)
{
    if (!address->service)
        return;
    load_list(loader, webhook_service_query(address));
    load_list(loader, webhook_slices_query(loader->snapshot->arena, address));
}
