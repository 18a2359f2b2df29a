#include "common/data/yaml_scalar.h"

#include "common/base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

static const char *as_integer(struct arena *arena, const char *text)
{
    static const struct {
        const char *prefix, *digits;
        int base;
    } bases[] = {
        {"0x", DIGITS "abcdef", 16}, {"0o", "01234567", 8}, {"0b", "01", 2},
        {"0", "01234567", 8},        {"", DIGITS, 10},
    };
    bool negative = *text == '-';
    text += *text == '-' || *text == '+';
    FOR_EACH_IN (row, bases) {
        if (!text_starts_with(text, row->prefix))
            continue;
        const char *digits = text + strlen(row->prefix);
        if (!*digits || digits[strspn(digits, row->digits)])
            continue;
        errno = 0;
        unsigned long long size = strtoull(digits, NULL, row->base);
        if (errno || (negative && size > (unsigned long long)INT64_MAX + 1))
            return NULL;
        return text_format(arena, "%s%llu", negative && size ? "-" : "", size);
    }
    return NULL;
}

/* The shortest spelling that reads back the same, and none with ".0", as Go writes it. */
static const char *as_float(struct arena *arena, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (text[strspn(text, DIGITS "+-.e")] || *end || end == text || !isfinite(number))
        return NULL;
    char spelling[32];
    if (number > -1e21 && number < 1e21) {
        snprintf(spelling, sizeof spelling, "%.0f", number);
        if (strtod(spelling, NULL) == number)
            return text_copy(arena, spelling);
    }
    for (int precision = DBL_DIG;; precision++) {
        snprintf(spelling, sizeof spelling, "%.*g", precision, number);
        if (strtod(spelling, NULL) == number)
            return text_copy(arena, spelling);
    }
}

static const char *as_number(struct arena *arena, const char *text)
{
    if (!strchr(DIGITS "+-.", *text) || text[strspn(text, DIGITS "+-._abcdefABCDEFxXoO")])
        return NULL;
    struct buf bare = buf_new(arena);
    for (const char *c = text; *c; c++)
        if (*c != '_')
            buf_add_char(&bare, (char)tolower((unsigned char)*c));
    const char *integer = as_integer(arena, buf_text(&bare));
    return integer ? integer : as_float(arena, buf_text(&bare));
}

static const char *as_boolean(const char *text)
{
    if (!strchr("yYnNtTfFoO", *text))
        return NULL;
    if (TEXT_IS(text, "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"))
        return "true";
    if (TEXT_IS(text, "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"))
        return "false";
    return NULL;
}

bool yaml_resolve_plain(struct arena *arena, const char *text, struct value *value)
{
    if (TEXT_IS(text, "", "~", "null", "Null", "NULL")) {
        value->type = VALUE_NULL;
        value->text = NULL;
    } else if ((value->text = as_boolean(text))) {
        value->type = VALUE_BOOL;
    } else if ((value->text = as_number(arena, text))) {
        value->type = VALUE_NUMBER;
    } else {
        value->type = VALUE_STRING;
        value->text = text;
        const char *bare = text + (*text == '-' || *text == '+');
        return *bare != '.' ||
               !(TEXT_IS(bare, ".inf", ".Inf", ".INF") || TEXT_IS(text, ".nan", ".NaN", ".NAN"));
    }
    return true;
}
