#include "common/kube/discovery.h"

#include "common/base/escape.h"

#include <strings.h>

#define AGGREGATED(version)                                                                        \
    "application/json;g=apidiscovery.k8s.io;v=" version ";as=APIGroupDiscoveryList"

/* One request. Parts are joined in the order they were asked for, which keeps preference. */
struct discovery_part {
    struct discovery *discovery;
    struct kube_call *call;
    const char *group, *version; /* of a single API; NULL for /api and /apis */
    struct {
        VEC(struct resource);
    } resources;
};

static const char *index_key(struct arena *arena, const char *group, const char *version,
                             const char *name)
{
    return text_format(arena, "%s/%s/%s", text_or(group, ""), text_or(version, ""),
                       text_or(name, ""));
}

static void add_to_index(struct discovery *discovery, struct resource *resource,
                         const char *version)
{
    struct arena *arena = discovery->arena;
    const char *kind = index_key(arena, resource->group, version, resource->kind);
    if (!map_has(&discovery->by_kind, kind))
        map_set(arena, &discovery->by_kind, kind, resource);
    map_set(arena, &discovery->by_plural,
            index_key(arena, resource->group, version, resource->plural), resource);
}

static void join_parts(struct discovery *discovery)
{
    FOR_EACH (part, &discovery->parts) {
        FOR_EACH (resource, &(*part)->resources) {
            resource->preferred =
                !discovery_find_plural(discovery, resource->group, NULL, resource->plural);
            if (resource->preferred)
                add_to_index(discovery, resource, NULL);
            add_to_index(discovery, resource, resource->version);
            VEC_ADD(discovery->arena, &discovery->resources, resource);
        }
    }
    discovery->done = true;
}

