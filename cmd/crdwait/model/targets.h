/* Which types of this cluster the spec stands for. That can change while we wait. */
#pragma once

#include "cmd/crdwait/model/cache.h"

struct target {
    const char *name;                 /* the CRD's, or as much of it as is known */
    const char *label;                /* the name, with the version if one was typed; unique */
    const struct wanted_type *wanted; /* never NULL */
    const char *version;              /* if one was typed */

    const struct collection *lookup;  /* of the CRD by name; NULL if the name is not known */
    const struct live_crd *live_crd;  /* NULL if it is absent or unreadable */
    struct strings ambiguous_matches; /* the types that the name could mean, if several */
    bool is_unmatched_selection;      /* -l, --group or --all matched nothing */
    const char *unmatched_group;      /* the --group that matched nothing, if any */

    /* Known from the CRD, or else from discovery. The resource is at the wanted version. */
    bool is_known;
    struct resource resource;
    struct strings versions;
    bool has_no_crd; /* it is built in, or behind an aggregated API */
};

struct targets {
    VEC(struct target);
};

/* What to look for in another cluster: a type, or any type of a group. Both are NULL for -l. */
struct sought {
    const char *name, *group;
};

struct targets targets_resolve(struct arena *arena, struct cache *cache);
struct object_ref target_ref(struct arena *arena, const struct target *target);
/* The result shares no text with the target. */
struct sought target_sought(struct arena *arena, const struct target *target,
                            const struct wait_spec *spec);
/* The CRD that a name which matches nothing most likely means, or NULL. */
const char *target_nearest_name(struct arena *arena, struct cache *cache,
                                const struct target *target);
/* Whether discovery has a type by this name, in any spelling. */
bool type_is_served(struct arena *arena, const char *name, const struct discovery *discovery);
