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

void audit_cover(struct audit *audit, const struct object_index *index)
{
    struct arena *arena = audit->run->arena;
    struct coverage *coverage = &audit->coverage;
    coverage->objects += index->objects.count;
    if (index->install_namespace)
        strings_add_once(arena, &coverage->install_namespaces, index->install_namespace);
    if (index->namespace_is_inferred)
        coverage->namespace_is_inferred = true;
    FOR_EACH (object, &index->objects)
        if ((*object)->id.namespace)
            map_add_key(arena, &coverage->namespaces, (*object)->id.namespace);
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
