/* The checks of one cluster of a repository. */
#pragma once

#include "cmd/nsaudit/judge/clusters.h"
#include "cmd/nsaudit/judge/problem.h"

/* A linked index of the roots that could be read. */
struct object_index *index_of_cluster(struct arena *arena, const struct cluster *cluster);
/* Its problems. An error that rests on what the repository does not show is only a warning. */
struct problems cluster_problems(const struct object_index *index, const struct cluster *cluster);
/* Reports a root that failed or was not opened. */
void check_root_state(struct arena *arena, const struct found_root *found, struct location at,
                      struct findings *findings);
