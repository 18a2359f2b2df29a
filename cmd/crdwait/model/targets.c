#include "cmd/crdwait/model/targets.h"

#include "common/base/suggest.h"

#include <ctype.h>

/* For the targets of -l, --group and --all, which nobody named. */
static const struct wanted_type selected_type;

static bool looks_like_version(const char *text)
{
    return text && text[0] == 'v' && isdigit((unsigned char)text[1]);
}

/* The served types that a name can mean. A built-in type must not stand in for a CRD. */
static struct strings served_names(struct arena *arena, const struct discovery *discovery,
                                   const char *typed)
{
    struct strings all = discovery_names_for(arena, discovery, typed);
    if (text_contains(typed, "."))
        return all;
    struct strings custom = {0};
    FOR_EACH (name, &all)
        if (!group_is_built_in(text_after(*name, ".")))
            VEC_ADD(arena, &custom, *name);
    return custom;
}

static struct strings names_of_kind(struct arena *arena, const struct discovery *discovery,
                                    const struct wanted_type *wanted)
{
    struct strings names = {0};
    FOR_EACH (entry, &discovery->resources)
        if (text_equal((*entry)->group, wanted->group) && text_equal((*entry)->kind, wanted->kind))
            strings_add_once(arena, &names, resource_name(arena, *entry));
    return names;
}

/* The served version that a name such as "widgets.v1.example.com" gives, or NULL. */
static const char *served_version(const struct discovery *discovery, const char *typed)
{
    FOR_EACH (entry, &discovery->resources) {
        bool has_version;
        if (!resource_is_named(*entry, typed, &has_version))
            continue;
        if (has_version)
            return (*entry)->version;
    }
    return NULL;
}

/* A CRD that is not served is not in discovery, and the index has no kinds, so guess the plural. */
static struct strings unserved_names(struct arena *arena, struct cache *cache, const char *name)
{
    const struct collection *index = cache_crd_index(cache);
    const char *word = text_before(arena, name, ".");
    const char *group = text_after(name, ".");
    struct strings names = {0};
    FOR_EACH (entry, &index->objects) {
        if (group && !text_equal(text_after(entry->key, "."), group))
            continue;
        if (is_singular_or_plural(text_before(arena, entry->key, "."), word))
            VEC_ADD(arena, &names, entry->key);
    }
    return names;
}

static void look_up(struct cache *cache, struct target *target, const char *name)
{
    target->name = name;
    target->lookup = cache_crd(cache, name);
    target->live_crd = collection_only(target->lookup);
}

/* "widgets.v9.example.com" names a version, unless a CRD has just that name. */
static const char *take_version(struct arena *arena, const char *name, const char **version)
{
    const char *rest = text_after(name, ".");
    const char *group = text_after(rest, ".");
    if (!looks_like_version(rest) || !text_contains(group, "."))
        return name;
    *version = text_before(arena, rest, ".");
    return text_format(arena, "%s.%s", text_before(arena, name, "."), group);
}

/* For a name that discovery lacks: its version, or its whole CRD, may not be served. */
static struct strings names_beyond_discovery(struct arena *arena, struct cache *cache,
                                             struct target *target)
{
    const char *name = take_version(arena, text_lower(arena, target->name), &target->version);
    if (target->version) {
        target->name = name;
        struct strings names = served_names(arena, cache->discovery, name);
        if (names.count)
            return names;
    }
    return unserved_names(arena, cache, name);
}

static void find_by_other_names(struct arena *arena, struct cache *cache, struct target *target)
{
    const struct wanted_type *wanted = target->wanted;
    struct strings names;
    if (wanted->typed) {
        names = served_names(arena, cache->discovery, wanted->typed);
        target->version = served_version(cache->discovery, wanted->typed);
    } else {
        names = names_of_kind(arena, cache->discovery, wanted);
    }
    if (!names.count)
        names = names_beyond_discovery(arena, cache, target);
    if (names.count == 1)
        look_up(cache, target, names.items[0]);
    else
        target->ambiguous_matches = names;
}

static void describe_from_discovery(struct arena *arena, const struct discovery *discovery,
                                    struct target *target)
{
    const char *plural = text_before(arena, target->name, ".");
    const char *group = text_after(target->name, ".");
    FOR_EACH (entry, &discovery->resources) {
        if (!text_equal((*entry)->plural, plural) || !text_equal((*entry)->group, group))
            continue;
        if (!target->is_known)
            target->resource = **entry;
        target->is_known = true;
        VEC_ADD(arena, &target->versions, (*entry)->version);
    }
    target->all_versions = target->versions;
}

