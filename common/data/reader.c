#include "common/data/reader.h"

#include "common/base/limits.h"

#include <string.h>

/* A line that is empty, or ends in a separator that has a value to come, adds nothing itself. */
static bool ends_value(const char *start, const char *newline)
{
    while (newline > start && newline[-1] == '\r')
        newline--;
    return newline > start && newline[-1] != ',' && newline[-1] != '[' && newline[-1] != '{' &&
           newline[-1] != '\n';
}

/* In both languages a key or value comes with one separator, so count those, also in strings. */
bool check_value_count(const struct cursor *cursor, struct error *err)
{
    const char *start = cursor->text + cursor->at, *end = cursor->text + cursor->end;
    size_t count = 0;
    for (const char *separator = ",:[{\n"; *separator; separator++)
        for (const char *at = start;
             count <= MAX_VALUES && (at = memchr(at, *separator, (size_t)(end - at))); at++)
            count += *at != '\n' || ends_value(start, at);
    return count <= MAX_VALUES ||
           error_set(err, "%s: more than the limit of %zu values; split the file", cursor->name,
                     MAX_VALUES);
}
