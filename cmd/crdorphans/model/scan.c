#include "cmd/crdorphans/model/scan.h"

const struct objects *scan_resources(const struct scan *scan, const struct crd_entry *crd)
{
    static const struct objects none;
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->crd.name);
    return kind ? &kind->objects : &none;
}

bool scan_shows_unused(const struct scan *scan, const struct crd_entry *crd)
{
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->crd.name);
    if (scan->namespace || !kind)
        return false;
    return kind->listed && !kind->objects.count;
}

const char *age_format(struct arena *arena, millis now, millis since)
{
    return duration_format(arena, MAX(now - since, 0) / SECOND * SECOND);
}

const char *scan_age(const struct scan *scan, millis since)
{
    return age_format(scan->arena, scan->now, since);
}

/* Whether the scan covers a CRD of this group, and of this kind unless that is NULL. */
static bool covers_type(const struct scan *scan, const char *group, const char *kind)
{
    if (!scan->is_narrowed)
        return true;
    FOR_EACH (crd, &scan->crds) {
        const struct resource *type = &(*crd)->crd.resource;
        if (!text_equal(type->group, group))
            continue;
        if (!kind || text_equal(type->kind, kind))
            return true;
    }
    return false;
}

bool scan_covers_versions(const struct scan *scan, const struct crd_entry *crd)
{
    return !scan->namespace || scan->is_narrowed || scan_resources(scan, crd)->count > 0;
}

bool scan_covers_hook(const struct scan *scan, const struct webhook *hook)
{
    FOR_EACH (rule, &hook->rules)
        FOR_EACH (group, &rule->groups)
            if (text_equal(*group, "*") || covers_type(scan, *group, NULL))
                return true;
    return false;
}

static bool has_terminated_longer(const struct object *object, const struct object *other)
{
    if (!object->deleted_at)
        return false;
    return !other->deleted_at || object->deleted_at < other->deleted_at;
}

/* Of those with an operator's finalizer: the one terminating longest, else the first, or NULL. */
static const struct object *held_resource(const struct objects *resources)
{
    const struct object *held = NULL;
    FOR_EACH (object, resources) {
        if (!object_operator_finalizer(*object))
            continue;
        if (!held || has_terminated_longer(*object, held))
            held = *object;
    }
    return held;
}

struct finalizer_samples scan_pick_samples(const struct scan *scan)
{
    struct finalizer_samples samples = {0};
    FOR_EACH (crd, &scan->crds) {
        const struct object *held = held_resource(scan_resources(scan, *crd));
        if (held)
            VEC_ADD(scan->arena, &samples, (struct finalizer_sample){.crd = *crd, .held = held});
    }
    return samples;
}

bool scan_covers_namespace(const struct scan *scan, const char *name)
{
    if (scan->namespace && !text_equal(scan->namespace, name))
        return false;
    if (!scan->is_narrowed)
        return true;
    FOR_EACH (crd, &scan->crds)
        FOR_EACH (object, scan_resources(scan, *crd))
            if (text_equal((*object)->namespace, name))
                return true;
    return false;
}

static bool covers_crd(const struct scan *scan, const char *name)
{
    FOR_EACH (crd, &scan->crds)
        if (text_equal((*crd)->crd.name, name))
            return scan_covers_versions(scan, *crd);
    return false;
}

bool scan_covers_reference(const struct scan *scan, const struct object *object,
                           const struct owner *owner)
{
    /* The resources would go with their CRD or their namespace. */
    if (object_is(object, &CRDS) && covers_crd(scan, object->name))
        return true;
    if (object_is(object, &NAMESPACES) && scan_covers_namespace(scan, object->name))
        return true;
    if (scan->namespace && !object->namespace)
        return false;
    const struct resource *type = &object->kind->resource;
    return covers_type(scan, type->group, type->kind) ||
           covers_type(scan, api_version_group(scan->arena, owner->api_version), owner->kind);
}

struct broken_references scan_find_broken_references(const struct scan *scan)
{
    struct broken_references references = {0};
    FOR_EACH (entry, &scan->graph->kinds) {
        const struct kind *kind = entry->value;
        FOR_EACH (object, &kind->objects) {
            FOR_EACH (owner, &(*object)->owners) {
                if (owner->state == OWNER_PRESENT || owner->state == OWNER_UNKNOWN)
                    continue;
                if (scan_covers_reference(scan, *object, owner))
                    VEC_ADD(scan->arena, &references,
                            (struct broken_reference){.object = *object, .owner = owner});
            }
        }
    }
    return references;
}

bool reference_is_suspect(const struct broken_reference *reference)
{
    return reference->owner->state == OWNER_ABSENT && !reference->object->deleted_at;
}

bool reference_owner_is_gone(const struct broken_reference *reference)
{
    const struct read_result *read = &reference->owner_read;
    if (!reference_is_suspect(reference) || read->failure)
        return false;
    if (!read->object)
        return true;
    return !text_equal(value_text(read->object, "metadata.uid"), reference->owner->uid);
}
