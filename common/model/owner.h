/* Owner references. */
#pragma once

#include "common/model/resource.h"

struct owner_ref {
    const char *api_version, *group, *kind, *name;
    const char *uid; /* NULL for whatever has the name now */
    bool controls;
};

struct owner_refs {
    VEC(struct owner_ref);
};

/* From one entry of metadata.ownerReferences. A field that it lacks is "". */
struct owner_ref owner_ref_from(struct arena *arena, const struct value *entry);
struct owner_refs owner_refs_from(struct arena *arena, const struct value *object);
/* NULL if none controls. */
const struct owner_ref *owner_refs_controller(const struct owner_refs *owners);
/* Accepts NULL. */
bool owner_is(const struct owner_ref *owner, const char *kind, const char *group);
struct object_ref owner_object(const struct owner_ref *owner, const char *namespace);

/* The number at the end of a name such as "db-2", as a StatefulSet gives its pods; or -1. */
int64_t name_ordinal(const char *name);
