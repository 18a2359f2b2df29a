/* The reads and dry runs of a restore. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/model/restore.h"

/* Reads the cluster, and finds what it lacks of the backup. */
bool restore_read(struct run *run, struct cluster *cluster, struct restore *restore,
                  struct findings *findings);
/* Adds a finding for all that would cut the restore short. */
void restore_preflight(struct cluster *cluster, struct restore *restore, struct findings *findings);
