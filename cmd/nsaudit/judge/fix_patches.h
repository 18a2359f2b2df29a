/* Fixing live objects: which JSON patches to send, and what the user should know about them. */
#pragma once

#include "cmd/nsaudit/judge/fix_plan.h"
#include "cmd/nsaudit/judge/ignore.h"

/* All changes to one object, which happen together or not at all. */
struct patch {
    struct object *object;
    struct changes changes;
    bool applied;
};

struct patches {
    VEC(struct patch);
};

struct patch_options {
    struct accepted *accepted; /* what to leave alone */
    const char *fix_command;   /* to suggest for a problem that has a patch */
    bool explains_refusals;    /* say in each other error why it has no patch */
};

/* Also gives each error the command that fixes it, or that opens its object in an editor. */
struct patches plan_patches(const struct object_index *index, struct problems *problems,
                            const struct patch_options *options);
/* It tests the UID, each old value, and the name beside it, since a list may have shifted. */
struct value *patch_operations(struct arena *arena, const struct patch *patch);
/* What else follows from the patch, a sentence each. */
struct strings patch_side_effects(struct arena *arena, const struct patch *patch);
/* Warns of each patch that the next upgrade of a release will undo. */
void check_helm_ownership(struct arena *arena, const struct patches *patches,
                          struct findings *findings);
/* Takes out the problems that an applied patch has fixed. */
void problems_drop_patched(struct arena *arena, struct problems *problems,
                           const struct patches *patches);
