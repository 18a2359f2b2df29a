/* C strings, and lists of them. NULL stands for "absent", and every test here accepts it. */
#pragma once

#include "common/base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* NULL equals the empty string, as an omitted field does in the Kubernetes API. */
bool text_equal(const char *a, const char *b);
int text_compare(const char *a, const char *b);
bool text_equal_ignoring_case(const char *a, const char *b);
bool text_is_empty(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_contains(const char *text, const char *part);
/* `choices` ends with NULL. */
bool text_is_one_of(const char *text, const char *const *choices);
#define TEXT_IS(text, ...) text_is_one_of(text, (const char *const[]){__VA_ARGS__, NULL})

/* `text`, unless it is empty. */
static inline const char *text_or(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

/* What follows the first `marker`, or NULL. */
const char *text_after(const char *text, const char *marker);
/* What precedes the first `marker`; all of `text` if there is none. */
const char *text_before(struct arena *arena, const char *text, const char *marker);
/* What lies between `open` and the next `close`, or NULL. */
const char *text_between(struct arena *arena, const char *text, const char *open,
                         const char *close);

/* A copy of NULL is NULL. */
char *text_copy(struct arena *arena, const char *text);
char *text_copy_bytes(struct arena *arena, const char *bytes, size_t length);
PRINTF_LIKE(2, 3) const char *text_format(struct arena *arena, const char *format, ...);
const char *text_trim(struct arena *arena, const char *text);
const char *text_lower(struct arena *arena, const char *text);
/* "1 pod", "3 pods". */
const char *text_count(struct arena *arena, size_t count, const char *noun);
/* The whole of `text` as a decimal integer. */
bool text_to_int(const char *text, int64_t *number);

struct strings {
    VEC(const char *);
};

/* Keeps empty parts. Empty text has none. */
struct strings strings_split(struct arena *arena, const char *text, char separator);
const char *strings_join(struct arena *arena, const struct strings *list, const char *separator);
/* "a, b, c and 4 more", with at most `shown` named. */
const char *strings_summary(struct arena *arena, const struct strings *list, size_t shown);
bool strings_contain(const struct strings *list, const char *text);
/* Does not copy `text`. Linear, so use a map for large sets. */
void strings_add_once(struct arena *arena, struct strings *list, const char *text);
void strings_sort(struct strings *list);
