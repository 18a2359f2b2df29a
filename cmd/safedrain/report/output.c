#include "cmd/safedrain/report/output.h"

#include "cmd/safedrain/model/codes.h"

bool drain_is_talkative(const struct drain *drain)
{
    const struct report *report = &drain->run->report;
    return report_is_text(report) && !report->flags->quiet;
}

void drain_say(const struct drain *drain, const char *format, ...)
{
    if (!drain_is_talkative(drain))
        return;
    va_list arguments;
    va_start(arguments, format);
    print_vline(stdout, PLAIN, format, arguments);
    va_end(arguments);
}

void drain_tell(struct drain *drain, struct findings *findings)
{
    struct arena *scratch = arena_new();
    struct findings news = {0};
    FOR_EACH (finding, findings) {
        /* A budget's numbers change as the drain goes on, and it is still the same news. */
        const char *message = finding->type == &BUDGET_CLOSED ? "" : finding->message;
        const char *key = text_format(scratch, "%s %s %s", finding->type->code,
                                      object_ref_format(scratch, finding->object), message);
        if (map_has(&drain->told, key))
            continue;
        struct findings kept = {0};
        map_set(drain->arena, &drain->told, text_copy(drain->arena, key),
                finding_copy(drain->arena, &kept, finding));
        VEC_ADD(scratch, &news, *finding);
    }
    report_add(&drain->run->report, &news);
    report_flush(&drain->run->report);
    *findings = (struct findings){0};
    arena_free(scratch);
}

void drain_tell_delay(struct drain *drain, struct findings *findings)
{
    FOR_EACH (finding, findings)
        if (drain->config->strict && finding->severity == SEVERITY_WARNING)
            finding->severity = SEVERITY_NOTE;
    drain_tell(drain, findings);
}

static bool is_error(const struct drain *drain, struct finding finding)
{
    report_weigh(&drain->run->report, &(struct findings){.items = &finding, .count = 1});
    return finding.severity == SEVERITY_ERROR;
}

struct findings drain_blockers(const struct drain *drain, const struct findings *findings)
{
    struct findings blockers = {0};
    FOR_EACH (finding, findings)
        if (is_error(drain, *finding))
            VEC_ADD(drain->arena, &blockers, *finding);
    return blockers;
}

struct remedy drain_remedy(const struct drain *drain)
{
    struct remedy remedy = {0};
    FOR_EACH (entry, &drain->told)
        if (is_error(drain, *(const struct finding *)entry->value))
            remedy_add(drain->arena, &remedy, entry->value);
    return remedy;
}

int drain_exit_code(const struct drain *drain)
{
    struct report own = drain->run->report;
    if (own.findings.count == drain->first_finding)
        return EXIT_HOLDS;
    own.findings.items += drain->first_finding;
    own.findings.count -= drain->first_finding;
    return report_exit_code(&own);
}

bool drain_has_failed(const struct drain *drain)
{
    return drain_exit_code(drain) != EXIT_HOLDS;
}
