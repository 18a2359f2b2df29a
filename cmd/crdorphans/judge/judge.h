/* The checks that have no header of their own. Each adds findings, and reads nothing. */
#pragma once

#include "cmd/crdorphans/model/owner_graph.h"
#include "common/model/webhook_health.h"

/* not_listed.c: says that a list failed, once for each type. */
void add_not_listed(struct arena *arena, const struct resource *type, int status,
                    const char *failure, struct findings *findings);
/* The same for a list in a snapshot, unless it worked or was never sent. */
void check_read(struct arena *arena, const struct read_result *read, struct findings *findings);
/* The same for the lists that a webhook's health depends on. */
void check_backend_read(struct arena *arena, const struct webhook_backend *backend,
                        struct findings *findings);

/* unfinished.c: `lock` is the CRD's RESCUE_ANNOTATION, or NULL if it has none. */
void check_unfinished_rescue(struct arena *arena, const char *crd, const char *lock,
                             struct findings *findings);
/* NULL if the path is NULL. */
const char *resume_command(struct arena *arena, const char *backup_path);

/* owners.c: removes each of the object's references that leads to no owner. NULL if none does. */
const char *disown_command(struct arena *arena, const struct object *object);

/* released_volumes.c: keeps each Released volume for the next claim with its old claim's name. */
const char *reserve_volumes_command(struct arena *arena, const struct strings *volumes);
