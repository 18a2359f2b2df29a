/*
 * Where the replacements can go, with all drained nodes closed. "No room" takes proof: that a pod
 * fits nowhere in whatever order the pods move, or that several together need more than is open to
 * them. The rest are then packed one by one, in the best order and in the worst, and a packing that
 * fails is only a doubt.
 *
 * A proof needs every open node of every pod, which takes long in a large cluster. But there can be
 * none if a packing succeeds, so that is tried first, on a sample of the nodes.
 */
#pragma once

#include "cmd/safedrain/judge/scheduler/candidate.h"

/* Fills in each candidate's results. `unawaited_pods` get none, but take their room first. */
void forecast(struct arena *arena, struct cluster_nodes *cluster,
              const struct candidates *candidates, const struct candidates *unawaited_pods);

/*
 * capacity.c: finds groups of candidates that each fit alone but cannot all fit. It marks every
 * member of such a group, since any of them may be the one that is left over.
 */
void check_capacity(struct arena *arena, const struct cluster_nodes *cluster,
                    const struct candidates *candidates);

/*
 * crowding.c: marks each candidate whose nodes other candidates could fill, whichever nodes the
 * scheduler prefers. `queue` has the candidates by rank.
 */
void check_crowding(struct arena *arena, const struct cluster_nodes *cluster,
                    const struct candidates *queue);
