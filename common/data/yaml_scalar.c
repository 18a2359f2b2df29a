#include "common/data/yaml_scalar.h"

#include "common/base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

static const char *past_sign(const char *text)
{
    return *text == '-' || *text == '+' ? text + 1 : text;
}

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
    text = past_sign(text);
    FOR_EACH_IN (row, bases) {
        if (!text_starts_with(text, row->prefix))
            continue;
        const char *digits = text + strlen(row->prefix);
        if (!*digits || digits[strspn(digits, row->digits)])
            continue;
        errno = 0;
        unsigned long long size = strtoull(digits, NULL, row->base);
        if (errno)
            return NULL;
        if (negative && size > (unsigned long long)INT64_MAX + 1)
            return NULL;
        return text_format(arena, "%s%llu", negative && size ? "-" : "", size);
    }
    return NULL;
}

/* The shortest spelling that reads back the same, and none with ".0", as Go writes it. */
static const char *as_float(struct arena *arena, const char *text)
{
    if (text[strspn(text, DIGITS "+-.e")])
        return NULL;
    char *end;
    double number = strtod(text, &end);
    if (*end || end == text || !isfinite(number))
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

static bool is_infinity_or_nan(const char *text)
{
    const char *bare = past_sign(text);
    if (*bare != '.')
        return false;
    return TEXT_IS(bare, ".inf", ".Inf", ".INF") || TEXT_IS(text, ".nan", ".NaN", ".NAN");
}

static bool set_scalar(struct value *value, enum value_type type, const char *text)
{
    value->type = type;
    value->text = text;
    return true;
}

bool yaml_resolve_plain(struct arena *arena, const char *text, struct value *value)
{
    if (TEXT_IS(text, "", "~", "null", "Null", "NULL"))
        return set_scalar(value, VALUE_NULL, NULL);
    const char *boolean = as_boolean(text);
    if (boolean)
        return set_scalar(value, VALUE_BOOL, boolean);
    const char *number = as_number(arena, text);
    if (number)
        return set_scalar(value, VALUE_NUMBER, number);
    if (is_infinity_or_nan(text))
        return false;
    return set_scalar(value, VALUE_STRING, text);
}
