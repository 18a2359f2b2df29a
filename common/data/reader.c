#include "common/data/reader.h"

#include "common/base/limits.h"

/* In both languages a key or value comes with one separator, so count those, also in strings. */
bool check_value_count(const struct cursor *cursor, struct error *err)
{
    static const bool separates[256] = {
        [','] = true, [':'] = true, ['['] = true, ['{'] = true, ['\n'] = true};
    size_t count = 0;
    unsigned char previous = '\n';
    for (size_t at = cursor->at; at < cursor->end && count <= MAX_VALUES; at++) {
        unsigned char c = (unsigned char)cursor->text[at];
        count += separates[c] && !(c == '\n' && previous != ':' && separates[previous]);
        previous = c == '\r' ? previous : c;
    }
    return count <= MAX_VALUES ||
           error_set(err, "%s: more than the limit of %zu values; split the file", cursor->name,
                     MAX_VALUES);
}
