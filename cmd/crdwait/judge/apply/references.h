/* The needs that follow from what one object says of another. */
#pragma once

#include "cmd/crdwait/judge/apply/graph.h"
#include "cmd/crdwait/judge/apply/operators.h"

struct references {
    struct judge_context *judge;
    const struct bundle *bundle;
    struct graph *graph;
    struct operators *operators;
    struct steps secret_writers; /* whose pods may create Secrets */
    struct map makers;   /* the step that makes a Secret, by the Secret's "NAMESPACE/NAME" */
    struct map bindings; /* struct steps, by the "NAMESPACE/NAME" of a ServiceAccount */
};

struct references references_in(struct operators *operators, struct graph *graph);

/* What its pods run as and mount. An operator cannot do without the Secrets among them. */
void need_what_pods_use(struct references *references, struct step *step, bool is_operator);
/* What an operator's arguments, environment and roles name. */
void need_what_operator_names(struct references *references, struct step *step);
/* Its namespace, and what its fields refer to. */
void need_what_fields_name(struct references *references, struct step *step);
