#include "cmd/safedrain/gather/batch.h"

#include "common/data/json.h"

/* So many gets take two round trips, which is less than the list of a large cluster. */
enum {
    MOST_GETS = 64
};

struct collected {
    struct batch_read read;
    const char *create; /* as text, which is far smaller */
    struct read_result *result;
    struct collected *same_object; /* an owner without a namespace is asked for from several */
    bool is_settled;
};

/* The reads of one type that are alike. */
struct group {
    struct arena *arena; /* the snapshot's */
    struct {
        VEC(struct collected *);
    } reads;
    struct map by_object;
    struct read_result list;
    struct map first_in; /* by namespace: the result of the read that went ahead */
};

static struct value *keep(struct arena *arena, const struct batch_read *read,
                          const struct value *object)
{
    return read->keep ? read->keep(arena, object) : value_copy(arena, object);
}

static void send_alone(const struct loader *loader, const struct batch_read *read,
                       struct read_result *result)
{
    struct query query = read->query;
    if (!query.name && !read->create) {
        query.page_size = loader->page_size;
        read_list(loader->snapshot->arena, loader->client, query, NULL, NULL, result);
        return;
    }
    struct arena *scratch = arena_new();
    struct kube_request request = {.skip = query_skip(&query), .keep_warnings = true};
    if (read->create) {
        request.method = "POST";
        request.path = collection_path(scratch, query.resource, query.namespace, "?dryRun=All");
        request.body = read->create;
        load_dry_run(loader, &request, result);
    } else {
        request.path = object_path(scratch, query.resource, query.namespace, query.name, NULL);
        request.accept = query.metadata_only ? ACCEPT_METADATA : NULL;
        load_reply(loader, &request, read->keep ? read->keep : value_copy, result);
    }
    arena_free(scratch);
}

static const char *verb_of(const struct batch_read *read)
{
    if (read->create)
        return "create";
    return read->query.name ? "get" : "list";
}

static const char *object_key_in(struct arena *arena, const struct query *query,
                                 const char *namespace, const char *name)
{
    return text_format(arena, "%s/%s", query->resource->namespaced ? text_or(namespace, "") : "",
                       query->name ? text_or(name, "") : "");
}

static struct group *group_for(struct batch *batch, const struct batch_read *read)
{
    const struct query *query = &read->query;
    struct arena *scratch = arena_new();
    const char *key =
        text_format(scratch, "%s %s %d%d", verb_of(read), resource_name(scratch, query->resource),
                    query->metadata_only, read->is_never_listed);
    struct group *group = MAP_ENSURE(batch->arena, &batch->groups, key, struct group);
    group->arena = batch->loader.snapshot->arena;
    arena_free(scratch);
    return group;
}

static void collect(struct batch *batch, const struct batch_read *read, struct read_result *result)
{
    if (!batch->arena)
        batch->arena = arena_new();
    struct arena *arena = batch->arena;
    struct group *group = group_for(batch, read);
    struct collected *collected = NEW(arena, struct collected);
    *collected = (struct collected){.read = *read, .result = result};
    struct query *query = &collected->read.query;
    query->name = text_copy(arena, query->name);
    if (read->create) {
        struct arena *scratch = arena_new();
        collected->create = text_copy(arena, json_format(scratch, read->create));
        collected->read.create = NULL;
        arena_free(scratch);
    }
    const char *key = object_key_in(arena, query, query->namespace, query->name);
    collected->same_object = map_get(&group->by_object, key);
    map_set(arena, &group->by_object, key, collected);
    VEC_ADD(arena, &group->reads, collected);
}

void batch_add(struct batch *batch, const struct batch_read *read, struct read_result *result)
{
    struct batch_read own = *read;
    own.query.namespace = text_copy(batch->loader.snapshot->arena, read->query.namespace);
    result->permission = (struct access){
        .verb = verb_of(read),
        .resource = read->query.resource,
        .namespace = own.query.namespace,
    };
    if (batch->collects)
        collect(batch, &own, result);
    else
        send_alone(&batch->loader, &own, result);
}

void batch_load(struct batch *batch, struct query query)
{
    struct read_result *result = snapshot_open(batch->loader.snapshot, read_key_of(&query));
    if (result)
        batch_add(batch, &(struct batch_read){.query = query}, result);
}

static void on_item(void *context, const struct value *item)
{
    const struct group *group = context;
    struct arena *scratch = arena_new();
    const char *key =
        object_key_in(scratch, &group->reads.items[0]->read.query,
                      value_text(item, "metadata.namespace"), value_text(item, "metadata.name"));
    for (struct collected *each = map_get(&group->by_object, key); each; each = each->same_object) {
        struct value *kept = keep(group->arena, &each->read, item);
        if (each->read.query.name)
            each->result->object = kept;
        else
            VEC_ADD(group->arena, &each->result->items, kept);
    }
    arena_free(scratch);
}

static void start_list(const struct batch *batch, struct group *group)
{
    const struct collected *first = group->reads.items[0];
    if (group->reads.count <= MOST_GETS || first->create || first->read.is_never_listed)
        return;
    struct query query = first->read.query;
    query.namespace = query.name = NULL;
    query.page_size = batch->loader.page_size;
    read_list(group->arena, batch->loader.client, query, on_item, group, &group->list);
}

static void settle_as(struct collected *collected, const struct read_result *other)
{
    struct read_result *result = collected->result;
    result->status = other->status;
    result->failure = other->failure;
    if (other->failure) {
        result->object = NULL;
        result->items = (struct values){0};
    }
    collected->is_settled = true;
}

static void send_collected(const struct batch *batch, struct collected *collected)
{
    struct arena *scratch = arena_new();
    struct batch_read read = collected->read;
    read.create = json_or_null(scratch, collected->create);
    send_alone(&batch->loader, &read, collected->result);
    collected->is_settled = true;
    arena_free(scratch);
}

/* One read in each namespace finds out whether the others are allowed. */
static void send_first_reads(const struct batch *batch, struct group *group)
{
    bool list_has_answered = group->list.permission.resource && !read_is_forbidden(&group->list);
    FOR_EACH (each, &group->reads) {
        struct collected *collected = *each;
        const char *namespace = text_or(collected->read.query.namespace, "");
        if (list_has_answered) {
            settle_as(collected, &group->list);
        } else if (!map_has(&group->first_in, namespace)) {
            map_set(batch->arena, &group->first_in, namespace, collected->result);
            send_collected(batch, collected);
        }
    }
}

static void send_other_reads(const struct batch *batch, const struct group *group)
{
    FOR_EACH (each, &group->reads) {
        struct collected *collected = *each;
        if (collected->is_settled)
            continue;
        const struct read_result *first =
            map_get(&group->first_in, text_or(collected->read.query.namespace, ""));
        if (read_is_forbidden(first))
            settle_as(collected, first);
        else
            send_collected(batch, collected);
    }
}

void batch_finish(struct batch *batch)
{
    struct client *client = batch->loader.client;
    FOR_EACH (entry, &batch->groups)
        start_list(batch, entry->value);
    kube_wait(client);
    FOR_EACH (entry, &batch->groups)
        send_first_reads(batch, entry->value);
    kube_wait(client);
    FOR_EACH (entry, &batch->groups)
        send_other_reads(batch, entry->value);
    kube_wait(client);
    arena_free(batch->arena);
    batch->arena = NULL;
    batch->groups = (struct map){0};
}
