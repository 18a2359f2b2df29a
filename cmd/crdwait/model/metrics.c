#include "cmd/crdwait/model/metrics.h"

#include "cmd/crdwait/model/webhooks.h"

#include <string.h>

#define ADMISSION "apiserver_admission_webhook_"
#define CONVERSION "apiserver_crd_conversion_webhook_duration_seconds_count{"

static const struct series {
    const char *prefix, *label;
    bool failed;
} counted[] = {
    {ADMISSION "request_total{", "code=\"200\"", false},
    {ADMISSION "rejection_count{", "error_type=\"no_error\"", false},
    {ADMISSION "rejection_count{", "error_type=\"calling_webhook_error\"", true},
    {ADMISSION "fail_open_count{", "", true},
    {CONVERSION, "succeeded=\"true\"", false},
    {CONVERSION, "succeeded=\"false\"", true},
};

static enum hook_type hook_type_of(const char *line)
{
    if (text_starts_with(line, CONVERSION))
        return HOOK_CONVERSION;
    return text_contains(line, "type=\"admit\"") ? HOOK_MUTATING : HOOK_VALIDATING;
}

/* A number that cannot be a count of calls is taken as 0. */
static int64_t count_of(const char *line)
{
    double count = strtod(text_or(text_after(line, "} "), "0"), NULL);
    bool is_plausible = count >= 0 && count < 1e15;
    return is_plausible ? (int64_t)count : 0;
}

static void count_line(struct arena *arena, struct counters *counters, const struct series *series,
                       const char *start)
{
    const char *line = text_copy_bytes(arena, start, strcspn(start, "\n"));
    if (!text_contains(line, series->label))
        return;
    const char *name = text_between(arena, line, "name=\"", "\"");
    const char *key = hook_key(arena, hook_type_of(line), name);
    struct hook_calls *calls = MAP_ENSURE(arena, &counters->calls, key, struct hook_calls);
    if (series->failed)
        calls->failed += count_of(line);
    else
        calls->answered += count_of(line);
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

struct counters counters_parse(struct arena *arena, const char *text)
{
    struct counters counters = {0};
    for (const char *line = text; line; line = next_line(line)) {
        if (text_starts_with(line, "process_start_time_seconds "))
            counters.started_at = text_copy_bytes(arena, line, strcspn(line, "\n"));
        if (!text_starts_with(line, ADMISSION) && !text_starts_with(line, CONVERSION))
            continue;
        FOR_EACH_IN (series, counted)
            if (text_starts_with(line, series->prefix))
                count_line(arena, &counters, series, line);
    }
    return counters;
}

struct map counters_since(struct arena *arena, const struct counters *before,
                          const struct counters *after)
{
    struct map calls = {0};
    if (!after->started_at || !text_equal(before->started_at, after->started_at))
        return calls;
    FOR_EACH (entry, &after->calls) {
        struct hook_calls added = *(const struct hook_calls *)entry->value;
        const struct hook_calls *earlier = map_get(&before->calls, entry->key);
        if (earlier) {
            added.answered = MAX(added.answered - earlier->answered, 0);
            added.failed = MAX(added.failed - earlier->failed, 0);
        }
        if (added.answered || added.failed)
            *MAP_ENSURE(arena, &calls, entry->key, struct hook_calls) = added;
    }
    return calls;
}

struct counters counters_copy(struct arena *arena, const struct counters *counters)
{
    struct counters copy = {.started_at = text_copy(arena, counters->started_at)};
    FOR_EACH (entry, &counters->calls)
        *MAP_ENSURE(arena, &copy.calls, entry->key, struct hook_calls) =
            *(const struct hook_calls *)entry->value;
    return copy;
}
