#include "common/base/suggest.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 320,
    MOST_EDITS = 3
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Whether the first `i` letters of `a` and the first `j` of `b` end in the same two, swapped. */
static bool ends_swapped(const char *a, size_t i, const char *b, size_t j)
{
    if (i < 2 || j < 2)
        return false;
    return same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]);
}

/* Counts insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    if (a_length >= LONGEST_NAME || b_length >= LONGEST_NAME)
        return SIZE_MAX;

    size_t rows[3][LONGEST_NAME] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            size_t replaced = above[j - 1];
            if (!same_letter(a[i - 1], b[j - 1]))
                replaced++;
            row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
            if (ends_swapped(a, i, b, j))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *nearest_name(const char *typed, const struct strings *candidates)
{
    size_t length = strlen(typed);
    size_t allowed = MIN(MAX((length + 2) / 4, 1), MOST_EDITS);
    size_t best = allowed + 1;
    const char *nearest = NULL;
    FOR_EACH (candidate, candidates) {
        size_t distance = edit_distance(typed, *candidate);
        if (length >= 3 && text_starts_with(*candidate, typed))
            distance = MIN(distance, allowed);
        if (distance < best) {
            best = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}

const char *did_you_mean(struct arena *arena, const char *typed, const struct strings *candidates)
{
    const char *nearest = nearest_name(typed, candidates);
    return nearest ? text_format(arena, "; did you mean '%s'?", nearest) : "";
}
