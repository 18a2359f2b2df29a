#include "cmd/nsaudit/audit.h"

#include "cmd/nsaudit/model/codes.h"

static void add_finding(struct audit *audit, struct finding finding)
{
    ignore_apply(audit->run->arena, &audit->accepted.ignored, &finding);
    report_add(&audit->run->report, &(struct findings){.items = &finding, .count = 1});
}

void audit_add_findings(struct audit *audit, const struct findings *findings)
{
    FOR_EACH (finding, findings)
        add_finding(audit, *finding);
}

void audit_add_problems(struct audit *audit, const struct problems *problems)
{
    FOR_EACH (problem, problems)
        add_finding(audit, problem->finding);
}

void audit_add_unused_ignores(struct audit *audit)
{
    struct report *report = &audit->run->report;
    /* An entry may be for an object that could not be listed. */
    if (findings_find(&report->findings, NOT_CHECKED.code))
        return;
    struct findings unused = {0};
    check_unused_ignores(audit->run->arena, &audit->accepted.ignored, &unused);
    report_add(report, &unused);
}
