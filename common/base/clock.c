#include "common/base/clock.h"

#include "common/base/text.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

static millis read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

millis clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC) + DAY;
}

millis clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

/* Unlike strtod, this takes no sign, exponent or hexadecimal. */
static bool read_decimal(const char **text, double *number)
{
    bool has_digits = false;
    *number = 0;
    for (; isdigit((unsigned char)**text); ++*text) {
        *number = *number * 10 + (**text - '0');
        has_digits = true;
    }
    if (**text != '.')
        return has_digits;
    double place = 1;
    for (++*text; isdigit((unsigned char)**text); ++*text) {
        place /= 10;
        *number += (**text - '0') * place;
        has_digits = true;
    }
    return has_digits;
}

static bool read_unit(const char **text, double *length)
{
    static const struct {
        const char *name;
        double length;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"\u00b5s", 1e-3}, {"\u03bcs", 1e-3},
                 {"ms", 1},    {"s", 1e3},   {"m", 60e3},       {"h", 3600e3}};
    FOR_EACH_IN (unit, units) {
        if (text_starts_with(*text, unit->name)) {
            *text += strlen(unit->name);
            *length = unit->length;
            return true;
        }
    }
    return false;
}

bool duration_parse(const char *text, millis *duration)
{
    static const double longest = 9.2e12; /* Go counts nanoseconds in 64 bits */
    bool negative = *text == '-';
    if (*text == '-' || *text == '+')
        text++;
    double total = 0;
    if (!text_equal(text, "0")) {
        do {
            double number, unit;
            if (!read_decimal(&text, &number))
                return false;
            if (!read_unit(&text, &unit))
                return false;
            total += number * unit;
        } while (*text);
    }
    if (total > longest)
        return false;
    /* Less than a millisecond must not become 0, which often means "no limit". */
    millis rounded = total > 0 ? MAX((millis)(total + 0.5), 1) : 0;
    *duration = negative ? -rounded : rounded;
    return true;
}

const char *duration_format(struct arena *arena, millis duration)
{
    static const struct {
        millis large, small;
        char large_name, small_name;
    } scales[] = {{DAY, HOUR, 'd', 'h'}, {HOUR, MINUTE, 'h', 'm'}, {MINUTE, SECOND, 'm', 's'}};
    FOR_EACH_IN (scale, scales) {
        if (duration < scale->large)
            continue;
        long long large = duration / scale->large;
        long long small = duration % scale->large / scale->small;
        if (!small)
            return text_format(arena, "%lld%c", large, scale->large_name);
        return text_format(arena, "%lld%c%lld%c", large, scale->large_name, small,
                           scale->small_name);
    }
    if (duration > 0 && duration < SECOND)
        return text_format(arena, "%dms", (int)duration);
    int tenths = (int)(MAX(duration, 0) / 100);
    if (tenths >= 100 || tenths % 10 == 0)
        return text_format(arena, "%ds", tenths / 10);
    return text_format(arena, "%d.%ds", tenths / 10, tenths % 10);
}

/* timegm is not in POSIX. Years start in March here, which puts the leap day last. */
static int64_t days_since_1970(int64_t year, int64_t month, int64_t day)
{
    if (month <= 2)
        year--;
    int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

/* A number in a timestamp, and the text that follows it. */
struct field {
    int *number;
    int digits, least, most;
    const char *then;
};

/* Returns the text after them, or NULL. On macOS, strptime refuses Go's zero time, the year 1. */
static const char *read_fields(const char *text, const struct field *fields, size_t count)
{
    for (const struct field *field = fields; field < fields + count; field++) {
        const char *start = text;
        *field->number = 0;
        for (; text - start < field->digits && isdigit((unsigned char)*text); text++)
            *field->number = *field->number * 10 + (*text - '0');
        bool is_in_range = *field->number >= field->least && *field->number <= field->most;
        if (text == start || !is_in_range || !text_starts_with(text, field->then))
            return NULL;
        text += strlen(field->then);
    }
    return text;
}

/* "Z", "+01:30" or "-08:00", with nothing after it. */
static bool read_zone(const char *text, millis *offset)
{
    *offset = 0;
    if (text_equal(text, "Z"))
        return true;
    if (*text != '+' && *text != '-')
        return false;
    int hours, minutes;
    const struct field fields[] = {{&hours, 2, 0, 23, ":"}, {&minutes, 2, 0, 59, ""}};
    const char *end = read_fields(text + 1, fields, COUNT_OF(fields));
    if (!end || *end)
        return false;
    millis size = hours * HOUR + minutes * MINUTE;
    *offset = *text == '-' ? -size : size;
    return true;
}

bool timestamp_parse(const char *text, millis *wall)
{
    int year, month, day, hour, minute, second;
    const struct field fields[] = {
        {&year, 4, 0, 9999, "-"}, {&month, 2, 1, 12, "-"},  {&day, 2, 1, 31, "T"},
        {&hour, 2, 0, 23, ":"},   {&minute, 2, 0, 59, ":"}, {&second, 2, 0, 61, ""},
    };
    const char *rest = text ? read_fields(text, fields, COUNT_OF(fields)) : NULL;
    if (!rest)
        return false;
    double fraction = 0;
    if (*rest == '.') {
        if (!read_decimal(&rest, &fraction))
            return false;
    }
    millis offset;
    if (!read_zone(rest, &offset))
        return false;
    *wall = days_since_1970(year, month, day) * DAY + hour * HOUR + minute * MINUTE +
            second * SECOND + (millis)(fraction * 1000 + 1e-6) - offset;
    return true;
}

const char *timestamp_format(struct arena *arena, millis wall)
{
    time_t seconds = (time_t)(wall / SECOND);
    struct tm time = {0};
    char text[64] = "";
    if (gmtime_r(&seconds, &time))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &time);
    return text_copy(arena, text);
}

millis backoff(unsigned failures)
{
    return MIN((millis)25 << MIN(MAX(failures, 1), 8), 2 * SECOND);
}
