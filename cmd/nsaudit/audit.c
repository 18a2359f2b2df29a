#include "cmd/nsaudit/audit.h"

#include "cmd/nsaudit/judge/fixed_namespace.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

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

void audit_note_objects(struct audit *audit, const struct object_index *index)
{
    struct arena *arena = audit->run->arena;
    struct coverage *coverage = &audit->coverage;
    FOR_EACH (each, &index->objects) {
        const struct object *object = *each;
        if (!object->in_scope || !object->id.namespace)
            continue;
        map_add_key(arena, &coverage->namespaces, object->id.namespace);
        if (object->id.name && !is_in_every_namespace(object->id.kind, object->id.name))
            map_add_key(arena, &coverage->object_names, object->id.name);
    }
}

void audit_cover(struct audit *audit, const struct object_index *index)
{
    struct coverage *coverage = &audit->coverage;
    coverage->objects += index->objects.count;
    strings_add_once(audit->run->arena, &coverage->install_namespaces, index->install_namespace);
    if (index->namespace_is_inferred)
        coverage->namespace_is_inferred = true;
    audit_note_objects(audit, index);
}

static void add_code_findings(struct audit *audit)
{
    struct findings findings = {0};
    check_fixed_namespaces(audit->run->arena, &audit->code, &audit->coverage.object_names,
                           audit->namespace, &findings);
    audit_add_findings(audit, &findings);
    audit->coverage.code_files = audit->code.count;
}

static void add_unused_ignores(struct audit *audit)
{
    struct report *report = &audit->run->report;
    /* An entry may be for an object that could not be listed or rendered. */
    if (findings_find(&report->findings, NOT_CHECKED.code) || audit->coverage.failed_roots)
        return;
    struct findings unused = {0};
    check_unused_ignores(audit->run->arena, &audit->accepted.ignored, &unused);
    report_add(report, &unused);
}

void audit_finish(struct audit *audit)
{
    add_code_findings(audit);
    add_unused_ignores(audit);
}
