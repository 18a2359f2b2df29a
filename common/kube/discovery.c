#include "common/kube/discovery.h"

#include "common/base/escape.h"

#define AGGREGATED(version)                                                                        \
    "application/json;g=apidiscovery.k8s.io;v=" version ";as=APIGroupDiscoveryList"

/* The result comes first, so that a pointer to it is also one to its reader. */
struct discovery_reader {
    struct discovery result;
    struct client *client;
    struct {
        VEC(struct discovery_part *);
    } parts;
    size_t open_parts;
};

/* One request. Parts are joined in the order they were asked for, which keeps preference. */
struct discovery_part {
    struct discovery_reader *reader;
    struct kube_call *call;
    const char *group, *version; /* of a single API; NULL for /api and /apis */
    struct {
        VEC(struct resource);
    } resources;
};

static void join_parts(struct discovery_reader *reader)
{
    FOR_EACH (part, &reader->parts)
        FOR_EACH (resource, &(*part)->resources)
            discovery_add(&reader->result, resource);
    reader->result.done = true;
}

static struct resource *add_resource(struct discovery_part *part, const char *group,
                                     const char *version, const char *plural, const char *kind,
                                     const struct value *entry)
{
    struct arena *arena = part->reader->result.arena;
    struct resource resource = {
        .group = group,
        .version = version,
        .plural = text_copy(arena, text_or(plural, "")),
        .kind = text_copy(arena, text_or(kind, "")),
        .namespaced = value_is_true(entry, "namespaced") ||
                      text_equal(value_text(entry, "scope"), "Namespaced"),
        .singular = text_copy(arena, text_or(value_text(entry, "singularResource"),
                                             value_text(entry, "singularName"))),
        .short_names = value_strings(arena, entry, "shortNames"),
        .verbs = value_strings(arena, entry, "verbs"),
    };
    VEC_ADD(arena, &part->resources, resource);
    return VEC_LAST(&part->resources);
}

static void read_aggregated_group(struct discovery_part *part, const struct value *item)
{
    struct arena *arena = part->reader->result.arena;
    const char *group = text_or(value_text_copy(arena, item, "metadata.name"), "");
    FOR_EACH_ITEM (api, value_get(item, "versions")) {
        const char *version = text_or(value_text_copy(arena, api, "version"), "");
        if (text_equal(value_text(api, "freshness"), "Stale")) {
            VEC_ADD(arena, &part->reader->result.stale, object_key(arena, group, version));
            continue;
        }
        FOR_EACH_ITEM (entry, value_get(api, "resources")) {
            const char *kind = value_text(entry, "responseKind.kind");
            if (text_is_empty(kind)) /* it is listed only as the parent of subresources */
                continue;
            struct resource *resource =
                add_resource(part, group, version, value_text(entry, "resource"), kind, entry);
            FOR_EACH_ITEM (subresource, value_get(entry, "subresources"))
                VEC_ADD(arena, &resource->subresources,
                        value_text_copy(arena, subresource, "subresource"));
        }
    }
}

static void read_single_api(struct discovery_part *part, const struct value *list)
{
    struct arena *arena = part->reader->result.arena;
    FOR_EACH_ITEM (entry, value_get(list, "resources"))
        if (!text_contains(value_text(entry, "name"), "/"))
            add_resource(part, part->group, part->version, value_text(entry, "name"),
                         value_text(entry, "kind"), entry);
    FOR_EACH_ITEM (entry, value_get(list, "resources")) {
        const char *name = value_text(entry, "name");
        const char *subresource = text_after(name, "/");
        if (!subresource)
            continue;
        const char *parent = text_before(arena, name, "/");
        FOR_EACH (resource, &part->resources)
            if (text_equal(resource->plural, parent))
                VEC_ADD(arena, &resource->subresources, text_copy(arena, subresource));
    }
}

static void on_reply(void *context, const struct kube_reply *reply);

static struct discovery_part *ask(struct discovery_reader *reader, const char *path,
                                  const char *accept)
{
    struct discovery_part *part = NEW(reader->result.arena, struct discovery_part);
    part->reader = reader;
    part->call = kube_send(reader->client, &(struct kube_request){.path = path, .accept = accept},
                           on_reply, part);
    VEC_ADD(reader->result.arena, &reader->parts, part);
    reader->open_parts++;
    return part;
}

static void ask_single_api(struct discovery_reader *reader, const char *group, const char *version)
{
    struct buf path = buf_new(reader->result.arena);
    buf_add(&path, *group ? "/apis/" : "/api");
    buf_add_url_part(&path, group);
    buf_add_char(&path, '/');
    buf_add_url_part(&path, version);
    struct discovery_part *part = ask(reader, buf_text(&path), NULL);
    part->group = text_copy(reader->result.arena, group);
    part->version = text_copy(reader->result.arena, version);
}

static bool is_root(const struct value *body)
{
    return TEXT_IS(value_text(body, "kind"), "APIGroupDiscoveryList", "APIVersions",
                   "APIGroupList");
}

static void read_root(struct discovery_part *part, const struct value *root)
{
    FOR_EACH_ITEM (group, value_get(root, "items"))
        read_aggregated_group(part, group);
    FOR_EACH_ITEM (version, value_get(root, "versions"))
        ask_single_api(part->reader, "", text_or(version->text, ""));
    FOR_EACH_ITEM (group, value_get(root, "groups"))
        FOR_EACH_ITEM (api, value_get(group, "versions"))
            ask_single_api(part->reader, text_or(value_text(group, "name"), ""),
                           text_or(value_text(api, "version"), ""));
}

static void set_failed(struct discovery *discovery, const struct kube_reply *reply)
{
    discovery->status = reply->status;
    discovery->is_transient = reply->is_transient;
    discovery->failure =
        text_copy(discovery->arena, text_or(reply->message, "this is not a Kubernetes API server"));
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct discovery_part *part = context;
    struct discovery *discovery = &part->reader->result;
    struct arena *arena = discovery->arena;
    part->call = NULL;
    if (part->version && kube_ok(reply)) {
        read_single_api(part, reply->body);
    } else if (part->version && reply->status) {
        VEC_ADD(arena, &discovery->stale, object_key(arena, part->group, part->version));
    } else if (kube_ok(reply) && is_root(reply->body)) {
        read_root(part, reply->body);
    } else {
        set_failed(discovery, reply);
    }
    part->reader->open_parts--;
    if (!part->reader->open_parts)
        join_parts(part->reader);
}

struct discovery *discovery_start(struct arena *arena, struct client *client)
{
    static const char accept[] = AGGREGATED("v2") "," AGGREGATED("v2beta1") ",application/json";
    struct discovery_reader *reader = NEW(arena, struct discovery_reader);
    reader->result.arena = arena;
    reader->client = client;
    ask(reader, "/api", accept);
    ask(reader, "/apis", accept);
    return &reader->result;
}

void discovery_cancel(struct discovery *discovery)
{
    if (!discovery)
        return;
    struct discovery_reader *reader = (struct discovery_reader *)discovery;
    FOR_EACH (part, &reader->parts) {
        kube_cancel((*part)->call);
        (*part)->call = NULL;
    }
}
