#include "common/data/quantity.h"

#include "common/base/text.h"

#include <ctype.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

/* number = digits * 10^exponent */
struct decimal {
    wide digits;
    int64_t exponent;
};

static const struct {
    const char *name;
    int exponent, shift;
} suffixes[] = {
    {"", 0, 0},    {"n", -9, 0},  {"u", -6, 0},  {"m", -3, 0},  {"k", 3, 0},   {"M", 6, 0},
    {"G", 9, 0},   {"T", 12, 0},  {"P", 15, 0},  {"E", 18, 0},  {"Ei", 0, 60}, {"Pi", 0, 50},
    {"Ti", 0, 40}, {"Gi", 0, 30}, {"Mi", 0, 20}, {"Ki", 0, 10},
};

/* Keeps 64 bits of digits, so that a binary suffix still fits. Dropped digits round it up. */
static const char *read_decimal(const char *text, struct decimal *number)
{
    bool has_digits = false;
    bool in_fraction = false;
    bool is_inexact = false;
    for (;; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!isdigit((unsigned char)*text))
            break;
        has_digits = true;
        if (in_fraction)
            number->exponent--;
        if (number->digits <= UINT64_MAX) {
            number->digits = number->digits * 10 + (unsigned)(*text - '0');
            continue;
        }
        number->exponent++;
        if (*text != '0')
            is_inexact = true;
    }
    if (is_inexact)
        number->digits++;
    return has_digits ? text : NULL;
}

static bool apply_suffix(const char *text, struct decimal *number)
{
    FOR_EACH_IN (suffix, suffixes) {
        if (text_equal(text, suffix->name)) {
            number->digits <<= suffix->shift;
            number->exponent += suffix->exponent;
            return true;
        }
    }
    if (*text != 'e' && *text != 'E')
        return false;
    int64_t exponent;
    if (!text_to_int(text + 1, &exponent))
        return false;
    number->exponent += MAX(MIN(exponent, INT32_MAX), INT32_MIN);
    return true;
}

bool quantity_parse(const char *text, int64_t *thousandths)
{
    if (!text)
        return false;
    bool negative = *text == '-';
    if (*text == '-' || *text == '+')
        text++;
    struct decimal number = {.exponent = 3};
    const char *suffix = read_decimal(text, &number);
    if (!suffix)
        return false;
    if (!apply_suffix(suffix, &number))
        return false;

    for (; number.exponent > 0 && number.digits && number.digits <= INT64_MAX; number.exponent--)
        number.digits *= 10;
    for (; number.exponent < 0 && number.digits > 1; number.exponent++)
        number.digits = (number.digits + 9) / 10;
    int64_t size = (int64_t)MIN(number.digits, (wide)INT64_MAX);
    *thousandths = negative ? -size : size;
    return true;
}

int64_t quantity_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        return a > 0 ? INT64_MAX : -INT64_MAX;
    return sum;
}

const char *quantity_format(struct arena *arena, int64_t thousandths)
{
    if (thousandths % 1000)
        return text_format(arena, "%lldm", (long long)thousandths);
    return text_format(arena, "%lld", (long long)(thousandths / 1000));
}

const char *quantity_format_bytes(struct arena *arena, int64_t thousandths)
{
    int64_t bytes = thousandths / 1000;
    FOR_EACH_IN (suffix, suffixes) {
        int64_t unit = (int64_t)1 << suffix->shift;
        if (suffix->shift && bytes >= unit)
            return text_format(arena, "%.4g%s", (double)bytes / (double)unit, suffix->name);
    }
    return quantity_format(arena, thousandths);
}
