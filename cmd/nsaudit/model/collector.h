/* Adding references to an object, for the two passes that look for them. */
#pragma once

#include "cmd/nsaudit/model/reference_table.h"
#include "common/base/map.h"

struct collector {
    struct arena *arena, *scratch;
    struct object *object;
    struct map claimed;         /* the addresses of the values that a rule has explained */
    struct map object_settings; /* by list; see extract_text.c */
};

/* Copies `name` and `namespace`. If `namespace` is NULL, the reference is implicit. */
struct reference *collect(struct collector *collector, const struct reference_rule *rule,
                          const char *name, const char *namespace, struct field_location field);
/* Collects a {name, namespace}, by the keys that `rule` gives, if the value is one. */
void collect_object(struct collector *collector, const struct reference_rule *rule,
                    const struct step *step);
/* Collects "namespace/name", up to the end of the scalar or a colon. */
void collect_path(struct collector *collector, const struct reference_rule *rule,
                  const struct step *step);
/* Collects the scalar from `start` on as a namespace. Returns NULL if that is not a valid name. */
struct reference *collect_namespace(struct collector *collector, const struct step *step,
                                    size_t start);

/* Keeps the search of free text from reading a value a second time. */
void claim(struct collector *collector, const struct value *value);
bool is_claimed(struct collector *collector, const struct value *value);
