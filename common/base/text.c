#include "common/base/text.h"

#include "common/base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

int text_compare(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

bool text_equal(const char *a, const char *b)
{
    return text_compare(a, b) == 0;
}

bool text_equal_ignoring_case(const char *a, const char *b)
{
    return strcasecmp(a ? a : "", b ? b : "") == 0;
}

bool text_is_empty(const char *text)
{
    return !text || !*text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    if (!text)
        return false;
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_contains(const char *text, const char *part)
{
    return text && strstr(text, part);
}

bool text_is_one_of(const char *text, const char *const *choices)
{
    for (; choices && *choices; choices++)
        if (text_equal(text, *choices))
            return true;
    return false;
}

const char *text_after(const char *text, const char *marker)
{
    const char *found = text ? strstr(text, marker) : NULL;
    return found ? found + strlen(marker) : NULL;
}

const char *text_before(struct arena *arena, const char *text, const char *marker)
{
    const char *found = text ? strstr(text, marker) : NULL;
    return found ? text_copy_bytes(arena, text, (size_t)(found - text)) : text_copy(arena, text);
}

const char *text_between(struct arena *arena, const char *text, const char *open, const char *close)
{
    const char *rest = text_after(text, open);
    return text_contains(rest, close) ? text_before(arena, rest, close) : NULL;
}

char *text_copy_bytes(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_grow(arena, NULL, 0, length + 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *text_copy(struct arena *arena, const char *text)
{
    return text ? text_copy_bytes(arena, text, strlen(text)) : NULL;
}

const char *text_format(struct arena *arena, const char *format, ...)
{
    struct buf buf = buf_new(arena);
    va_list arguments;
    va_start(arguments, format);
    buf_vformat(&buf, format, arguments);
    va_end(arguments);
    return buf_text(&buf);
}

const char *text_trim(struct arena *arena, const char *text)
{
    text = text_or(text, "");
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return text_copy_bytes(arena, text, length);
}

const char *text_lower(struct arena *arena, const char *text)
{
    text = text_or(text, "");
    char *copy = text_copy_bytes(arena, text, strlen(text));
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

const char *text_count(struct arena *arena, size_t count, const char *noun)
{
    return text_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

bool text_to_int(const char *text, int64_t *number)
{
    if (text_is_empty(text) || isspace((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (errno || *end)
        return false;
    *number = parsed;
    return true;
}

struct strings strings_split(struct arena *arena, const char *text, char separator)
{
    struct strings parts = {0};
    if (text_is_empty(text))
        return parts;
    for (const char *end; (end = strchr(text, separator)); text = end + 1)
        VEC_ADD(arena, &parts, text_copy_bytes(arena, text, (size_t)(end - text)));
    VEC_ADD(arena, &parts, text_copy(arena, text));
    return parts;
}

const char *strings_join(struct arena *arena, const struct strings *list, const char *separator)
{
    struct buf joined = buf_new(arena);
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            buf_add(&joined, separator);
        buf_add(&joined, list->items[i]);
    }
    return buf_text(&joined);
}

const char *strings_summary(struct arena *arena, const struct strings *list, size_t shown)
{
    struct strings first = {.items = list->items, .count = MIN(list->count, shown)};
    const char *named = strings_join(arena, &first, ", ");
    if (list->count <= shown)
        return named;
    return text_format(arena, "%s and %zu more", named, list->count - shown);
}

bool strings_contain(const struct strings *list, const char *text)
{
    FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

void strings_add_once(struct arena *arena, struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        VEC_ADD(arena, list, text);
}

static int compare_strings(const void *a, const void *b)
{
    return text_compare(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
    VEC_SORT(list, compare_strings);
}
