/* The rescue that a finding suggests. */
#pragma once

#include "cmd/crdorphans/model/owner_graph.h"

/*
 * Gives the finding the rescue of one `resource`, or of the whole CRD if that is NULL. Where the
 * graph shows that a rescue runs only with --allow, the command is one that accepts the damage.
 */
void suggest_rescue(struct arena *arena, const struct owner_graph *graph, const char *crd,
                    const struct object *resource, struct finding *finding);

/* Adds the other way out of a deletion: to finish it. The rescue stays the finding's fix. */
void offer_retirement(struct arena *arena, const char *command, struct finding *finding);
const char *retire_terminating_command(struct arena *arena, const char *namespace);
