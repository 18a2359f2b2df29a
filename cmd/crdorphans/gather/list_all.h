/* Lists every type that can have an owner, all at once. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/model/owner_graph.h"

/*
 * Adds a finding for whatever could not be listed. NULL if the server was lost or a signal came.
 * `namespace` narrows the namespaced types, unless it is NULL.
 */
struct inventory *census_take(struct cluster *cluster, const char *namespace);
/* Adds a finding if the CRD may have resources although no version of it is served. */
void census_check_served(struct cluster *cluster, const struct inventory *inventory,
                         const char *crd_name);
/* Fails the run if -n names a namespace that does not exist, where all would look well. */
bool census_check_namespace(struct cluster *cluster, const struct inventory *inventory);
