/* Prints the findings so far, at a point where an error must stop the command. */
#include "cmd/crdorphans/report/report.h"
#include "common/base/signals.h"

bool print_findings(struct report *report, struct findings *findings)
{
    if (report_is_text(report))
        widen_volume_commands(report, findings);
    report_add(report, findings);
    findings->count = 0;
    report_flush(report);
    return report_exit_code(report) == EXIT_HOLDS && !signal_received();
}
