#include "common/model/api_types.h"

#include <string.h>
#include <strings.h>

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

void discovery_add(struct discovery *discovery, struct resource *resource)
{
    resource->preferred =
        !discovery_find_plural(discovery, resource->group, NULL, resource->plural);
    if (resource->preferred)
        add_to_index(discovery, resource, NULL);
    add_to_index(discovery, resource, resource->version);
    VEC_ADD(discovery->arena, &discovery->resources, resource);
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

static bool is_name_of(const struct resource *resource, const char *typed, size_t length)
{
    const char *const names[] = {resource->plural, resource->singular, resource->kind};
    FOR_EACH_IN (name, names)
        if (is_word(typed, length, *name))
            return true;
    FOR_EACH (short_name, &resource->short_names)
        if (is_word(typed, length, *short_name))
            return true;
    return false;
}

bool resource_is_named(const struct resource *resource, const char *typed, bool *has_version)
{
    *has_version = false;
    size_t length = strcspn(typed, ".");
    if (!length || !is_name_of(resource, typed, length))
        return false;
    if (!typed[length])
        return true;

    const char *rest = typed + length + 1;
    if (text_equal_ignoring_case(rest, resource->group))
        return true;
    length = strcspn(rest, ".");
    if (!rest[length] || !is_word(rest, length, resource->version))
        return false;
    *has_version = text_equal_ignoring_case(rest + length + 1, resource->group);
    return *has_version;
}

/* "example.com" is a whole group, and must not stand for "example.com.au" while it is absent. */
static bool ends_like_domain(const char *group)
{
    const char *dot = strrchr(group, '.');
    if (!dot)
        return false;
    size_t letters = strspn(dot + 1, "abcdefghijklmnopqrstuvwxyz");
    return !dot[1 + letters] && (letters == 2 || letters == 3);
}

/* As in kubectl, "certificates.cert" means certificates.cert-manager.io. */
static struct strings names_by_group_start(struct arena *arena, const struct discovery *discovery,
                                           const char *typed)
{
    struct strings names = {0};
    const char *start = text_after(text_lower(arena, typed), ".");
    if (text_is_empty(start) || *typed == '.' || ends_like_domain(start))
        return names;
    FOR_EACH (resource, &discovery->resources)
        if (text_starts_with((*resource)->group, start) &&
            is_name_of(*resource, typed, strcspn(typed, ".")))
            strings_add_once(arena, &names, resource_name(arena, *resource));
    return names;
}

struct strings discovery_names_for(struct arena *arena, const struct discovery *discovery,
                                   const char *typed)
{
    struct strings names = {0};
    FOR_EACH (resource, &discovery->resources) {
        bool has_version;
        if (resource_is_named(*resource, typed, &has_version))
            strings_add_once(arena, &names, resource_name(arena, *resource));
    }
    return names.count ? names : names_by_group_start(arena, discovery, typed);
}

bool is_singular_or_plural(const char *word, const char *singular)
{
    size_t length = strlen(singular);
    if (text_starts_with(word, singular))
        return TEXT_IS(word + length, "", "s", "es");
    if (!text_ends_with(singular, "y"))
        return false;
    return strncmp(word, singular, length - 1) == 0 && text_equal(word + length - 1, "ies");
}
