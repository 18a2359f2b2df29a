/* Turning live objects into a backup's records, and those back into what to write. No I/O. */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "cmd/crdorphans/model/owner_graph.h"

/* The field manager of a rescue's writes. It is gone from the objects when the rescue ends. */
#define RESCUE_MANAGER "kubectl-crdorphans-rescue"

/*
 * A copy that can be created: without what the server sets, Kubernetes' own finalizers, or a CRD's
 * status. It keeps only the owners that `graph` shows to be safe; none if that is NULL.
 */
struct value *cleaned(struct arena *arena, const struct value *live,
                      const struct owner_graph *graph);

/* Each adds to the backup or brings it up to date, and sets `has_news` if that changed it. */
struct saved_object *record_saved_object(struct backup *backup, const struct resource *type,
                                         const struct value *live, const struct owner_graph *graph);
/* `rescued` is a set of UIDs. References that are recorded stay so, though they were detached. */
void record_dependent(struct backup *backup, const struct resource *type, const struct value *live,
                      const struct map *rescued);
void record_volume(struct backup *backup, const struct object *volume);

/* The rest give a new value for one field of `live`, or NULL if it is right as it is. */

struct value *owners_detached(struct arena *arena, const struct value *live,
                              const struct strings *uids);
/* `new_uids` maps the UID of a detached owner to the UID that it has now, if it lives. */
struct value *owners_readopted(struct arena *arena, const struct value *live,
                               const struct dependent *dependent, const struct map *new_uids);
/*
 * Takes the rescue out of managedFields, and gives the fields that it wrote back to who had them.
 * Either record may be NULL. What others have written since stays theirs.
 */
struct value *managers_restored(struct arena *arena, const struct value *live,
                                const struct saved_object *saved, const struct dependent *dependent,
                                const struct map *new_uids);
bool is_written_by_rescue(const struct value *live);
