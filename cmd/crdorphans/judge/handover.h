/* What must pass to the new release, and whether the old one can then be uninstalled unharmed. */
#pragma once

#include "cmd/crdorphans/model/owner_graph.h"
#include "cmd/crdorphans/model/protection.h"

struct release_name {
    const char *namespace, *name;
};

struct handover {
    struct release_name from; /* with Flux, its record may be in another namespace */
    struct release_name to;
    struct protection protection;
    struct named_release named;
    const struct owner_graph *graph; /* NULL unless the old release is installed */
};

/* An object whose labels and annotations are to name the new release. */
struct transfer {
    const struct resource *resource;
    const char *namespace, *name;
};

struct transfers {
    VEC(struct transfer);
};

struct transfers plan_handover(const struct handover *handover, struct findings *findings);
/* "NAMESPACE/NAME". */
const char *release_key(struct arena *arena, struct release_name release);
