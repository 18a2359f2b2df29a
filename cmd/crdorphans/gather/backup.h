/* Reads all that a restore needs. cluster.h says how these report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/backup_records.h"

/* Takes each CRD and each resource once, in place of the backup's `objects`. */
struct backup_sink {
    void (*add)(void *context, const struct resource *type, const struct value *live);
    void *context;
};

/*
 * Reads the backup's `crds`, their resources, and what depends on those. It only adds to what the
 * backup holds. `namespace` narrows the resources unless it is NULL, and `sink` may be NULL.
 * Returns the whole cluster, or NULL if the backup would lack a CRD or a resource.
 */
struct owner_graph *gather_backup(struct run *run, struct cluster *cluster, struct backup *backup,
                                  const char *namespace, const struct backup_sink *sink,
                                  struct findings *findings);
/* Adds the claims, volumes and Secrets that a further cascade reaches, and their namespaces. */
bool gather_related(struct run *run, struct cluster *cluster, struct backup *backup,
                    const struct cascade *cascade);
