#include "cmd/crdwait/model/targets.h"

#include "common/base/suggest.h"

#include <ctype.h>

static const struct wanted_type selected_type;

static bool looks_like_version(const char *text)
{
    return text && text[0] == 'v' && isdigit((unsigned char)text[1]);
}

static bool wanted_type_fits(const struct wanted_type *wanted, const struct resource *resource,
                             bool *has_version)
{
    *has_version = false;
    if (wanted->typed)
        return resource_is_named(resource, wanted->typed, has_version);
    return text_equal(resource->group, wanted->group) && text_equal(resource->kind, wanted->kind);
}

/* The served types that fit. A built-in one must not stand in for a CRD of the same kind. */
static struct strings served_names(struct arena *arena, const struct discovery *discovery,
                                   const struct wanted_type *wanted, const char **version)
{
    struct strings names = {0};
    bool names_group = !wanted->typed || text_contains(wanted->typed, ".");
    FOR_EACH (entry, &discovery->resources) {
        bool has_version;
        if (!wanted_type_fits(wanted, *entry, &has_version) ||
            (!names_group && is_builtin_group((*entry)->group)))
            continue;
        strings_add_once(arena, &names, resource_name(arena, *entry));
        if (has_version)
            *version = (*entry)->version;
    }
    return names;
}

static bool is_plural_of(struct arena *arena, const char *plural, const char *word)
{
    const char *stem =
        text_ends_with(word, "y") ? text_copy_bytes(arena, word, strlen(word) - 1) : word;
    return TEXT_IS(plural, word, text_format(arena, "%ss", word), text_format(arena, "%ses", word),
                   text_format(arena, "%sies", stem));
}

/* A CRD that is not served is not in discovery, and the index has no kinds, so guess the plural. */
static struct strings unserved_names(struct arena *arena, struct cache *cache, const char *name)
{
    struct strings names = {0};
    const char *word = text_before(arena, name, "."), *group = text_after(name, ".");
    FOR_EACH (entry, &cache_crd_index(cache)->objects)
        if ((!group || text_equal(text_after(entry->key, "."), group)) &&
            is_plural_of(arena, text_before(arena, entry->key, "."), word))
            VEC_ADD(arena, &names, entry->key);
    return names;
}

static void look_up(struct cache *cache, struct target *target, const char *name)
{
    target->name = name;
    target->lookup = cache_get(cache, (struct query){&CRDS, .name = name});
    target->live_crd = collection_only(target->lookup);
}

/* "widgets.v9.example.com" names a version, unless a CRD has just that name. */
static const char *take_version(struct arena *arena, const char *name, const char **version)
{
    const char *rest = text_after(name, "."), *group = text_after(rest, ".");
    if (!looks_like_version(rest) || !text_contains(group, "."))
        return name;
    *version = text_before(arena, rest, ".");
    return text_format(arena, "%s.%s", text_before(arena, name, "."), group);
}

static void find_by_other_names(struct arena *arena, struct cache *cache, struct target *target)
{
    const struct wanted_type *wanted = target->wanted;
    struct strings names = served_names(arena, cache->discovery, wanted, &target->version);
    if (!names.count) {
        const char *version = NULL;
        const char *name = take_version(arena, text_lower(arena, target->name), &version);
        target->version = version;
        if (version) {
            struct wanted_type unversioned = {.typed = name};
            names = served_names(arena, cache->discovery, &unversioned, &version);
            target->name = name;
        }
        if (!names.count)
            names = unserved_names(arena, cache, name);
    }
    if (names.count == 1)
        look_up(cache, target, names.items[0]);
    else
        target->ambiguous_matches = names;
}

static void describe_from_discovery(struct arena *arena, const struct discovery *discovery,
                                    struct target *target)
{
    const char *plural = text_before(arena, target->name, "."),
               *group = text_after(target->name, ".");
    FOR_EACH (entry, &discovery->resources) {
        if (!text_equal((*entry)->plural, plural) || !text_equal((*entry)->group, group))
            continue;
        if (!target->is_known)
            target->resource = **entry;
        target->is_known = true;
        VEC_ADD(arena, &target->versions, (*entry)->version);
    }
}

