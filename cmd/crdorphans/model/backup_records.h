/* Turns live objects into a backup's records. backup_patches.h goes the other way. */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "cmd/crdorphans/model/owner_graph.h"

/*
 * The field manager of a rescue's writes. It is gone from the objects when the rescue ends. A
 * rescue that the first release began has left the other name; PLUGIN_MANAGER says why it has
 * changed.
 */
#define RESCUE_MANAGER "crdorphans-rescue"
#define FIRST_RESCUE_MANAGER "kubectl-crdorphans-rescue"
/* Where an entry of managedFields lists the owner references that its manager wrote. */
#define OWNER_FIELDS "fieldsV1.f:metadata.f:ownerReferences"

/*
 * A copy without what the server sets, Kubernetes' own finalizers, or a CRD's status. It keeps only
 * the owners that `graph` shows to be staying; none if `graph` is NULL.
 */
struct value *creatable_copy(struct arena *arena, const struct value *live,
                             const struct owner_graph *graph);

struct object_id object_id_in_graph(const struct object *object);

/* A record that belongs to no backup. It has no owners in its body, and points into `live`. */
struct saved_object saved_object_from(struct arena *arena, const struct resource *type,
                                      const struct value *live);

/* Each adds to the backup or brings it up to date, and sets `has_unsaved_changes` on a change. */
struct saved_object *record_object(struct backup *backup, const struct resource *type,
                                   const struct value *live, const struct owner_graph *graph);
/* `rescued_uids` is a set. A reference stays recorded after it has been detached. */
void record_dependent(struct backup *backup, const struct resource *type, const struct value *live,
                      const struct map *rescued_uids);
void record_volume(struct backup *backup, const struct object *volume);
/* A claim, a volume or a namespace. The first record of an object stays as it is. */
struct saved_object *record_related(struct backup *backup, const struct resource *type,
                                    const struct value *live);
/*
 * The same for a webhook configuration or an APIService that is about to be removed. If only some
 * rules are to go, `hooks_left` is what its "webhooks" will then be.
 */
void record_removal(struct backup *backup, const struct resource *type, const struct value *live,
                    const struct value *hooks_left);
void record_secret(struct backup *backup, const struct object *secret);

/* These take entries of managedFields. */

bool manager_is_rescue(const struct value *entry);
/* The one of `entries` that is for the same writer as `entry`, or NULL. */
struct value *managers_find(const struct value *entries, const struct value *entry);
/* Gives that one the fields of `entry` too. If there is none, links in `entry` itself. */
void managers_merge(struct arena *arena, struct value *entries, struct value *entry);
/* The OWNER_FIELDS of that one. If there is none, adds a copy of `entry` without its fields. */
struct value *managers_ensure_owner_fields(struct arena *arena, struct value *entries,
                                           const struct value *entry);
