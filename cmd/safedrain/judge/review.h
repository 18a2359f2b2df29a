/*
 * A plan is only a forecast. So before a pod goes, plan_drain runs again for that pod on current
 * facts, and this brings the result into the drain: what would have refused the pod at the start
 * now holds it, and its action, budget and owner are those of now.
 */
#pragma once

#include "cmd/safedrain/model/progress.h"

/*
 * Before the plan is made, once `state` has the pods under review and the cluster's nodes: counts
 * the replacements that this drain has yet to get as room that is taken.
 */
void review_add_own_debts(struct cluster_state *state, const struct drain_progress *progress);
/*
 * Two drains that need the same room would hold each other for ever. So the node whose name sorts
 * first goes first: this forgets the pods that still run on later nodes, whose drains count ours.
 */
void review_take_right_of_way(struct cluster_state *state);
/* And once `state` has the cluster's pods: marks those that this drain is still to move. */
void review_mark_leaving(struct cluster_state *state, const struct drain_progress *progress);

/* Whether a pod that was read for a review still has the labels and the owner that `live` shows. */
bool review_is_current(const struct pod *reviewed, const struct pod *live);

/* Updates each pod of `review`. What is worth saying and holds no pod goes to `news`. */
void review_apply(struct drain_progress *progress, struct drain_plan *review,
                  struct findings *news);
/* Holds a pod for which a read has failed, since unknown is not fine. */
void review_hold_unread(struct drain_progress *progress, struct pod_progress *pod,
                        const struct read_result *failed);
