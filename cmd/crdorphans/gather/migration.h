/* The reads and dry runs before a migration. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/model/migration.h"

#define AS_MIGRATION "?fieldManager=" MIGRATION_MANAGER

/* The CRD with its schemas, once the server has had time to take up its last change. Or NULL. */
const struct value *migration_read_crd(struct run *run, struct cluster *cluster, const char *name);
/* Reads every resource, and tries each write by a dry run. */
bool gather_migration(struct run *run, struct client *client, struct migration *migration);
/* For the resources at one version, with their managedFields. */
struct query migration_query(struct arena *arena, const struct migration *migration,
                             const char *version);
/* A request to store `object` again, at the version that it was read in. */
struct kube_request migration_request(struct arena *arena, const struct migration *migration,
                                      const struct value *object, bool dry_run);
