/* Which of a bundle's workloads are operators, and of what. */
#pragma once

#include "cmd/crdwait/judge/apply/apply.h"

struct operators {
    struct judge_context *judge;
    const struct bundle *bundle;
    struct steps runners; /* every step that runs pods */
    struct rbac_index rbac;
    struct map behind, controllers; /* the answers so far, as struct steps */
};

/* By the bundle's own roles and bindings. Add the cluster's to `rbac` if they count too. */
struct operators operators_in(struct judge_context *judge, const struct bundle *bundle);

/* The steps whose pods the Service selects, be that Service the bundle's or the cluster's. */
const struct steps *operators_behind(struct operators *operators,
                                     const struct webhook_address *address);
/* The steps whose pods have one of `verbs` on the type or its `subresource`, which may be NULL. */
struct steps operators_permitted(const struct operators *operators, const struct resource *type,
                                 const char *subresource, const char *const *verbs,
                                 enum grant grant);
/* A wildcard permission is a clue only if the bundle `has_crd`. */
const struct steps *operators_of_type(struct operators *operators, const struct resource *type,
                                      bool has_crd);
