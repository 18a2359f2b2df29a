/*
 * What one entry installs at one destination is surely in one cluster; call that a part. Two parts
 * are put together if they have the same destination and environment, and no object in common.
 */
#include "cmd/nsaudit/judge/clusters.h"

#include "cmd/nsaudit/model/model.h"
#include "common/model/pod_template.h"

struct part {
    struct cluster cluster;
    const char *place;    /* parts with different places stay apart */
    struct map addresses; /* of its roots */
    struct map objects;   /* each object's key, to the root that has it */
};

struct parts {
    VEC(struct part *);
};

/* Two copies of a workload are two environments, even if their namespaces differ. */
static const char *identity_of(struct arena *arena, const struct found_root *found,
                               const struct value *object)
{
    const char *kind = value_text(object, "kind");
    const char *namespace =
        text_or(value_text(object, "metadata.namespace"), found->root.namespace);
    const char *name = text_or(value_text(object, "metadata.name"), "");
    if (!found->delivery && pod_template_of(kind, object))
        return text_format(arena, "%s %s", kind, name);
    return text_format(arena, "%s %s %s", kind, text_or(namespace, ""), name);
}

/* Returns false if the part has it already. */
static bool add_root(struct arena *arena, struct part *part, struct found_root *found)
{
    if (!map_add_key(arena, &part->addresses, address_key(arena, found)))
        return false;
    VEC_ADD(arena, &part->cluster.roots, found);
    FOR_EACH (document, &found->root.documents)
        if (!text_equal(value_text(document->object, "kind"), "Namespace"))
            map_set(arena, &part->objects, identity_of(arena, found, document->object), found);
    return true;
}

/* `parts` maps each destination to its part. */
static void add_with_children(struct arena *arena, struct map *parts, const char *destination,
                              struct found_root *found)
{
    if (found->delivery && found->delivery->cluster)
        destination = found->delivery->cluster;
    struct part *part = MAP_ENSURE(arena, parts, destination, struct part);
    if (!add_root(arena, part, found))
        return;
    FOR_EACH (child, &found->children)
        add_with_children(arena, parts, destination, *child);
}

static bool can_join(const struct part *whole, const struct part *part)
{
    if (!text_equal(whole->place, part->place))
        return false;
    FOR_EACH (object, &part->objects) {
        const struct found_root *other = map_get(&whole->objects, object->key);
        if (other && other != object->value)
            return false;
    }
    return true;
}

static void join(struct arena *arena, struct parts *wholes, struct part *part)
{
    FOR_EACH (whole, wholes) {
        if (!can_join(*whole, part))
            continue;
        FOR_EACH (found, &part->cluster.roots)
            add_root(arena, *whole, *found);
        return;
    }
    VEC_ADD(arena, wholes, part);
}

static void add_entry(struct arena *arena, struct parts *wholes, struct found_root *entry)
{
    const char *environment = environment_of(arena, entry->path);
    bool is_lone = !entry->delivery && !entry->children.count;
    bool is_assumed = is_lone && !*environment;
    /* A chart that nothing installs is meant for any cluster. */
    if (is_lone && entry->root.chart)
        environment = address_key(arena, entry);

    struct map parts = {0};
    add_with_children(arena, &parts, "", entry);
    FOR_EACH (each, &parts) {
        struct part *part = each->value;
        part->place = text_format(arena, "%d %s %s", is_assumed, environment, each->key);
        part->cluster.is_assumed = is_assumed;
        join(arena, wholes, part);
    }
}

struct clusters clusters_of(struct arena *arena, const struct found_roots *entries)
{
    struct parts wholes = {0};
    FOR_EACH (entry, entries)
        add_entry(arena, &wholes, *entry);
    struct clusters clusters = {0};
    FOR_EACH (whole, &wholes)
        VEC_ADD(arena, &clusters, &(*whole)->cluster);
    return clusters;
}
