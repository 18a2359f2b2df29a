/* The reads and dry runs of an upgrade check. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/model/upgrade.h"

/* Finds the CRDs that change, and reads what their changes hit. It keeps a graph that is there. */
bool gather_upgrade(struct run *run, struct cluster *cluster, struct upgrade *upgrade,
                    struct findings *findings);
