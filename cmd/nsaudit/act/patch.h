/* Mending live objects with JSON patches that test what they replace. */
#pragma once

#include "cmd/nsaudit/judge/fix_plan.h"
#include "common/kube/request.h"

/* All changes to one object, which happen together or not at all. */
struct patch {
    struct object *object;
    struct changes changes;
    bool applied;
};

struct patches {
    VEC(struct patch);
};

/* Changes to one object must be added one after another. */
void patches_add(struct arena *arena, struct patches *patches, struct change change);
/* It tests the UID, each old value, and the name beside it, since a list may have shifted. */
struct value *patch_operations(struct arena *arena, const struct patch *patch);
/* Sets `applied`, or returns why not. It is safe to repeat. */
const char *patch_apply(struct arena *arena, struct client *client, struct patch *patch);