static void describe(struct arena *arena, const struct cache *cache, struct target *target)
{
    if (target->live_crd) {
        target->is_known = true;
        target->resource = target->live_crd->crd.resource;
        target->versions = target->live_crd->crd.served_versions;
        FOR_EACH (version, &target->live_crd->crd.versions)
            VEC_ADD(arena, &target->all_versions, version->name);
    } else if (target->lookup) {
        describe_from_discovery(arena, cache->discovery, target);
        bool crd_is_absent = collection_is_known(target->lookup);
        if (target->is_known)
            target->has_no_crd = crd_is_absent || group_is_built_in(target->resource.group);
    }

    target->label = target->name;
    if (target->version) {
        target->resource.version = target->version;
        const char *plural = text_before(arena, target->name, ".");
        target->label = kind_name(arena, text_format(arena, "%s.%s", plural, target->version),
                                  text_after(target->name, "."));
    } else if (target->wanted->user_objects.count) {
        target->resource.version = target->wanted->user_objects.items[0].version;
    }
}

const char *kind_name(struct arena *arena, const char *kind, const char *group)
{
    return text_is_empty(group) ? kind : text_format(arena, "%s.%s", kind, group);
}

/* The name of a CRD is in lower case, and its group has a dot. */
static bool may_be_crd_name(struct arena *arena, const char *name)
{
    return text_contains(text_after(name, "."), ".") && text_equal(name, text_lower(arena, name));
}

static bool needs_other_names(const struct target *target)
{
    if (target->wanted->crd_name || target->live_crd)
        return false;
    return !target->lookup || !target->lookup->is_loading;
}

static struct target resolve_wanted(struct arena *arena, struct cache *cache,
                                    const struct wanted_type *wanted)
{
    const char *given = text_or(wanted->crd_name, wanted->typed);
    const struct target unresolved = {
        .name = given ? given : kind_name(arena, wanted->kind, wanted->group),
        .wanted = wanted,
    };
    struct target target = unresolved;
    if (may_be_crd_name(arena, given))
        look_up(cache, &target, given);
    if (!cache->discovery)
        return target;

    if (needs_other_names(&target))
        find_by_other_names(arena, cache, &target);
    /* A name may be typed loosely, but an object's kind must be exact. */
    if (!given && target.live_crd && !text_equal(target.live_crd->crd.resource.kind, wanted->kind))
        target = unresolved;
    describe(arena, cache, &target);
    return target;
}

static bool is_selected(const struct wait_spec *spec, const struct metadata *crd)
{
    if (spec->groups.count && !strings_contain(&spec->groups, text_after(crd->name, ".")))
        return false;
    return selector_matches(&spec->selector, &crd->labels);
}

/* The CRDs that match, and for --group also the types that an aggregated API serves in it. */
static struct strings selected_names(struct arena *arena, struct cache *cache)
{
    const struct wait_spec *spec = cache->spec;
    const struct collection *index = cache_crd_index(cache);
    struct strings names = {0};
    FOR_EACH (entry, &index->objects)
        if (is_selected(spec, entry->value))
            VEC_ADD(arena, &names, entry->key);
    if (cache->discovery && collection_is_known(index) && !spec->selector.count)
        FOR_EACH (entry, &cache->discovery->resources)
            if (strings_contain(&spec->groups, (*entry)->group))
                strings_add_once(arena, &names, resource_name(arena, *entry));
    strings_sort(&names);
    return names;
}

/* Stands in for the CRDs that have yet to match. `group` may be NULL. */
static struct target unmatched_selection(struct arena *arena, struct cache *cache,
                                         const char *group)
{
    const struct selector *selector = &cache->spec->selector;
    struct strings flags = {0};
    if (selector->count)
        VEC_ADD(arena, &flags, text_format(arena, "-l %s", selector_format(arena, selector)));
    if (group)
        VEC_ADD(arena, &flags, text_format(arena, "--group %s", group));
    const char *label = flags.count ? strings_join(arena, &flags, " ") : "--all";
    return (struct target){
        .name = label,
        .label = label,
        .wanted = &selected_type,
        .lookup = cache_crd_index(cache),
        .is_unmatched_selection = true,
        .unmatched_group = group,
    };
}

static void add_selected(struct arena *arena, struct cache *cache, struct targets *targets,
                         struct map *seen)
{
    struct strings names = selected_names(arena, cache);
    struct strings groups = {0};
    FOR_EACH (name, &names) {
        struct target target = {.wanted = &selected_type};
        strings_add_once(arena, &groups, text_after(*name, "."));
        look_up(cache, &target, *name);
        if (cache->discovery)
            describe(arena, cache, &target);
        bool is_new = map_add_key(arena, seen, *name);
        if (is_new)
            VEC_ADD(arena, targets, target);
    }
    FOR_EACH (group, &cache->spec->groups)
        if (!strings_contain(&groups, *group))
            VEC_ADD(arena, targets, unmatched_selection(arena, cache, *group));
    if (!names.count && !cache->spec->groups.count)
        VEC_ADD(arena, targets, unmatched_selection(arena, cache, NULL));
}

