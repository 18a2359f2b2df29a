#include "common/model/owner.h"

#include <string.h>

struct owner_ref owner_ref_from(struct arena *arena, const struct value *entry)
{
    const char *api_version = text_or(value_text_copy(arena, entry, "apiVersion"), "");
    return (struct owner_ref){
        .api_version = api_version,
        .group = api_version_group(arena, api_version),
        .kind = text_or(value_text_copy(arena, entry, "kind"), ""),
        .name = text_or(value_text_copy(arena, entry, "name"), ""),
        .uid = text_or(value_text_copy(arena, entry, "uid"), ""),
        .controls = value_is_true(entry, "controller"),
    };
}

struct owner_refs owner_refs_from(struct arena *arena, const struct value *object)
{
    struct owner_refs owners = {0};
    FOR_EACH_ITEM (entry, value_at(object, "metadata.ownerReferences"))
        VEC_ADD(arena, &owners, owner_ref_from(arena, entry));
    return owners;
}

const struct owner_ref *owner_refs_controller(const struct owner_refs *owners)
{
    FOR_EACH (owner, owners)
        if (owner->controls)
            return owner;
    return NULL;
}

bool owner_is(const struct owner_ref *owner, const char *kind, const char *group)
{
    return owner && text_equal(owner->kind, kind) && text_equal(owner->group, group);
}

struct object_ref owner_object(const struct owner_ref *owner, const char *namespace)
{
    return (struct object_ref){
        .api_version = owner->api_version,
        .kind = owner->kind,
        .namespace = namespace,
        .name = owner->name,
    };
}

int64_t name_ordinal(const char *name)
{
    const char *dash = strrchr(name, '-');
    int64_t ordinal;
    if (!dash || !text_to_int(dash + 1, &ordinal))
        return -1;
    return ordinal;
}
