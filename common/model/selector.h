/* Labels, and the selectors that match them. */
#pragma once

#include "common/base/error.h"
#include "common/data/value.h"

/* The API server gives each namespace this label, with its name. */
#define NAMESPACE_NAME_LABEL "kubernetes.io/metadata.name"

struct label {
    const char *key, *value;
};

struct labels {
    VEC(struct label);
};

/* From a mapping such as metadata.labels. */
struct labels labels_from(struct arena *arena, const struct value *mapping);
/* NULL if the key is absent. */
const char *labels_get(const struct labels *labels, const char *key);

enum selector_operator {
    SELECT_IN,
    SELECT_NOT_IN,
    SELECT_EXISTS,
    SELECT_DOES_NOT_EXIST,
    SELECT_GREATER,
    SELECT_LESS,
};

struct requirement {
    const char *key;
    enum selector_operator operation;
    struct strings values;
};

/* All of its requirements must hold, so a zeroed one matches everything. */
struct selector {
    VEC(struct requirement);
    bool matches_nothing;
};

/* "app=web,tier in (a,b),!old". */
bool selector_parse(struct arena *arena, const char *text, struct selector *selector,
                    struct error *err);
/* From a LabelSelector: {} matches everything, and NULL matches nothing. */
struct selector selector_from(struct arena *arena, const struct value *label_selector);
/* From a plain mapping, such as a Service's selector or a nodeSelector. NULL matches everything. */
struct selector selector_from_labels(struct arena *arena, const struct value *mapping);
/* Adds a list of {key, operator, values}; one with an unknown operator matches nothing. */
void selector_add_expressions(struct arena *arena, struct selector *selector,
                              const struct value *expressions);

bool selector_matches(const struct selector *selector, const struct labels *labels);
/* `value` is NULL for an absent label. */
bool requirement_holds(const struct requirement *requirement, const char *value);
/* In the syntax of -l. It has none for matches_nothing, so check that first. */
const char *selector_format(struct arena *arena, const struct selector *selector);
