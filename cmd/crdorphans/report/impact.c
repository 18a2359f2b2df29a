/* The output of impact: the tree, the findings, and the verdict. */
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/tree.h"

static void print_verdict(struct report *report, const struct cascade *cascade)
{
    if (report->findings.count)
        report_say(report, YELLOW, "Nothing above is an error, but read it before you go on.");
    else if (cascade_tally(report->arena, cascade, FATE_DELETED).count)
        report_say(report, GREEN, "No custom resource and no volume would be lost.");
    else
        report_say(report, GREEN, "Nothing that exists would be deleted.");
}

void print_impact(struct run *run, const struct cascade *cascade, bool folds,
                  struct findings *findings)
{
    struct report *report = &run->report;
    if (text_equal(run->flags.output, "dot")) {
        tree_print_dot(cascade, folds);
        /* The graph has stdout, so the findings go to stderr as text. */
        report->stream = stderr;
        run->flags.output = "text";
        print_findings(report, findings);
        return;
    }
    if (report_is_text(report))
        tree_print(report, cascade, folds);
    else
        tree_put(report, cascade);
    if (print_findings(report, findings))
        print_verdict(report, cascade);
}
