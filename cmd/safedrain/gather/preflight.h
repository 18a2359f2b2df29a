/* Reading the cluster. Each function reports its own failure. */
#pragma once

#include "cmd/safedrain/judge/plan.h"
#include "common/kube/list.h"

/* The nodes that the command line names or selects, with their managedFields. */
bool gather_nodes(struct run *run, struct client *client, struct objects *nodes);
/* A survey with just the pods on `nodes`; NULL on failure. */
struct survey *gather_residents(struct run *run, struct client *client,
                                const struct objects *nodes);
/* The rest of it. What may not be read is left for the plan to mention. */
bool gather_surroundings(struct run *run, struct client *client, struct survey *survey);

/* Reads just the owners of the plan's families into its survey, failures included. */
void gather_owners(struct client *client, const struct plan *plan);