static void describe(struct arena *arena, const struct cache *cache, struct target *target)
{
    if (target->live_crd) {
        target->is_known = true;
        target->resource = target->live_crd->crd.resource;
        target->versions = target->live_crd->crd.served_versions;
    } else if (target->lookup) {
        describe_from_discovery(arena, cache->discovery, target);
        target->has_no_crd = target->is_known && (target->lookup->state == COLLECTION_KNOWN ||
                                                  is_builtin_group(target->resource.group));
    }
    if (target->wanted->user_objects.count)
        target->resource.version = target->wanted->user_objects.items[0].version;
    target->resource.version = text_or(target->version, target->resource.version);
    target->label = !target->version
                        ? target->name
                        : text_format(arena, "%s.%s.%s", text_before(arena, target->name, "."),
                                      target->version, text_after(target->name, "."));
}

static const char *kind_name(struct arena *arena, const char *kind, const char *group)
{
    return text_format(arena, "%s%s%s", kind, *group ? "." : "", group);
}

static struct target resolve_wanted(struct arena *arena, struct cache *cache,
                                    const struct wanted_type *wanted)
{
    const char *given = text_or(wanted->crd_name, wanted->typed);
    const char *name = given ? given : kind_name(arena, wanted->kind, wanted->group);
    struct target target = {name, .wanted = wanted};
    if (text_contains(text_after(given, "."), ".") && text_equal(given, text_lower(arena, given)))
        look_up(cache, &target, given);

    bool settled = wanted->crd_name || target.live_crd ||
                   (target.lookup && target.lookup->state == COLLECTION_LOADING);
    if (cache->discovery && !settled)
        find_by_other_names(arena, cache, &target);
    /* A name may be typed loosely, but an object's kind must be exact. */
    if (!given && target.live_crd && !text_equal(target.live_crd->crd.resource.kind, wanted->kind))
        target = (struct target){name, .wanted = wanted};
    if (cache->discovery)
        describe(arena, cache, &target);
    return target;
}

static bool is_swept(const struct wait_spec *spec, const char *name, const struct labels *labels)
{
    return selector_matches(&spec->selector, labels) &&
           (!spec->groups.count || strings_contain(&spec->groups, text_after(name, ".")));
}

/* The CRDs that match, and for --group also the types that an aggregated API serves in it. */
static struct strings swept_names(struct arena *arena, struct cache *cache)
{
    const struct wait_spec *spec = cache->spec;
    const struct collection *index = cache_crd_index(cache);
    struct strings names = {0};
    FOR_EACH (entry, &index->objects)
        if (is_swept(spec, entry->key, &((const struct metadata *)entry->value)->labels))
            VEC_ADD(arena, &names, entry->key);
    if (cache->discovery && index->state == COLLECTION_KNOWN && !spec->selector.count)
        FOR_EACH (entry, &cache->discovery->resources)
            if (strings_contain(&spec->groups, (*entry)->group))
                strings_add_once(arena, &names, resource_name(arena, *entry));
    strings_sort(&names);
    return names;
}

/* Stands in for the CRDs that have yet to match. `group` may be NULL. */
static struct target unmatched_sweep(struct arena *arena, struct cache *cache, const char *group)
{
    const struct selector *selector = &cache->spec->selector;
    struct strings flags = {0};
    if (selector->count)
        VEC_ADD(arena, &flags, text_format(arena, "-l %s", selector_format(arena, selector)));
    if (group)
        VEC_ADD(arena, &flags, text_format(arena, "--group %s", group));
    const char *label = flags.count ? strings_join(arena, &flags, " ") : "--all";
    return (struct target){label,
                           label,
                           &selected_type,
                           .lookup = cache_crd_index(cache),
                           .is_unmatched_selection = true,
                           .unmatched_group = group};
}

