/*
 * The kubectl delete commands that a Helm hook plainly runs. This reads words, and is no shell: it
 * expands nothing, and it takes every command to run, whatever condition stands around it.
 */
#pragma once

#include "common/data/manifest.h"

/* Any text here may be NULL. */
struct scripted_delete {
    const char *type;      /* as it was typed */
    const char *name;      /* NULL for all of the type */
    const char *namespace; /* NULL for all */
    const char *selector;
    bool is_uncertain; /* a variable, a selector or another command chooses among the objects */
    bool orphans;      /* --cascade=orphan */
};

struct scripted_deletes {
    VEC(struct scripted_delete);
};

/* `namespace` is for the commands that name none. */
void script_add_deletes(struct arena *arena, const char *script, const char *namespace,
                        struct scripted_deletes *deletes);
/* From the commands of a Job or Pod, and from the ConfigMaps among `files` that it mounts. */
struct scripted_deletes hook_deletes(struct arena *arena, const struct value *hook,
                                     const struct documents *files, const char *namespace);
