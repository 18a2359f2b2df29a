/* The rescue's reads and dry runs. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/crd_choice.h"

/* rescue_state.c */

/* The UID of kube-system, which tells clusters apart. NULL on failure. */
const char *read_cluster_uid(struct run *run, struct cluster *cluster);
/* Lists the CRDs and all objects. */
bool rescue_read_cluster(struct run *run, struct cluster *cluster, struct rescue_state *state,
                         struct findings *findings);
/* Names the CRDs of a new rescue in its backup, from the run's arguments. */
bool rescue_choose_crds(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                        struct rescue_state *state, struct findings *findings);
/* Reads those CRDs, their resources, and what depends on them into the backup. */
bool rescue_read_objects(struct run *run, struct client *client, struct rescue_state *state);
/* Brings the records and live states of one CRD's resources up to date. */
bool rescue_list_resources(struct client *client, struct rescue_state *state,
                           const struct rescued_crd *crd, struct failure *failure);
/* Reads each retained volume, and says what the user can do with it. */
void rescue_read_volumes(struct client *client, const struct rescue_state *state,
                         struct findings *findings);
/* Both get whichever object has the name now. `accept` may be NULL. */
struct kube_request request_by_id(struct arena *arena, const struct object_id *id,
                                  const char *accept);
struct kube_reply get_by_id(struct arena *arena, struct client *client, const struct object_id *id,
                            const char *accept);

/* rescue_probes.c */

/* Adds a finding for all that would cut the rescue short. */
void rescue_preflight(struct cluster *cluster, struct rescue_state *state,
                      struct findings *findings);
/* Shows by dry runs that those of the CRD's resources that are not alive can be created. */
void rescue_probe_creation(struct client *client, const struct rescue_state *state,
                           const struct rescued_crd *crd, struct findings *findings);
/* Fills in their replies. */
void send_probes(struct arena *arena, struct client *client, struct probes *probes);
/* Reads the webhook configurations into the state. Call it before the next. */
void rescue_read_webhooks(struct client *client, struct rescue_state *state,
                          struct findings *findings);
/* Reports the hooks that are down, and that no dry run of the CRD's resources has reached. */
void rescue_check_unprobed_hooks(struct client *client, struct rescue_state *state,
                                 const struct rescued_crd *crd, struct findings *findings);
