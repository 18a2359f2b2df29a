/* The reads that the commands share. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/owner_graph.h"

/* crds.c */

/* Returns at once, so that other lists can run beside this one. */
const struct listing *crd_list_start(struct cluster *cluster, bool with_specs,
                                     struct crd_list *crd_list);
bool crd_list_await(struct run *run, struct cluster *cluster, const struct listing *listing);
/* Starts and awaits a list without specs. NULL on failure. */
struct crd_list *crd_list_load(struct run *run, struct cluster *cluster);
/* Adds the Argo CD Applications behind each CRD. Returns their list, or NULL without Argo CD. */
const struct listing *crd_list_add_argo(struct cluster *cluster, struct crd_list *crd_list);
/* The CRDs that the run's arguments name. */
bool crd_list_choose(struct run *run, const struct crd_list *crd_list, struct crd_entries *chosen);

/* list_all.c */

/*
 * Lists every type that can have an owner. NULL if the server was lost or a signal came.
 * `namespace` narrows the namespaced types, unless it is NULL.
 */
struct owner_graph *list_all_objects(struct run *run, struct cluster *cluster,
                                     const char *namespace, struct findings *findings);
/* Adds a finding if the CRD may have resources although no version of it is served. */
void check_crd_is_served(struct cluster *cluster, const struct owner_graph *graph,
                         const char *crd_name, struct findings *findings);
/* Fails the run if -n names a namespace that does not exist, where all would look well. */
bool check_namespace_exists(struct run *run, const struct owner_graph *graph);

/* operators.c */

/* Reads all roles, and then the workloads of the accounts that may update one of `types`. */
struct operator_index *operator_index_load(struct cluster *cluster, const struct resources *types,
                                           struct findings *findings);
