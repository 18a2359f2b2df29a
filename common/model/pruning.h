/*
 * Which fields the API server drops from a custom resource, because its schema does not name them.
 * The server prunes when it reads from etcd too. So a field that a new schema lacks is only hidden
 * at first, and is lost when the object is next written.
 *
 * A `schema` is an openAPIV3Schema. Paths look like "spec.nodes[2].size". Only the outermost field
 * of what is dropped is named.
 */
#pragma once

#include "common/data/value.h"

/* The schema that prunes this version of a CRD. NULL if the CRD has no such version. */
const struct value *crd_schema(const struct value *crd, const char *version);

/* The fields of `object` that would be dropped. A null holds nothing, and so is not named. */
struct strings pruned_fields(struct arena *arena, const struct value *schema,
                             const struct value *object);

/*
 * The fields that `from` can hold and `to` drops: if there are none, no object can lose any.
 * "[]" stands for any item, and "*" for any key that `from` leaves open.
 */
struct strings pruned_between(struct arena *arena, const struct value *from,
                              const struct value *to);

/* The fields that one fieldsV1 of managedFields lists, and `schema` drops. */
struct strings pruned_field_set(struct arena *arena, const struct value *schema,
                                const struct value *field_set);
/* Takes those fields out of it. */
void field_set_prune(const struct value *schema, struct value *field_set);

/* "spec.nodes[].size" for "spec.nodes[2].size". */
const char *path_without_indexes(struct arena *arena, const char *path);
