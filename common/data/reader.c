#include "common/data/reader.h"

#include "common/base/limits.h"

#include <string.h>

/* A line that is empty, or ends in a separator that has a value to come, adds nothing itself. */
static bool ends_value(const char *start, const char *newline)
{
    while (newline > start && newline[-1] == '\r')
        newline--;
    if (newline == start)
        return false;
    switch (newline[-1]) {
    case '\n':
    case ',':
    case '[':
    case '{':
        return false;
    default:
        return true;
    }
}

/* In both languages a key or value comes with one separator, so count those, also in strings. */
bool check_value_count(const struct cursor *cursor, struct error *err)
{
    const char *start = cursor->text + cursor->at;
    const char *end = cursor->text + cursor->end;
    size_t count = 0;
    for (const char *separator = ",:[{\n"; *separator; separator++) {
        for (const char *at = start; (at = memchr(at, *separator, (size_t)(end - at))); at++) {
            if (*at == '\n' && !ends_value(start, at))
                continue;
            count++;
            if (count > MAX_VALUES)
                return error_set(err, "%s: more than the limit of %zu values; split the file",
                                 cursor->name, MAX_VALUES);
        }
    }
    return true;
}
