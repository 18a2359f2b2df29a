/* The output of a scan. */
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/report/report.h"

/* The report does this for a finding's own command, but not for a command among its details. */
static void carry_connection_flags(const struct report *report, struct findings *findings)
{
    FOR_EACH (finding, findings)
        FOR_EACH (detail, &finding->details)
            if (text_starts_with(*detail, TRIM_DETAIL))
                *detail = text_format(report->arena, TRIM_DETAIL "%s",
                                      report_command(report, text_after(*detail, TRIM_DETAIL)));
}

static enum colour colour_for(size_t errors, size_t warnings)
{
    if (errors)
        return RED;
    return warnings ? YELLOW : GREEN;
}

void print_scan(struct report *report, const struct scan *scan, struct findings *findings)
{
    struct arena *arena = report->arena;
    carry_connection_flags(report, findings);
    print_findings(report, findings);

    size_t resources = 0;
    FOR_EACH (crd, &scan->crds)
        resources += scan_resources(scan, *crd)->count;
    struct value *scanned = value_put(arena, report->fields, "scanned", VALUE_OBJECT);
    value_put_int(arena, scanned, "crds", (int64_t)scan->crds.count);
    value_put_int(arena, scanned, "resources", (int64_t)resources);

    size_t errors = findings_count(&report->findings, SEVERITY_ERROR);
    size_t warnings = findings_count(&report->findings, SEVERITY_WARNING);
    report_say(report, colour_for(errors, warnings), "Scanned %s with %s%s%s: %s, %s.",
               text_count(arena, scan->crds.count, "CRD"), text_count(arena, resources, "resource"),
               scan->namespace ? " in " : "", text_or(scan->namespace, ""),
               text_count(arena, errors, "error"), text_count(arena, warnings, "warning"));
}
