/* The rules of admission webhooks that serve nothing once some CRDs and Services have gone. */
#pragma once

#include "cmd/crdorphans/model/owner_graph.h"

struct departure {
    const struct owner_graph *graph; /* knows the types that stay */
    const struct strings *crds;
    const struct map *services; /* a set of object_key, or NULL */
    const struct map *hooks;    /* a set of the only names to look at, or NULL for all */
};

/* Whether a CRD of the group goes, and no type of it stays. */
bool departure_empties_group(struct arena *arena, const struct departure *departure,
                             const char *group);
/* Takes a clientConfig's `service`, or that of an APIService. */
bool departure_takes_service(struct arena *arena, const struct departure *departure,
                             const struct value *service);
/*
 * The `webhooks` of a configuration without those rules, and without each hook that has no other.
 * Adds a line to `changes` for each hook that differs. NULL if none does.
 */
struct value *without_dangling_rules(struct arena *arena, const struct departure *departure,
                                     const struct value *config, struct strings *changes);
