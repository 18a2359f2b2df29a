#include "common/model/managed_fields.h"

#include "common/data/json.h"

const struct value *last_applied_of(struct arena *arena, const struct value *object)
{
    const char *text =
        object_annotation(object, "kubectl.kubernetes.io/last-applied-configuration");
    return json_or_null(arena, text);
}

const char *managed_entry_version(const struct value *entry)
{
    return api_version_version(text_or(value_text(entry, "apiVersion"), ""));
}

struct strings stale_managers(struct arena *arena, const struct crd *crd,
                              const struct value *object)
{
    struct strings managers = {0};
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields")) {
        const char *version = managed_entry_version(entry);
        const char *manager = text_or(value_text(entry, "manager"), "unknown");
        if (!crd_has_version(crd, version))
            strings_add_once(arena, &managers, text_format(arena, "%s (%s)", manager, version));
    }
    return managers;
}
