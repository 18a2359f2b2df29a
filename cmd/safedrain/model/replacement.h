/* The pod that would be made in place of a pod that goes. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"

struct replacement {
    /* The same for pods that come from one template, so that one dry run serves them all. */
    const char *origin;
    bool from_template; /* otherwise it is a copy of the old pod, and only a guess */
    bool is_unchanged;  /* the old pod came from the same template */
    bool is_revised;    /* it is known to have come from another */
    struct value *pod;  /* ready to be posted */
    const struct value *old;
};

/* The pod's controller, of any kind, if the replacement comes from its spec.template; or NULL. */
const struct value *replacement_template_owner(const struct cluster_state *state,
                                               const struct pod *pod);
/* `object` is what `old` was made from. */
struct replacement replacement_for(struct arena *arena, const struct cluster_state *state,
                                   const struct pod *old, const struct value *object);
/* The pod as admission leaves it: from the dry run, or else with what the old pod was given. */
const struct value *replacement_admitted(struct arena *arena, const struct cluster_state *state,
                                         const struct replacement *replacement);
