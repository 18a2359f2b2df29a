#include "cmd/crdorphans/model/upgrade.h"

#include "common/model/built_in.h"
#include "common/model/managed_fields.h"
#include "common/model/pruning.h"

static const struct value *find_crd(const struct documents *documents, const char *name)
{
    FOR_EACH (document, documents)
        if (text_equal(document_crd_name(document), name))
            return document->object;
    return NULL;
}

static bool is_in_crds(struct arena *arena, const struct document *document)
{
    /* Only the first document of a file has a "# Source:" comment, so the last one holds. */
    const char *text = document->source->text;
    return helm_source_is_in_crds(
        helm_source_between(arena, text, 0, document->object->span->start));
}

/* The CRD as the release's stored manifest has it, or NULL. */
static const struct value *stored_by_helm(const struct upgrade *upgrade, const char *name)
{
    return upgrade->named ? find_crd(&upgrade->named->release->objects, name) : NULL;
}

/* An installer removes a field that leaves its manifest, and keeps one that someone else set. */
static bool installer_set_conversion(struct arena *arena, const struct value *stored,
                                     const struct value *live)
{
    if (stored)
        return value_at(stored, "spec.conversion") != NULL;
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        if (text_equal(value_text(entry, "operation"), "Apply") &&
            value_at(entry, "fieldsV1.f:spec.f:conversion.f:strategy"))
            return true;
    return value_at(last_applied_of(arena, live), "spec.conversion") != NULL;
}

static struct value *patch_for(struct arena *arena, const struct value *wanted,
                               const struct value *stored, const struct value *live)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *metadata = value_ensure(arena, patch, "metadata");
    value_put_copy(arena, metadata, "labels", value_at(wanted, "metadata.labels"));
    value_put_copy(arena, metadata, "annotations", value_at(wanted, "metadata.annotations"));
    value_put_copy(arena, patch, "spec", value_get(wanted, "spec"));

    struct value *spec = value_ensure(arena, patch, "spec");
    if (!value_get(spec, "conversion") && installer_set_conversion(arena, stored, live))
        value_put_text(arena, value_ensure(arena, spec, "conversion"), "strategy", "None");
    struct value *conversion = value_get(spec, "conversion");
    if (text_equal(value_text(conversion, "strategy"), "None") && !value_get(conversion, "webhook"))
        value_put(arena, conversion, "webhook", VALUE_NULL);

    /* Helm does not send a placeholder again that an injector has replaced since. */
    const char *address = "spec.conversion.webhook.clientConfig";
    if (value_equal(value_at(stored, address), value_at(wanted, address)))
        value_remove(value_at(patch, address), "caBundle");
    return patch;
}

/* Whether a merge patch would leave `live` as it is. */
static bool changes_nothing(const struct value *patch, const struct value *live)
{
    if (value_is(patch, VALUE_NULL))
        return !live;
    if (value_is(patch, VALUE_BOOL) && !live)
        return text_equal(patch->text, "false");
    if (!value_is(patch, VALUE_OBJECT))
        return value_equal(patch, live);
    FOR_EACH_MEMBER (member, patch)
        if (!changes_nothing(member, value_get(live, member->key)))
            return false;
    return true;
}

struct crd_upgrade *crd_upgrade_new(const struct upgrade *upgrade, const struct document *document,
                                    const struct value *live)
{
    struct arena *arena = upgrade->arena;
    const char *name = document_crd_name(document);
    struct value *patch = patch_for(arena, document->object, stored_by_helm(upgrade, name), live);
    if (live && changes_nothing(value_get(patch, "spec"), value_get(live, "spec")))
        return NULL;

    struct hits no_hits = {.arena = arena, .names_all = upgrade->names_all};
    struct crd_upgrade *crd = NEW(arena, struct crd_upgrade);
    *crd = (struct crd_upgrade){
        .name = name,
        .document = document,
        .live = value_copy(arena, live),
        .patch = patch,
        .is_in_crds = is_in_crds(arena, document),
        .pruned = no_hits,
        .stranded = no_hits,
        .invalid = no_hits,
    };
    if (live)
        crd->change = crd_change_of(arena, crd->live, patch);
    return crd;
}

struct strings crd_upgrade_versions_to_read(struct arena *arena, const struct crd_upgrade *crd)
{
    const struct crd *before = &crd->change.before;
    struct strings versions = {0};
    /* A CRD whose names were never accepted has never had a resource. */
    if (!before->served_versions.count || !before->established.holds)
        return versions;
    VEC_ADD(arena, &versions, before->resource.version);
    FOR_EACH (check, &crd->change.checks)
        strings_add_once(arena, &versions, check->read_at);
    return versions;
}

static void add_pruned_fields(struct arena *scratch, struct crd_upgrade *crd,
                              const struct pruning_check *check, const struct value *object)
{
    struct strings fields = pruned_by_check(scratch, check, object);
    if (!fields.count)
        return;
    const char *detail = text_format(scratch, "the schema of %s drops it", check->pruned_by);
    FOR_EACH (field, &fields)
        hits_add(&crd->pruned, path_without_indexes(scratch, *field), object, *field, detail);
}

static void add_stranded_managers(struct arena *scratch, struct crd_upgrade *crd,
                                  const struct value *object)
{
    const struct crd_change *change = &crd->change;
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields")) {
        const char *version = managed_entry_version(entry);
        if (!strings_contain(&change->unserved, version) &&
            !strings_contain(&change->dropped, version))
            continue;
        const char *manager = text_or(value_text(entry, "manager"), "unknown");
        hits_add(&crd->stranded, version, object, "metadata.managedFields",
                 text_format(scratch, "written by %s", manager));
    }
}

void crd_upgrade_add_object(struct arena *scratch, struct crd_upgrade *crd,
                            const struct value *object)
{
    const char *version = api_version_version(text_or(value_text(object, "apiVersion"), ""));
    FOR_EACH (check, &crd->change.checks)
        if (text_equal(check->read_at, version))
            add_pruned_fields(scratch, crd, check, object);
    if (!text_equal(version, crd->change.before.resource.version))
        return;
    crd->resources++;
    add_stranded_managers(scratch, crd, object);
}

struct strings upgrade_unserved_api_versions(const struct upgrade *upgrade)
{
    struct strings api_versions = {0};
    FOR_EACH (crd, &upgrade->crds) {
        FOR_EACH (version, &(*crd)->change.unserved) {
            struct resource type = crd_resource(&(*crd)->change.before, *version);
            strings_add_once(upgrade->arena, &api_versions,
                             resource_api_version(upgrade->arena, &type));
        }
    }
    return api_versions;
}
