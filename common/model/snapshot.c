#include "common/model/snapshot.h"

#include "common/model/admission.h"

enum presence read_presence(const struct read_result *result)
{
    if (result->failure)
        return PRESENCE_UNKNOWN;
    return result->object || result->items.count ? PRESENCE_FOUND : PRESENCE_ABSENT;
}

bool read_is_forbidden(const struct read_result *result)
{
    struct arena *scratch = arena_new();
    struct admission admission = admission_classify(scratch, result->status, result->failure);
    arena_free(scratch);
    return admission.outcome == ADMISSION_FORBIDDEN;
}

const char *read_problem(struct arena *arena, const struct read_result *result)
{
    const struct access *permission = &result->permission;
    const char *failure = text_or(result->failure, "it was not found");
    if (!permission->resource)
        return failure;
    if (result->status == 403)
        return text_format(arena, "you lack the permission %s", access_describe(arena, permission));
    return text_format(arena, "%s cannot be read: %s", resource_name(arena, permission->resource),
                       failure);
}

struct read_key read_key_of(const struct query *query)
{
    return (struct read_key){
        .group = query->resource->group,
        .kind = query->resource->kind,
        .namespace = query->namespace,
        .name = query->name,
        .labels = query->labels,
    };
}

static const char *key_text(struct arena *arena, struct read_key key)
{
    return text_format(arena, "%s.%s/%s/%s?%s", text_or(key.kind, ""), text_or(key.group, ""),
                       text_or(key.namespace, ""), text_or(key.name, ""), text_or(key.labels, ""));
}

static struct read_result *look_up(const struct snapshot *snapshot, struct read_key key)
{
    struct arena *scratch = arena_new();
    struct read_result *result = map_get(&snapshot->results, key_text(scratch, key));
    arena_free(scratch);
    return result;
}

struct read_result *snapshot_open(struct snapshot *snapshot, struct read_key key)
{
    if (look_up(snapshot, key))
        return NULL;
    struct read_result *result = NEW(snapshot->arena, struct read_result);
    map_set(snapshot->arena, &snapshot->results, key_text(snapshot->arena, key), result);
    return result;
}

const struct read_result *snapshot_find(const struct snapshot *snapshot, struct read_key key)
{
    static const struct read_result unread = {.failure = "it was not read"};
    const struct read_result *result = look_up(snapshot, key);
    return result ? result : &unread;
}

const struct read_result *snapshot_get(const struct snapshot *snapshot,
                                       const struct resource *resource, const char *namespace,
                                       const char *name)
{
    struct query query = {.resource = resource, .namespace = namespace, .name = name};
    return snapshot_find(snapshot, read_key_of(&query));
}
