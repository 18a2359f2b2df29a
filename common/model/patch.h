/* The bodies of writes. */
#pragma once

#include "common/data/value.h"

/* A merge patch that holds only `key` in its metadata. */
struct value *metadata_patch(struct arena *arena, const char *key, const struct value *value);
/* Both set an entry in a merge patch. A NULL `text` removes the entry. */
void patch_annotation(struct arena *arena, struct value *patch, const char *key, const char *text);
void patch_label(struct arena *arena, struct value *patch, const char *key, const char *text);

/* DeleteOptions that hold only for the object with this UID, which may be NULL. */
struct value *delete_options(struct arena *arena, const char *uid, bool dry_run);

/* A copy to create, without the metadata that the server sets. `namespace` is NULL for none. */
struct value *object_as_new(struct arena *arena, const struct value *object, const char *namespace);
