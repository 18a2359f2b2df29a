/* What a rescue writes: the difference between a live object and its record in the backup. */
#pragma once

#include "cmd/crdorphans/model/backup_records.h"

#define RECLAIM_POLICY "spec.persistentVolumeReclaimPolicy"

/* Merge patches, and DeleteOptions, that are the same for every object. */
struct value *retain_patch(struct arena *arena);
struct value *clear_finalizers_patch(struct arena *arena);
struct value *orphan_options(struct arena *arena, const char *uid, bool dry_run);

/* The rest give a merge patch for `live`, or NULL if it is as it should be. */

struct value *detach_patch(struct arena *arena, const struct value *live,
                           const struct dependent *dependent);
/* `new_uids` maps the old UID of each detached owner that is alive to its present UID. */
struct value *readopt_patch(struct arena *arena, const struct value *live,
                            const struct dependent *dependent, const struct map *new_uids);
/*
 * Takes the rescue out of managedFields, and gives the fields that it wrote back to the managers
 * that had them. Either record may be NULL. What others have written since stays theirs.
 */
struct value *managers_patch(struct arena *arena, const struct value *live,
                             const struct saved_object *saved, const struct dependent *dependent,
                             const struct map *new_uids);
/* A new CRD has forgotten which old versions its resources may be stored in. */
struct value *stored_versions_patch(struct arena *arena, const struct value *live,
                                    const struct saved_object *crd);

/*
 * All of `live` with the saved status, for a PUT. NULL unless the rescue has created the object,
 * its status differs, and nobody else has written a status since.
 */
struct value *with_saved_status(struct arena *arena, const struct value *live,
                                const struct saved_object *saved);
