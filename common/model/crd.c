#include "common/model/crd.h"

static struct crd_condition read_condition(struct arena *arena, const struct value *object,
                                           const char *type)
{
    const struct value *condition = object_condition(object, type);
    return (struct crd_condition){
        .holds = object_condition_is_true(object, type),
        .reason = value_text_copy(arena, condition, "reason"),
        .message = value_text_copy(arena, condition, "message"),
    };
}

static void read_names(struct arena *arena, const struct value *spec, struct crd *crd)
{
    const char *kind = text_or(value_text_copy(arena, spec, "names.kind"), "");
    crd->resource = (struct resource){
        .group = text_or(value_text_copy(arena, spec, "group"), ""),
        .plural = text_or(value_text_copy(arena, spec, "names.plural"), ""),
        .kind = kind,
        .namespaced = !text_equal(value_text(spec, "scope"), "Cluster"),
        .singular =
            text_or(value_text_copy(arena, spec, "names.singular"), text_lower(arena, kind)),
        .short_names = value_strings(arena, spec, "names.shortNames"),
    };
    crd->list_kind =
        text_or(value_text_copy(arena, spec, "names.listKind"), text_format(arena, "%sList", kind));
}

static void read_versions(struct arena *arena, const struct value *spec, struct crd *crd)
{
    FOR_EACH_ITEM (item, value_get(spec, "versions")) {
        struct crd_version version = {
            .name = text_or(value_text_copy(arena, item, "name"), ""),
            .served = value_is_true(item, "served"),
            .storage = value_is_true(item, "storage"),
            .has_status = value_at(item, "subresources.status") != NULL,
        };
        VEC_ADD(arena, &crd->versions, version);
        if (version.storage)
            crd->storage_version = version.name;
        if (!version.served)
            continue;
        VEC_ADD(arena, &crd->served_versions, version.name);
        if (version.storage || !crd->resource.version)
            crd->resource.version = version.name;
    }
    crd->resource.version = text_or(crd->resource.version, text_or(crd->storage_version, ""));
}

struct crd crd_from(struct arena *arena, const struct value *object)
{
    const struct value *spec = value_get(object, "spec");
    struct crd crd = {
        .name = text_or(value_text_copy(arena, object, "metadata.name"), ""),
        .uid = value_text_copy(arena, object, "metadata.uid"),
        .stored_versions = value_strings(arena, object, "status.storedVersions"),
        .finalizers = value_strings(arena, object, "metadata.finalizers"),
        .names_accepted = read_condition(arena, object, "NamesAccepted"),
        .established = read_condition(arena, object, "Established"),
        .cleanup = read_condition(arena, object, "Terminating"),
        .deleted_at = value_time(object, "metadata.deletionTimestamp"),
        .converts = text_equal(value_text(spec, "conversion.strategy"), "Webhook"),
        .conversion =
            webhook_address_from(arena, value_at(spec, "conversion.webhook.clientConfig")),
        .injector = ca_injector(arena, object),
    };
    read_names(arena, spec, &crd);
    read_versions(arena, spec, &crd);
    return crd;
}

struct resource crd_resource(const struct crd *crd, const char *version)
{
    struct resource resource = crd->resource;
    resource.version = version;
    return resource;
}

bool crd_has_version(const struct crd *crd, const char *version)
{
    FOR_EACH (each, &crd->versions)
        if (text_equal(each->name, version))
            return true;
    return false;
}

bool crd_serves(const struct crd *crd, const char *version)
{
    return strings_contain(&crd->served_versions, version);
}

bool crd_has_status(const struct crd *crd, const char *version_name)
{
    FOR_EACH (version, &crd->versions)
        if (version->has_status && text_equal(version->name, version_name))
            return true;
    return false;
}
