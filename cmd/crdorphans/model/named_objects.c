#include "cmd/crdorphans/model/named_objects.h"

#include "common/base/suggest.h"

enum {
    NAMESPACES_SHOWN = 3
};

static const struct resource *resource_named(const struct crd_list *crd_list, const char *name)
{
    return discovery_find_plural(crd_list->discovery, text_or(text_after(name, "."), ""), NULL,
                                 text_before(crd_list->arena, name, "."));
}

static const char *suggest_type(const struct crd_list *crd_list, const char *typed)
{
    struct strings names = {0};
    FOR_EACH (resource, &crd_list->discovery->resources) {
        VEC_ADD(crd_list->arena, &names, text_lower(crd_list->arena, (*resource)->kind));
        VEC_ADD(crd_list->arena, &names, (*resource)->plural);
        FOR_EACH (short_name, &(*resource)->short_names)
            VEC_ADD(crd_list->arena, &names, *short_name);
    }
    return did_you_mean(crd_list->arena, typed, &names);
}

/* As in kubectl, a built-in type wins. Between two CRDs, a wrong guess would give a wrong answer.
 */
static const struct resource *find_type(const struct crd_list *crd_list, const char *typed,
                                        struct error *err)
{
    struct strings names = discovery_names_for(crd_list->arena, crd_list->discovery, typed);
    FOR_EACH (name, &names)
        if (names.count == 1 || !map_has(&crd_list->by_name, *name))
            return resource_named(crd_list, *name);
    if (names.count)
        error_format(err, "'%s' can mean %s; give the full name", typed,
                     strings_join(crd_list->arena, &names, " or "));
    else
        error_format(err, "the server has no type '%s'%s", typed, suggest_type(crd_list, typed));
    return NULL;
}

static bool is_crd(const struct crd_list *crd_list, const char *typed)
{
    struct error ignored;
    bool is_ambiguous;
    return crd_list_find(crd_list, typed, &is_ambiguous, &ignored) || is_ambiguous;
}

static bool is_type(const struct crd_list *crd_list, const char *typed)
{
    return discovery_names_for(crd_list->arena, crd_list->discovery, typed).count > 0;
}

static bool is_type_and_names(const struct crd_list *crd_list, const struct strings *arguments)
{
    bool has_other_word = false;
    FOR_EACH (word, arguments) {
        if (text_contains(*word, "/"))
            return false;
        if (!is_crd(crd_list, *word))
            has_other_word = true;
    }
    if (!has_other_word || arguments->count < 2 || !is_type(crd_list, arguments->items[0]))
        return false;
    /* In "druids kafkas zookeepres", the last word is a mistyped CRD. */
    return !is_crd(crd_list, arguments->items[0]) || !is_crd(crd_list, arguments->items[1]);
}

static bool add_object(const struct crd_list *crd_list, const char *type_name, const char *name,
                       struct strings *crds, struct named_objects *objects, struct error *err)
{
    if (text_is_empty(type_name) || text_is_empty(name) || text_contains(name, "/"))
        return error_set(err, "'%s/%s' is not TYPE/NAME", type_name, name);
    const struct resource *type = find_type(crd_list, type_name, err);
    if (!type)
        return false;
    if (text_equal(type->group, CRDS.group) && text_equal(type->kind, CRDS.kind))
        VEC_ADD(crd_list->arena, crds, name);
    else
        VEC_ADD(crd_list->arena, objects, (struct named_object){type, name});
    return true;
}

static bool add_word(const struct crd_list *crd_list, const char *word, struct strings *crds,
                     struct named_objects *objects, struct error *err)
{
    struct arena *arena = crd_list->arena;
    if (is_crd(crd_list, word)) {
        VEC_ADD(arena, crds, word);
        return true;
    }
    if (text_contains(word, "/"))
        return add_object(crd_list, text_before(arena, word, "/"), text_after(word, "/"), crds,
                          objects, err);
    if (is_type(crd_list, word))
        return error_set(err, "there is no CRD '%s'; for one object of that type, give %s/NAME",
                         word, word);
    VEC_ADD(arena, crds, word);
    return true;
}

bool arguments_sort(const struct crd_list *crd_list, const struct strings *arguments,
                    struct strings *crds, struct named_objects *objects, struct error *err)
{
    if (is_type_and_names(crd_list, arguments)) {
        for (size_t i = 1; i < arguments->count; i++)
            if (!add_object(crd_list, arguments->items[0], arguments->items[i], crds, objects, err))
                return false;
        return true;
    }
    FOR_EACH (word, arguments)
        if (!add_word(crd_list, *word, crds, objects, err))
            return false;
    return true;
}

/* "; there is one in db", or a name like it, or nothing. */
static const char *suggest_object(struct arena *arena, const struct kind *kind, const char *name,
                                  const char *namespace)
{
    struct strings namespaces = {0};
    struct strings neighbours = {0};
    FOR_EACH (object, &kind->objects) {
        if (text_equal((*object)->name, name))
            VEC_ADD(arena, &namespaces, (*object)->namespace);
        else if (!kind->resource.namespaced || text_equal((*object)->namespace, namespace))
            VEC_ADD(arena, &neighbours, (*object)->name);
    }
    if (!namespaces.count)
        return did_you_mean(arena, name, &neighbours);
    return text_format(arena, "; there is one in %s, so pass -n",
                       strings_summary(arena, &namespaces, NAMESPACES_SHOWN));
}

bool named_object_check(const struct owner_graph *graph, const struct named_object *named,
                        const char *namespace, struct error *err)
{
    struct arena *arena = graph->arena;
    const struct resource *type = named->type;
    if (owner_graph_find(graph, type, namespace, named->name))
        return true;
    if (!resource_is_collected(type))
        return error_set(err,
                         "%s take no part in garbage collection, so there is no impact to show",
                         resource_name(arena, type));
    const struct kind *kind = owner_graph_kind(graph, type->group, type->kind);
    /* A list that failed has a finding of its own. */
    if (!kind || !kind->listed)
        return true;
    const char *place =
        type->namespaced ? text_format(arena, " in the namespace %s", namespace) : "";
    return error_set(err, "there is no %s '%s'%s%s", type->kind, named->name, place,
                     suggest_object(arena, kind, named->name, namespace));
}
