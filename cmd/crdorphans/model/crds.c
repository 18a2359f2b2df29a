#include "cmd/crdorphans/model/crds.h"

#include "cmd/crdorphans/model/gitops.h"
#include "common/base/suggest.h"

static const char *spec_writer_of(struct arena *arena, const struct value *crd)
{
    FOR_EACH_ITEM (entry, value_at(crd, "metadata.managedFields")) {
        if (!value_at(entry, "fieldsV1.f:spec.f:group"))
            continue;
        const char *manager = value_text_copy(arena, entry, "manager");
        return text_starts_with(manager, "kubectl-") ? "kubectl" : manager;
    }
    return NULL;
}

void crd_list_add(struct crd_list *crd_list, const struct value *crd)
{
    struct arena *arena = crd_list->arena;
    struct crd_entry *entry = NEW(arena, struct crd_entry);
    entry->crd = crd_from(arena, crd);
    entry->crd.resource.group = text_or(text_after(entry->crd.name, "."), "");
    entry->crd.resource.plural = text_before(arena, entry->crd.name, ".");
    struct resource *type = &entry->crd.resource;
    const struct resource *served =
        discovery_find_plural(crd_list->discovery, type->group, NULL, type->plural);
    if (served && text_is_empty(type->kind))
        type->kind = served->kind;
    entry->spec_writer = spec_writer_of(arena, crd);
    entry->installers = installers_of(arena, crd);
    entry->has_owners = value_count(value_at(crd, "metadata.ownerReferences")) > 0;
    entry->object = value_new(arena, VALUE_OBJECT);
    struct value *metadata = value_ensure(arena, entry->object, "metadata");
    value_put_copy(arena, metadata, "labels", value_at(crd, "metadata.labels"));
    value_put_copy(arena, metadata, "annotations", value_at(crd, "metadata.annotations"));
    const struct value *managers = value_at(crd, "metadata.managedFields");
    if (value_find(managers, "manager", FIRST_PLUGIN_MANAGER))
        value_put_copy(arena, metadata, "managedFields", managers);
    VEC_ADD(arena, &crd_list->all, entry);
    map_set(arena, &crd_list->by_name, entry->crd.name, entry);
}

void crd_list_add_application(struct crd_list *crd_list, const struct value *application)
{
    FOR_EACH_ITEM (resource, value_at(application, "status.resources")) {
        struct crd_entry *entry = map_get(&crd_list->by_name, value_text(resource, "name"));
        if (entry && text_equal(value_text(resource, "kind"), CRDS.kind))
            VEC_ADD(crd_list->arena, &entry->installers,
                    installer_of_application(crd_list->arena, application));
    }
}

bool crd_list_release_is_flux(const struct crd_list *crd_list, const struct crd_entry *crd,
                              const struct helm_revision *revision)
{
    if (map_has(&crd_list->flux_releases, helm_revision_key(crd_list->arena, revision)))
        return true;
    const char *release = object_annotation(crd->object, HELM_RELEASE_NAME_ANNOTATION);
    return object_label(crd->object, FLUX_HELM_GROUP "/name") &&
           text_equal(text_or(release, revision->name), revision->name);
}

static const char *without_crd_prefix(const char *typed)
{
    if (text_starts_with(typed, "crd/") || text_starts_with(typed, "crds/"))
        return text_after(typed, "/");
    if (text_starts_with(typed, "customresourcedefinition") && text_contains(typed, "/"))
        return text_after(typed, "/");
    return typed;
}

static struct strings matching_names(const struct crd_list *crd_list, const char *typed)
{
    struct strings served = discovery_names_for(crd_list->arena, crd_list->discovery, typed);
    struct strings matches = {0};
    FOR_EACH (name, &served)
        if (map_has(&crd_list->by_name, *name))
            VEC_ADD(crd_list->arena, &matches, *name);
    return matches;
}

/* Compares like with like: a full name with the full names, and any other with the plurals. */
static const char *suggest_name(const struct crd_list *crd_list, const char *typed)
{
    struct arena *arena = crd_list->arena;
    struct strings names = {0};
    FOR_EACH (entry, &crd_list->by_name)
        VEC_ADD(arena, &names,
                text_contains(typed, ".") ? entry->key : text_before(arena, entry->key, "."));
    return did_you_mean(arena, typed, &names);
}

struct crd_entry *crd_list_find(const struct crd_list *crd_list, const char *typed, bool *ambiguous,
                                struct error *err)
{
    typed = without_crd_prefix(typed);
    *ambiguous = false;
    if (map_has(&crd_list->by_name, typed))
        return map_get(&crd_list->by_name, typed);

    struct strings matches = matching_names(crd_list, typed);
    if (matches.count == 1)
        return map_get(&crd_list->by_name, matches.items[0]);
    *ambiguous = matches.count > 1;
    if (*ambiguous)
        error_format(err, "'%s' can mean %s; give the full name", typed,
                     strings_join(crd_list->arena, &matches, " or "));
    else
        error_format(err, "there is no CRD '%s'%s", typed, suggest_name(crd_list, typed));
    return NULL;
}

void crd_entries_add_once(struct arena *arena, struct crd_entries *entries, struct crd_entry *entry)
{
    FOR_EACH (other, entries)
        if (*other == entry)
            return;
    VEC_ADD(arena, entries, entry);
}

struct object_ref crd_ref(struct arena *arena, const char *name)
{
    return resource_ref(arena, &CRDS, NULL, name);
}
