/* The output of impact: the tree, the findings, and the verdict. */
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/tree.h"
#include "cmd/crdorphans/report/upgrade.h"

static void print_verdict(struct report *report, const struct cascade *cascade)
{
    if (report->findings.count)
        report_say(report, YELLOW, "Nothing above is an error, but read it before you go on.");
    else if (cascade_tally(report->arena, cascade, FATE_DELETED).count)
        report_say(report, GREEN, "No custom resource and no volume would be lost.");
    else
        report_say(report, GREEN, "Nothing that exists would be deleted.");
}

static void print_passed(struct report *report, const struct cascade *cascade,
                         const struct upgrade *upgrade)
{
    bool judged_crds = upgrade && upgrade->crds_given;
    bool deletes = !upgrade || upgrade->named;
    if (!judged_crds || (deletes && !report->findings.count))
        print_verdict(report, cascade);
    if (judged_crds)
        print_upgrade_passed(report, upgrade);
}

/* What is deleted outright is worse news than anything that a new CRD does. */
static void print_failed(struct report *report, const struct cascade *cascade,
                         const struct upgrade *upgrade)
{
    const struct finding *worst = worst_error(report);
    if (!worst)
        return;
    bool deletes_data = worst->type == &RESOURCE_LOST || worst->type == &VOLUME_LOST;
    if (upgrade && !deletes_data && print_upgrade_damage(report, upgrade))
        return;
    print_impact_refusal(report, cascade);
}

void print_impact(struct run *run, const struct cascade *cascade, const struct upgrade *upgrade,
                  bool folds, struct findings *findings)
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
    if (upgrade)
        print_crd_changes(report, upgrade);
    if (report_is_text(report))
        tree_print(report, cascade, folds);
    else
        tree_put(report, cascade);
    if (print_findings(report, findings))
        print_passed(report, cascade, upgrade);
    else
        print_failed(report, cascade, upgrade);
}
