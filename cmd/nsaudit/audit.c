#include "cmd/nsaudit/audit.h"

#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/report/ci_formats.h"
#include "common/base/signals.h"

bool audit_wants_mended(struct audit *audit, const struct problem *problem)
{
    return problem->finding.severity == SEVERITY_ERROR &&
           !strings_contain(&audit->run->flags.allow, problem->type->code) &&
           !ignore_match(&audit->ignored, &problem->finding);
}

void audit_report(struct audit *audit, struct finding finding)
{
    struct arena *arena = audit->run->arena;
    const struct ignore_entry *entry = ignore_match(&audit->ignored, &finding);
    if (entry) {
        finding.severity = SEVERITY_NOTE;
        finding.advice = finding.command = NULL;
        VEC_ADD(arena, &finding.details,
                text_format(arena, "Accepted at %s: %s", location_format(arena, entry->location),
                            entry->reason));
    }
    report_add(&audit->run->report, &(struct findings){&finding, 1});
}

void audit_conclude(struct audit *audit, const char *checked)
{
    struct arena *arena = audit->run->arena;
    struct report *report = &audit->run->report;
    struct findings unused = {0};
    bool is_complete = !findings_find(&report->findings, NOT_CHECKED.code);
    if (is_complete)
        ignore_report_unused(arena, &audit->ignored, &unused);
    report_add(report, &unused);
    report_flush(report);

    /* That nobody said yes is no fault of what was checked. */
    size_t errors = findings_count(&report->findings, SEVERITY_ERROR) -
                    (findings_find(&report->findings, NOT_CONFIRMED.code) != NULL),
           warnings = findings_count(&report->findings, SEVERITY_WARNING),
           notes = findings_count(&report->findings, SEVERITY_NOTE);
    struct buf line = buf_new(arena);
    buf_add(&line, errors ? text_count(arena, errors, "error") : "no errors");
    if (warnings)
        buf_format(&line, ", %s", text_count(arena, warnings, "warning"));
    if (notes)
        buf_format(&line, ", %s%s", text_count(arena, notes, "note"),
                   report->hides_notes ? " (see --notes)" : "");
    enum colour colour = errors ? RED : warnings ? YELLOW : GREEN;
    report_say(report, colour, "Checked %s%s: %s.", is_complete ? "" : "only in part, ", checked,
               buf_text(&line));
}

void audit_print_for_ci(struct audit *audit)
{
    struct arena *arena = audit->run->arena;
    const struct report *report = &audit->run->report;
    struct findings shown = {0};
    FOR_EACH (finding, &report->findings)
        if (finding->severity != SEVERITY_NOTE || !report->hides_notes)
            VEC_ADD(arena, &shown, *finding);

    if (text_equal(report->flags->output, "sarif"))
        puts(sarif_format(arena, &shown,
                          report_exit_code(report) != EXIT_UNKNOWN && !signal_received()));
    else if (text_equal(report->flags->output, "github"))
        FOR_EACH (finding, &shown)
            puts(github_format(arena, finding));
}