static void add_swept(struct arena *arena, struct cache *cache, struct targets *targets,
                      struct map *seen)
{
    struct strings names = swept_names(arena, cache), groups = {0};
    FOR_EACH (name, &names) {
        struct target target = {.wanted = &selected_type};
        strings_add_once(arena, &groups, text_after(*name, "."));
        look_up(cache, &target, *name);
        if (cache->discovery)
            describe(arena, cache, &target);
        if (map_add_key(arena, seen, *name))
            VEC_ADD(arena, targets, target);
    }
    FOR_EACH (group, &cache->spec->groups)
        if (!strings_contain(&groups, *group))
            VEC_ADD(arena, targets, unmatched_sweep(arena, cache, *group));
    if (!names.count && !cache->spec->groups.count)
        VEC_ADD(arena, targets, unmatched_sweep(arena, cache, NULL));
}

struct targets targets_resolve(struct arena *arena, struct cache *cache)
{
    struct targets targets = {0};
    struct map seen = {0};
    cache->incomplete |= !cache->discovery;
    FOR_EACH (wanted, cache->spec) {
        struct target target = resolve_wanted(arena, cache, wanted);
        /* A misspelt kind can read like the name of the real CRD, and must not hide behind it. */
        if (map_add_key(arena, &seen, text_or(target.label, target.name)) ||
            (wanted->user_objects.count && !target.is_known))
            VEC_ADD(arena, &targets, target);
    }
    if (cache->spec->selects_crds)
        add_swept(arena, cache, &targets, &seen);
    return targets;
}

struct object_ref target_ref(struct arena *arena, const struct target *target)
{
    if (target->has_no_crd)
        return (struct object_ref){.name = target->name};
    return resource_ref(arena, &CRDS, NULL, target->is_unmatched_selection ? NULL : target->name);
}

static void add_spelling(struct arena *arena, struct map *owners, const char *spelling,
                         const char *group, const char *owner)
{
    if (!text_is_empty(spelling))
        map_set(arena, owners, group ? text_format(arena, "%s.%s", spelling, group) : spelling,
                text_copy(arena, owner));
}

static const char *nearest_kind(struct arena *arena, const struct discovery *discovery,
                                const char *name)
{
    struct strings kinds = {0};
    FOR_EACH (entry, &discovery->resources)
        VEC_ADD(arena, &kinds, kind_name(arena, (*entry)->kind, (*entry)->group));
    return nearest_name(name, &kinds);
}

const char *target_nearest_name(struct arena *arena, struct cache *cache,
                                const struct target *target)
{
    if (target->wanted->user_objects.count)
        return nearest_kind(arena, cache->discovery, target->name);

    bool has_group = text_contains(target->name, ".");
    struct map owners = {0};
    FOR_EACH (entry, &cache_crd_index(cache)->objects) {
        const char *group = text_after(entry->key, ".");
        if (target->is_unmatched_selection)
            add_spelling(arena, &owners, group, NULL, group);
        else
            add_spelling(arena, &owners, text_before(arena, entry->key, "."),
                         has_group ? group : NULL, entry->key);
    }
    FOR_EACH (entry, &cache->discovery->resources) {
        const struct resource *resource = *entry;
        if (is_builtin_group(resource->group) || target->is_unmatched_selection)
            continue;
        add_spelling(arena, &owners, resource->plural, has_group ? resource->group : NULL,
                     resource_name(arena, resource));
        add_spelling(arena, &owners, resource->kind, has_group ? resource->group : NULL,
                     resource_name(arena, resource));
    }
    struct strings spellings = {0};
    FOR_EACH (entry, &owners)
        VEC_ADD(arena, &spellings, entry->key);
    const char *typed = text_or(target->unmatched_group, target->name);
    const char *nearest = map_get(&owners, nearest_name(typed, &spellings));
    return text_equal(nearest, typed) ? NULL : nearest;
}

bool type_is_served(struct arena *arena, const char *name, const struct discovery *discovery)
{
    const char *version;
    return served_names(arena, discovery, &(struct wanted_type){.typed = name}, &version).count > 0;
}
