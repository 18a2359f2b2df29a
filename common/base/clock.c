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

/* Unlike strtod, takes no sign, exponent or hexadecimal. */
static bool read_decimal(const char **text, double *number)
{
    bool any = false;
    *number = 0;
    for (; isdigit((unsigned char)**text); ++*text, any = true)
        *number = *number * 10 + (**text - '0');
    if (**text != '.')
        return any;
    double place = 1;
    for (++*text; isdigit((unsigned char)**text); ++*text, any = true)
        *number += (**text - '0') * (place /= 10);
    return any;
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
    text += *text == '-' || *text == '+';
    double total = 0, number, unit;
    if (!text_equal(text, "0")) {
        do {
            if (!read_decimal(&text, &number) || !read_unit(&text, &unit))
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
        long long large = duration / scale->large, small = duration % scale->large / scale->small;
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
    year -= month <= 2;
    int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

bool timestamp_parse(const char *text, millis *wall)
{
    struct tm time = {0}, zone = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &time) : NULL;
    double fraction = 0;
    if (!rest || (*rest == '.' && !read_decimal(&rest, &fraction)))
        return false;
    if (!text_equal(rest, "Z")) {
        const char *end = *rest == '+' || *rest == '-' ? strptime(rest + 1, "%H:%M", &zone) : NULL;
        if (!end || *end)
            return false;
    }
    millis offset = (zone.tm_hour * HOUR + zone.tm_min * MINUTE) * (*rest == '-' ? -1 : 1);
    *wall = days_since_1970(time.tm_year + 1900, time.tm_mon + 1, time.tm_mday) * DAY +
            time.tm_hour * HOUR + time.tm_min * MINUTE + time.tm_sec * SECOND +
            (millis)(fraction * 1000 + 1e-6) - offset;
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
