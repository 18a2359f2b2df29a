#include "cmd/crdwait/model/metrics.h"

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

static struct hook_calls *calls_of(struct arena *arena, struct map *calls, const char *key)
{
    if (!map_has(calls, key))
        map_set(arena, calls, text_copy(arena, key), NEW(arena, struct hook_calls));
    return map_get(calls, key);
}

static void count_line(struct arena *arena, struct counters *counters, const struct series *series,
                       const char *start)
{
    const char *line = text_copy_bytes(arena, start, strcspn(start, "\n"));
    if (!text_contains(line, series->label))
        return;
    enum hook_type type = text_starts_with(line, CONVERSION)      ? HOOK_CONVERSION
                          : text_contains(line, "type=\"admit\"") ? HOOK_MUTATING
                                                                  : HOOK_VALIDATING;
    struct hook_calls *calls = calls_of(
        arena, &counters->calls, hook_key(arena, type, text_between(arena, line, "name=\"", "\"")));
    double count = strtod(text_or(text_after(line, "} "), "0"), NULL);
    *(series->failed ? &calls->failed : &calls->answered) +=
        count >= 0 && count < 1e15 ? (int64_t)count : 0;
}

struct counters counters_parse(struct arena *arena, const char *text)
{
    struct counters counters = {0};
    for (const char *line = text, *end; line; line = end ? end + 1 : NULL) {
        end = strchr(line, '\n');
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
    static const struct hook_calls none;
    struct map calls = {0};
    if (!after->started_at || !text_equal(before->started_at, after->started_at))
        return calls;
    FOR_EACH (entry, &after->calls) {
        const struct hook_calls *now = entry->value, *then = map_get(&before->calls, entry->key);
        then = then ? then : &none;
        if (now->answered > then->answered || now->failed > then->failed)
            *calls_of(arena, &calls, entry->key) = (struct hook_calls){
                MAX(now->answered - then->answered, 0), MAX(now->failed - then->failed, 0)};
    }
    return calls;
}
