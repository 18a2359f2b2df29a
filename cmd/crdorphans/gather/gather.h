/* The reads of all commands but the rescue's own. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/handover.h"
#include "cmd/crdorphans/model/census.h"
#include "cmd/crdorphans/model/crd_choice.h"
#include "cmd/crdorphans/model/named_objects.h"
#include "cmd/crdorphans/model/scan.h"

/* crds.c */

/* Returns at once, so that other lists can run beside this one. */
const struct listing *crd_list_start(struct cluster *cluster, bool with_specs,
                                     struct crd_list *crd_list);
bool crd_list_await(struct run *run, struct cluster *cluster, const struct listing *listing);
/* Starts and awaits a list without specs. NULL on failure. */
struct crd_list *crd_list_load(struct run *run, struct cluster *cluster);
/* Adds the Argo CD Applications behind each CRD. Returns their list, or NULL without Argo CD. */
const struct listing *crd_list_add_argo(struct cluster *cluster, struct crd_list *crd_list);
/* The CRDs that the run's arguments, --group and -l choose. Fails if the flags choose none. */
bool crd_list_choose(struct run *run, const struct crd_list *crd_list,
                     const struct crd_choice *choice, struct crd_entries *chosen);
/* The same where the arguments may also name other objects. */
bool crd_list_choose_or_objects(struct run *run, const struct crd_list *crd_list,
                                const struct crd_choice *choice, struct crd_entries *chosen,
                                struct named_objects *objects);
/* The same as names, for a command that also takes a CRD that is gone. Arguments stay as typed. */
bool crd_choice_names(struct run *run, const struct crd_list *crd_list,
                      const struct crd_choice *choice, struct strings *names);

/* flux.c */

/* Notes which releases are Flux's. If that fails, the labels of the CRDs still show it. */
void crd_list_add_flux(struct cluster *cluster, struct crd_list *crd_list);
/* Fills the inventory of each HelmRelease in a graph that is linked. */
void read_flux_releases(struct cluster *cluster, const struct owner_graph *graph);

/* list_all.c */

/*
 * Lists every type that can have an owner. NULL if the server was lost or a signal came.
 * `namespace` narrows the namespaced types, unless it is NULL.
 */
struct owner_graph *list_all_objects(struct run *run, struct cluster *cluster,
                                     const char *namespace, struct findings *findings);
/* The same in two steps, for a caller that lists some kinds itself in between. */
struct owner_graph *graph_of_served_kinds(const struct cluster *cluster);
struct owner_graph *list_other_objects(struct run *run, struct cluster *cluster,
                                       struct owner_graph *graph, const char *namespace,
                                       struct findings *findings);
/* Adds a finding if the CRD may have resources although no version of it is served. */
void check_crd_is_served(struct cluster *cluster, const struct owner_graph *graph,
                         const char *crd_name, struct findings *findings);
/* For a CRD that discovery lacks: true if it can have no resources, and else adds that finding. */
bool check_unserved_crd(struct cluster *cluster, const char *crd_name, struct findings *findings);
/* Fails the run if -n names a namespace that does not exist, where all would look well. */
bool check_namespace_exists(struct run *run, const struct owner_graph *graph);

/* operators.c */

/* Reads all roles, and then the workloads of the accounts that may update one of `types`. */
struct operator_index *operator_index_load(struct cluster *cluster, const struct resources *types,
                                           struct findings *findings);
/* Also reads the workloads that only watch or write a status, and CronJobs, for judge_operator. */
struct operator_index *operator_index_load_wide(struct cluster *cluster,
                                                const struct resources *types,
                                                struct findings *findings);
/* The same for all the CRDs that share a group with one of `crds`. */
struct operator_index *operator_index_load_for_groups(struct cluster *cluster,
                                                      const struct crd_list *crd_list,
                                                      const struct crd_entries *crds,
                                                      struct findings *findings);

/* guard.c: after a failure, `guard` covers nothing. */
bool guard_read(struct cluster *cluster, struct guard *guard, struct failure *failure);
/* The same, with a finding for the failure. */
bool check_guard_read(struct cluster *cluster, struct guard *guard, struct findings *findings);

/* releases.c */

/*
 * Reads every release, since one can hold a CRD whose annotations name another. Where it may not
 * list all namespaces, it tries the namespace `fallback`, unless that is NULL.
 */
struct release_crds release_crds_load(struct cluster *cluster, const char *fallback,
                                      struct findings *findings);

/* The objects with these apiVersions in every release, or else in the run's namespace. */
struct release_resources release_resources_load(struct cluster *cluster,
                                                const struct strings *api_versions,
                                                struct findings *findings);

enum revision_choice {
    AS_UNINSTALL_DOES,
    AS_UPGRADE_DOES
};

/* From the run's namespace. An absent release is no failure. */
bool release_load(struct run *run, struct cluster *cluster, const char *name,
                  enum revision_choice choice, struct named_release *named);
/* An earlier revision, with its schemas; 0 is the one before `last`. NULL on failure. */
const struct helm_release *release_load_rollback_target(struct run *run, struct cluster *cluster,
                                                        const struct helm_revision *last,
                                                        int64_t number);

/* scan.c: covers the chosen CRDs, or all. `namespace` is NULL for all. */
bool gather_scan(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                 const char *namespace, struct scan *scan, struct findings *findings);

/* census.c: false after a signal. */
bool gather_census(struct cluster *cluster, struct crd_list *crd_list,
                   const struct crd_entries *chosen, struct census *census,
                   struct findings *findings);

/* protection.c */

/* Reads the CRDs and the guard. */
bool protection_open(struct run *run, struct cluster *cluster, struct protection *protection);
/* Reads a release, and chooses its CRDs. */
bool protection_load_release(struct run *run, struct cluster *cluster,
                             struct protection *protection, const char *name,
                             struct named_release *named);
/* Reads which Helm releases and Argo CD Applications hold the CRDs. */
void protection_load_installers(struct cluster *cluster, struct protection *protection,
                                struct findings *findings);
/* For unprotect, lists the cluster if a guarded CRD has an owner. */
bool protection_load_owners(struct run *run, struct cluster *cluster,
                            struct protection *protection);

/* handover.c */

/* Reads the old release and chooses its CRDs. Fails if there is nothing to hand over. */
bool handover_open(struct run *run, struct cluster *cluster, struct handover *handover);
/* Reads all else, which takes far longer. */
bool handover_load(struct run *run, struct cluster *cluster, struct handover *handover,
                   struct findings *findings);