struct targets targets_resolve(struct arena *arena, struct cache *cache)
{
    struct targets targets = {0};
    struct map seen = {0};
    FOR_EACH (wanted, cache->spec) {
        if (wanted->is_built_in)
            continue;
        struct target target = resolve_wanted(arena, cache, wanted);
        bool is_new = map_add_key(arena, &seen, text_or(target.label, target.name));
        /* A misspelt kind can read like the name of the real CRD, and must not hide behind it. */
        bool is_unknown_kind = wanted->user_objects.count && !target.is_known;
        if (is_new || is_unknown_kind)
            VEC_ADD(arena, &targets, target);
    }
    if (cache->spec->selects_crds)
        add_selected(arena, cache, &targets, &seen);
    return targets;
}

bool targets_have_types(const struct targets *targets)
{
    return targets->count && targets->items[0].kind == TARGET_TYPE;
}

struct target target_for_type(struct arena *arena, struct cache *cache, const char *name)
{
    struct target target = {.name = name, .label = name, .wanted = &selected_type};
    if (group_is_built_in(text_after(name, "."))) {
        describe_from_discovery(arena, cache->discovery, &target);
        target.has_no_crd = true;
    } else {
        look_up(cache, &target, name);
        describe(arena, cache, &target);
    }
    return target;
}

struct object_ref target_ref(struct arena *arena, const struct target *target)
{
    if (target->kind == TARGET_WEBHOOK)
        return webhook_config_ref(arena, &target->manifest->config);
    if (target->kind == TARGET_API_SERVICE)
        return resource_ref(arena, &API_SERVICES, NULL, target->api_service->name);
    if (target->unmatched_group)
        return (struct object_ref){.kind = "Group", .name = target->unmatched_group};
    if (text_starts_with(target->name, "-l "))
        return (struct object_ref){.kind = "Selector", .name = text_after(target->name, " ")};
    if (target->is_unmatched_selection)
        return resource_ref(arena, &CRDS, NULL, NULL);
    if (target->kind == TARGET_BUILT_IN)
        return (struct object_ref){.kind = "Kind", .name = target->label};
    if (target->has_no_crd)
        return (struct object_ref){.name = target->name};
    return resource_ref(arena, &CRDS, NULL, target->name);
}

struct sought target_sought(struct arena *arena, const struct target *target,
                            const struct wait_spec *spec)
{
    if (!target->is_unmatched_selection)
        return (struct sought){.name = text_copy(arena, target->name)};
    /* Discovery shows groups, but no labels. */
    if (spec->selector.count)
        return (struct sought){0};
    return (struct sought){.group = text_copy(arena, target->unmatched_group)};
}

/* Maps one way to type a name to the name that it means. `group` may be NULL. */
static void add_spelling(struct arena *arena, struct map *spellings, const char *word,
                         const char *group, const char *meant)
{
    if (text_is_empty(word))
        return;
    const char *spelling = group ? text_format(arena, "%s.%s", word, group) : word;
    map_set(arena, spellings, spelling, text_copy(arena, meant));
}

static struct map spellings_of_groups(struct arena *arena, struct cache *cache)
{
    const struct collection *index = cache_crd_index(cache);
    struct map spellings = {0};
    FOR_EACH (entry, &index->objects) {
        const char *group = text_after(entry->key, ".");
        add_spelling(arena, &spellings, group, NULL, group);
    }
    return spellings;
}

static struct map spellings_of_types(struct arena *arena, struct cache *cache, bool with_group)
{
    const struct collection *index = cache_crd_index(cache);
    struct map spellings = {0};
    FOR_EACH (entry, &index->objects) {
        const char *group = with_group ? text_after(entry->key, ".") : NULL;
        add_spelling(arena, &spellings, text_before(arena, entry->key, "."), group, entry->key);
    }
    FOR_EACH (entry, &cache->discovery->resources) {
        const struct resource *resource = *entry;
        if (group_is_built_in(resource->group))
            continue;
        const char *group = with_group ? resource->group : NULL;
        const char *name = resource_name(arena, resource);
        add_spelling(arena, &spellings, resource->plural, group, name);
        add_spelling(arena, &spellings, resource->kind, group, name);
    }
    return spellings;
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

    struct map spellings;
    if (target->is_unmatched_selection)
        spellings = spellings_of_groups(arena, cache);
    else
        spellings = spellings_of_types(arena, cache, text_contains(target->name, "."));
    struct strings candidates = {0};
    FOR_EACH (entry, &spellings)
        VEC_ADD(arena, &candidates, entry->key);
    const char *typed = text_or(target->unmatched_group, target->name);
    const char *nearest = map_get(&spellings, nearest_name(typed, &candidates));
    return text_equal(nearest, typed) ? NULL : nearest;
}

bool type_is_served(struct arena *arena, const char *name, const struct discovery *discovery)
{
    return served_names(arena, discovery, name).count > 0;
}
