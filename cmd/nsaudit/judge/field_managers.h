/* What a namespace in a controller's code leaves behind in a cluster. A wrong read leaves nothing.
 */
#pragma once

#include "cmd/nsaudit/model/index.h"

/* Keeps who wrote the object, and what programs it runs. */
void traces_read(struct arena *arena, struct object *object, const struct value *body);
void judge_traces(const struct inventory *inventory, struct findings *findings);