static struct resource *add_resource(struct discovery_part *part, const char *group,
                                     const char *version, const char *plural, const char *kind,
                                     const struct value *entry)
{
    struct arena *arena = part->discovery->arena;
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
    struct arena *arena = part->discovery->arena;
    const char *group = text_or(value_text_copy(arena, item, "metadata.name"), "");
    FOR_EACH_ITEM (api, value_get(item, "versions")) {
        const char *version = text_or(value_text_copy(arena, api, "version"), "");
        if (text_equal(value_text(api, "freshness"), "Stale")) {
            VEC_ADD(arena, &part->discovery->stale, object_key(arena, group, version));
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
    struct arena *arena = part->discovery->arena;
    FOR_EACH_ITEM (entry, value_get(list, "resources"))
        if (!text_contains(value_text(entry, "name"), "/"))
            add_resource(part, part->group, part->version, value_text(entry, "name"),
                         value_text(entry, "kind"), entry);
    FOR_EACH_ITEM (entry, value_get(list, "resources")) {
        const char *name = value_text(entry, "name"), *subresource = text_after(name, "/");
        const char *parent = subresource ? text_before(arena, name, "/") : NULL;
        FOR_EACH (resource, &part->resources)
            if (parent && text_equal(resource->plural, parent))
                VEC_ADD(arena, &resource->subresources, text_copy(arena, subresource));
    }
}

static void on_reply(void *context, const struct kube_reply *reply);

static struct discovery_part *ask(struct discovery *discovery, const char *path, const char *accept)
{
    struct discovery_part *part = NEW(discovery->arena, struct discovery_part);
    part->discovery = discovery;
    part->call = kube_send(discovery->client,
                           &(struct kube_request){.path = path, .accept = accept}, on_reply, part);
    VEC_ADD(discovery->arena, &discovery->parts, part);
    discovery->open_parts++;
    return part;
}

static void ask_single_api(struct discovery *discovery, const char *group, const char *version)
{
    struct buf path = buf_new(discovery->arena);
    buf_add(&path, *group ? "/apis/" : "/api");
    buf_add_url_part(&path, group);
    buf_add_char(&path, '/');
    buf_add_url_part(&path, version);
    struct discovery_part *part = ask(discovery, buf_text(&path), NULL);
    part->group = text_copy(discovery->arena, group);
    part->version = text_copy(discovery->arena, version);
}

static bool read_root(struct discovery_part *part, const struct value *root)
{
    const char *kind = value_text(root, "kind");
    FOR_EACH_ITEM (group, value_get(root, "items"))
        read_aggregated_group(part, group);
    FOR_EACH_ITEM (version, value_get(root, "versions"))
        ask_single_api(part->discovery, "", text_or(version->text, ""));
    FOR_EACH_ITEM (group, value_get(root, "groups"))
        FOR_EACH_ITEM (api, value_get(group, "versions"))
            ask_single_api(part->discovery, text_or(value_text(group, "name"), ""),
                           text_or(value_text(api, "version"), ""));
    return TEXT_IS(kind, "APIGroupDiscoveryList", "APIVersions", "APIGroupList");
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct discovery_part *part = context;
    struct discovery *discovery = part->discovery;
    struct arena *arena = discovery->arena;
    part->call = NULL;
    if (part->version && kube_ok(reply)) {
        read_single_api(part, reply->body);
    } else if (part->version && reply->status) {
        if (reply->status != 404)
            VEC_ADD(arena, &discovery->stale, object_key(arena, part->group, part->version));
    } else if (!kube_ok(reply) || !read_root(part, reply->body)) {
        discovery->status = reply->status;
        discovery->is_transient = reply->is_transient;
        discovery->failure =
            text_copy(arena, text_or(reply->message, "this is not a Kubernetes API server"));
    }
    if (--discovery->open_parts == 0)
        join_parts(discovery);
}

struct discovery *discovery_start(struct arena *arena, struct client *client)
{
    static const char accept[] = AGGREGATED("v2") "," AGGREGATED("v2beta1") ",application/json";
    struct discovery *discovery = NEW(arena, struct discovery);
    discovery->arena = arena;
    discovery->client = client;
    ask(discovery, "/api", accept);
    ask(discovery, "/apis", accept);
    return discovery;
}

void discovery_cancel(struct discovery *discovery)
{
    if (!discovery)
        return;
    FOR_EACH (part, &discovery->parts) {
        kube_cancel((*part)->call);
        (*part)->call = NULL;
    }
}

static const struct resource *find(const struct map *index, const char *group, const char *version,
                                   const char *name)
{
    struct arena *scratch = arena_new();
    const struct resource *resource = map_get(index, index_key(scratch, group, version, name));
    arena_free(scratch);
    return resource;
}

const struct resource *discovery_find_kind(const struct discovery *discovery, const char *group,
                                           const char *version, const char *kind)
{
    return find(&discovery->by_kind, group, version, kind);
}

const struct resource *discovery_find_plural(const struct discovery *discovery, const char *group,
                                             const char *version, const char *plural)
{
    return find(&discovery->by_plural, group, version, plural);
}

bool discovery_is_stale(const struct discovery *discovery, const char *group)
{
    FOR_EACH (api, &discovery->stale)
        if (text_starts_with(*api, group) && (*api)[strlen(group)] == '/')
            return true;
    return false;
}

static bool is_word(const char *typed, size_t length, const char *word)
{
    return word && strncasecmp(typed, word, length) == 0 && !word[length];
}

bool resource_is_named(const struct resource *resource, const char *typed, bool *has_version)
{
    size_t length = strcspn(typed, ".");
    bool named = is_word(typed, length, resource->plural) ||
                 is_word(typed, length, resource->singular) ||
                 is_word(typed, length, resource->kind);
    FOR_EACH (short_name, &resource->short_names)
        named |= is_word(typed, length, *short_name);
    *has_version = false;
    if (!named || !length || !typed[length])
        return named && length;

    const char *rest = typed + length + 1;
    if (text_equal_ignoring_case(rest, resource->group))
        return true;
    length = strcspn(rest, ".");
    *has_version = rest[length] && is_word(rest, length, resource->version) &&
                   text_equal_ignoring_case(rest + length + 1, resource->group);
    return *has_version;
}
