#include "common/net/timer.h"
#include "tests/unit/common/check.h"

#define INVALID INT64_MIN

struct timed {
    const char *text;
    millis time;
};

Test(clock, reads_durations_as_go_does)
{
    static const struct timed cases[] = {
        {"0", 0},         {"90s", 90000},    {"1h30m", 5400000},
        {"1.5s", 1500},   {".5m", 30000},    {"-2ms", -2},
        {"1ns", 1},       {"2000µs", 2},     {"", INVALID},
        {"5", INVALID},   {"1d", INVALID},   {"s", INVALID},
        {"1 s", INVALID}, {"1e3s", INVALID}, {"9999999h", INVALID},
    };
    millis got;
    FOR_EACH_IN (row, cases)
        expect_number(row->text, duration_parse(row->text, &got) ? got : INVALID, row->time);
}

Test(clock, writes_durations_short)
{
    static const struct timed cases[] = {
        {"0s", -5},     {"250ms", 250},   {"1.5s", 1550},      {"59s", 59999},
        {"1m", MINUTE}, {"2m5s", 125000}, {"3h10m", 11400000}, {"4d2h", 98 * HOUR},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->text, duration_format(scratch(), row->time), row->text);
}

Test(clock, reads_timestamps)
{
    static const struct timed cases[] = {
        {"1970-01-01T00:00:00Z", 0},
        {"2024-02-29T12:00:00Z", 1709208000000},
        {"2024-02-29T12:00:00.123456Z", 1709208000123},
        {"2024-02-29T13:30:00+01:30", 1709208000000},
        {"2024-02-29T04:00:00-08:00", 1709208000000},
        {"0001-01-01T00:00:00Z", -62135596800000},
        {"9999-12-31T23:59:59Z", 253402300799000},
        {"2024-02-29T12:00:00", INVALID},
        {"2024-02-29T24:00:00Z", INVALID},
        {"2024-02-00T12:00:00Z", INVALID},
        {"2024-02-29T12::00Z", INVALID},
        {"2024-02-29T12:00:00+01", INVALID},
        {"20240-02-29T12:00:00Z", INVALID},
        {"2024-13-01T00:00:00Z", INVALID},
        {"2024-02-29", INVALID},
    };
    millis got;
    FOR_EACH_IN (row, cases)
        expect_number(row->text, timestamp_parse(row->text, &got) ? got : INVALID, row->time);
    expect_text("format", timestamp_format(scratch(), 1709208000999), "2024-02-29T12:00:00Z");
}

Test(clock, backoff_doubles_up_to_two_seconds)
{
    static const millis pauses[] = {50, 50, 100, 200, 400, 800, 1600, 2000, 2000};
    for (unsigned failures = 0; failures < COUNT_OF(pauses); failures++)
        expect_number("backoff", backoff(failures), pauses[failures]);
    expect_number("many", backoff(UINT32_MAX), 2000);
}

static void note_firing(void *context)
{
    static int order;
    *(int *)context = ++order;
}

Test(clock, timers_fire_in_order_unless_cancelled_or_moved)
{
    static const millis times[] = {30, 10, 20, 15, 5};
    struct timer timers[COUNT_OF(times)] = {0};
    int fired[COUNT_OF(times)] = {0};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        timer_set(&timers[i], times[i], note_firing, &fired[i]);
    timer_cancel(&timers[3]);
    timer_set(&timers[4], 40, note_firing, &fired[4]);
    timers_fire(30);
    cr_expect_arr_eq(fired, ((int[]){3, 1, 2, 0, 0}), sizeof fired);
    cr_expect_eq(timers_next(), 40);
}
