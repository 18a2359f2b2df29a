#include "cmd/crdorphans/model/dangling_rules.h"

static bool type_stays(const struct departure *departure, const char *name)
{
    if (strings_contain(departure->crds, name))
        return false;
    return map_has(&departure->graph->kinds_by_crd, name) ||
           owner_graph_find(departure->graph, &CRDS, NULL, name);
}

static bool is_in_group(const char *type_name, const char *group)
{
    return text_equal(text_after(type_name, "."), group);
}

bool departure_empties_group(struct arena *arena, const struct departure *departure,
                             const char *group)
{
    struct strings names = {0};
    FOR_EACH (entry, &departure->graph->kinds_by_crd)
        VEC_ADD(arena, &names, entry->key);
    FOR_EACH (crd, owner_graph_objects(departure->graph, &CRDS))
        VEC_ADD(arena, &names, (*crd)->name);
    FOR_EACH (name, &names)
        if (is_in_group(*name, group) && type_stays(departure, *name))
            return false;
    FOR_EACH (crd, departure->crds)
        if (is_in_group(*crd, group))
            return true;
    return false;
}

bool departure_takes_service(struct arena *arena, const struct departure *departure,
                             const struct value *service)
{
    const char *name = value_text(service, "name");
    if (!name || !departure->services)
        return false;
    return map_has(departure->services, object_key(arena, value_text(service, "namespace"), name));
}

/* A rule matches each of its resources in each of its groups. */
static bool resource_dangles(struct arena *arena, const struct departure *departure,
                             const struct strings *groups, const char *resource)
{
    const char *plural = text_before(arena, resource, "/");
    bool goes = false;
    FOR_EACH (group, groups) {
        const char *name = **group ? text_format(arena, "%s.%s", plural, *group) : plural;
        if (text_equal(*group, "*") || type_stays(departure, name))
            return false;
        if (strings_contain(departure->crds, name))
            goes = true;
    }
    return goes;
}

/* Returns whether the rule still matches anything. */
static bool trim_rule(struct arena *arena, const struct departure *departure, struct value *rule)
{
    struct strings named = value_strings(arena, rule, "apiGroups");
    struct value *groups = value_get(rule, "apiGroups");
    struct value *resources = value_get(rule, "resources");
    FOR_EACH_ITEM (resource, resources)
        if (resource_dangles(arena, departure, &named, text_or(resource->text, "")))
            value_remove_child(resources, resource);
    FOR_EACH_ITEM (group, groups)
        if (departure_empties_group(arena, departure, group->text))
            value_remove_child(groups, group);
    return value_count(groups) && value_count(resources);
}

/* Changes `hook`. Returns what it did, or NULL. */
static const char *trim_hook(struct arena *arena, const struct departure *departure,
                             struct value *hook)
{
    struct value *rules = value_get(hook, "rules");
    if (departure_takes_service(arena, departure, value_at(hook, "clientConfig.service"))) {
        value_remove(hook, "rules");
        return "goes, since its Service does";
    }
    const struct value *before = value_copy(arena, rules);
    FOR_EACH_ITEM (rule, rules)
        if (!trim_rule(arena, departure, rule))
            value_remove_child(rules, rule);
    if (!rules || value_equal(before, rules))
        return NULL;
    return rules->count ? "keeps its rules for other types" : "goes, since it serves no other type";
}

struct value *without_dangling_rules(struct arena *arena, const struct departure *departure,
                                     const struct value *config, struct strings *changes)
{
    size_t changes_before = changes->count;
    struct value *hooks = value_copy(arena, value_get(config, "webhooks"));
    FOR_EACH_ITEM (hook, hooks) {
        const char *name = text_or(value_text(hook, "name"), "");
        if (departure->hooks && !map_has(departure->hooks, name))
            continue;
        const char *change = trim_hook(arena, departure, hook);
        if (!change)
            continue;
        VEC_ADD(arena, changes, text_format(arena, "the hook %s %s", name, change));
        if (!value_count(value_get(hook, "rules")))
            value_remove_child(hooks, hook);
    }
    return changes->count > changes_before ? hooks : NULL;
}
