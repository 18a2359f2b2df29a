/* The smallest object that a schema accepts, as far as that can be told without its CEL rules. */
#pragma once

#include "common/data/value.h"
#include "common/model/resource.h"

/* The schema as JSON text without its descriptions, which are most of it. */
char *schema_outline(struct arena *arena, const struct value *schema);
/* The schema of a member of an object, or of an item if `key` is NULL. NULL if there is none. */
const struct value *schema_child(const struct value *schema, const char *key);

/* `schema` may be NULL. The object has a spec if the schema has one, and no namespace. */
struct value *synthetic_object(struct arena *arena, const struct resource *resource,
                               const struct value *schema, const char *name);
struct value *synthetic_value(struct arena *arena, const struct value *schema);
/* Adds the optional members of its spec too, for a webhook that takes them for granted. */
void synthetic_fill(struct arena *arena, struct value *object, const struct value *schema);
