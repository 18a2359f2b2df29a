/* What a restore writes. A function that takes `live` gives NULL if that is as it should be. */
#pragma once

#include "cmd/crdorphans/model/restore.h"

/* The object to create: marked, and without owners. A claim or a volume is bound by name alone. */
struct value *restored_body(struct arena *arena, const struct restored_object *object);
/* A claim that fits the volume, for a backup that has only the claim's name. */
struct saved_object *claim_for_volume(struct arena *arena, const struct object_id *claim,
                                      const struct value *volume);
/* Keeps a volume for the claim, or for the next claim of its name, and sets it to Retain. */
struct value *reserve_patch(struct arena *arena, const struct value *live,
                            const struct binding *binding);

/* Takes the dangling references out, and puts those that the backup lacks into the mark. */
struct value *cut_dangling_patch(struct arena *arena, const struct value *live,
                                 const struct restored_object *object);
/* Adds each recorded or marked reference whose owner has a `living_uid`. */
struct value *adoption_patch(struct arena *arena, const struct value *live,
                             const struct restore *restore, const struct restored_object *object);
/* Gives the fields back to their managers, and takes what is done out of the mark. */
struct value *finish_patch(struct arena *arena, const struct value *live,
                           const struct restore *restore, const struct restored_object *object);
/* Puts back the hooks and rules that retire took out, where nobody has changed them since. */
struct value *rules_patch(struct arena *arena, const struct value *live,
                          const struct saved_object *saved);
