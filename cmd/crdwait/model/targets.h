/* Which types of this cluster the spec stands for. That can change while we wait. */
#pragma once

#include "cmd/crdwait/model/cache.h"

enum target_kind {
    TARGET_TYPE,        /* a type that was asked for, with the user's objects of it */
    TARGET_BUILT_IN,    /* the objects of one built-in kind in the user's files */
    TARGET_WEBHOOK,     /* a webhook of the install that guards none of the types */
    TARGET_API_SERVICE, /* in the install, or by name */
};

struct target {
    enum target_kind kind;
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
    struct strings all_versions; /* served or not; a webhook's rule matches through any of them */
    bool has_no_crd;             /* it is built in, or behind an aggregated API */

    /* Of a TARGET_WEBHOOK, whose `resource`, if known, is a type that can be used to call it. */
    const struct manifest_config *manifest;
    const struct webhook_config *config; /* the live one; NULL while that is absent or a stub */
    const struct webhook *webhook;       /* likewise */
    const struct wanted_api_service *api_service; /* of a TARGET_API_SERVICE */
};

/* The types come first. */
struct targets {
    VEC(struct target);
};

/* What to look for in another cluster: a type, or any type of a group. Both are NULL for -l. */
struct sought {
    const char *name, *group;
};

/* The types only. install_targets.h has the rest. */
struct targets targets_resolve(struct arena *arena, struct cache *cache);
bool targets_have_types(const struct targets *targets);
/* The served type of this name, for a purpose that nobody named. */
struct target target_for_type(struct arena *arena, struct cache *cache, const char *name);
/* "Widget.example.com", or "Service". */
const char *kind_name(struct arena *arena, const char *kind, const char *group);
struct object_ref target_ref(struct arena *arena, const struct target *target);
/* The result shares no text with the target. */
struct sought target_sought(struct arena *arena, const struct target *target,
                            const struct wait_spec *spec);
/* The CRD that a name which matches nothing most likely means, or NULL. */
const char *target_nearest_name(struct arena *arena, struct cache *cache,
                                const struct target *target);
/* Whether discovery has a type by this name, in any spelling. */
bool type_is_served(struct arena *arena, const char *name, const struct discovery *discovery);
