/* What references.c, which follows the catalogue, shares with free_text.c, which does the rest. */
#pragma once

#include "cmd/nsaudit/model/reference_table.h"
#include "common/base/map.h"

struct collector {
    struct arena *arena, *scratch;
    struct object *object;
    struct map claimed; /* the values that the catalogue has explained */
};

/* `name` is copied. Without a namespace in `site`, pass NULL for it, and the result is implicit. */
struct reference *collect(struct collector *collector, const struct reference_field *field,
                          const char *name, const char *namespace, struct site site);
/* A {name, namespace}, by the keys that `field` gives. Returns NULL if it is no reference. */
struct reference *collect_object(struct collector *collector, const struct reference_field *field,
                                 const struct step *step);
/* "namespace/name", up to the end of a scalar or a colon. */
void collect_path(struct collector *collector, const struct reference_field *field,
                  const struct step *step);
/* A namespace, from `start` in a scalar to its end. Returns NULL if it is none. */
struct reference *collect_namespace(struct collector *collector, const struct step *step,
                                    size_t start);
bool is_claimed(struct collector *collector, const struct value *value);

/* `field` is NULL unless the text is known to be a host name. */
void collect_mentions(struct collector *collector, const struct reference_field *field,
                      const struct step *step);
void collect_free_text(struct collector *collector, const struct step *root);
