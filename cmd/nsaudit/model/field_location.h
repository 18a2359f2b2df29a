/* The place in an object where a namespace is written. */
#pragma once

#include "common/base/finding.h"
#include "common/data/source.h"
#include "common/data/value.h"

/* One step of a walk down an object. The root has no parent. */
struct step {
    const struct step *parent;
    const struct value *value; /* NULL for a key that is absent */
    const char *key;           /* NULL in an array */
    size_t index;
    const struct value *previous; /* the item before it; only the walk of free text sets this */
};

struct range {
    size_t start, length;
};

struct field_location {
    const char *path;    /* "subjects[0].namespace" */
    const char *pointer; /* "/subjects/0/namespace" */
    /* The whole scalar, or NULL if the field is absent. It may hold a password: never print it. */
    const char *text;
    struct range phrase;     /* of `text`: the name that holds the namespace */
    struct range namespace;  /* of `text`, within the phrase */
    const struct span *span; /* NULL in a live object */
};

/* Unlike value_get, it keeps a null member, which is what an unset chart value leaves. */
struct step step_into(const struct step *parent, const char *key);
/* Declares `item` as the step to each item of the array at the step `list` in turn. */
#define FOR_EACH_STEP(item, list)                                                                  \
    for (struct step item = step_to_first(list); (item).value; (item) = step_to_next(&(item)))
struct step step_to_first(const struct step *list);
struct step step_to_next(const struct step *item);
/* The key of the step, or of the array that it is an item of. */
const char *step_name(const struct step *step);

/* Takes the whole scalar for the namespace. The result shares only the span with the object. */
struct field_location field_at(struct arena *arena, const struct step *step);
/* Whether the scalar holds the namespace and nothing else. */
bool field_is_whole(const struct field_location *field);
const char *field_namespace(struct arena *arena, const struct field_location *field);
const char *field_phrase(struct arena *arena, const struct field_location *field);
/* The phrase as it would read with another namespace. */
const char *field_phrase_with(struct arena *arena, const struct field_location *field,
                              const char *namespace);
/* The phrase's line up to the phrase, and each line that it is indented under. Never print it. */
const char *field_context(struct arena *arena, const struct field_location *field);

/* Where the namespace starts in source->text. Fails if escapes or folded lines hide it. */
bool field_find_offset(const struct field_location *field, const struct source *source,
                       size_t *offset);
/* The same as a line and column; where that fails, the start of the scalar. */
struct location field_position(const struct field_location *field, const struct source *source);
/* The location of `to`, given that of the earlier `from`. A line ends with LF, CRLF or CR. */
struct location location_after(struct location location, const char *from, const char *to);
/* The value that a JSON pointer leads to, or NULL. */
const struct value *pointer_follow(struct arena *arena, const struct value *root,
                                   const char *pointer);

/* Whether it can be the name of a namespace or a Service. */
bool is_dns_label(const char *text);
