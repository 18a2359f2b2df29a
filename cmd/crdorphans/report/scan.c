/* The output of a scan. */
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "common/data/quantity.h"

static enum colour colour_for(size_t errors, size_t warnings)
{
    if (errors)
        return RED;
    return warnings ? YELLOW : GREEN;
}

/* A database has several claims, and there may be no time for a scan after each. */
static void print_terminating_dependents(struct report *report, const struct scan *scan)
{
    struct arena *arena = report->arena;
    struct cascade cascade = {.arena = arena, .graph = scan->graph};
    struct strings names = {0};
    FOR_EACH (finding, &report->findings) {
        if (finding->type != &DEPENDENT_TERMINATING || finding->severity != SEVERITY_ERROR)
            continue;
        cascade_delete(&cascade, owner_graph_find_ref(scan->graph, finding->object), NULL);
        VEC_ADD(arena, &names, object_ref_format(arena, finding->object));
    }
    cascade_run(&cascade);
    const char *verdict =
        text_format(arena, "%s %s being deleted (%s at risk). Retain the volumes now.",
                    strings_summary(arena, &names, 1), names.count == 1 ? "is" : "are",
                    stake_format(arena, cascade_stake(&cascade)));
    print_last_line(
        report, verdict,
        &(struct finding){.command = report_command(report, retain_command(arena, &cascade))});
}

static void print_worst(struct report *report, const struct scan *scan)
{
    struct arena *arena = report->arena;
    const struct finding *worst = worst_error(report);
    if (!worst)
        return;
    if (worst->type == &DEPENDENT_TERMINATING) {
        print_terminating_dependents(report, scan);
        return;
    }
    const char *verdict = finding_headline(arena, worst);
    struct stake stake = finding_stake(scan, worst);
    if (!stake_is_empty(stake))
        verdict = text_format(
            arena, "%s %s (%s at risk). %s", object_ref_format(arena, worst->object),
            worst->type == &OWNER_MISSING ? "has lost its owner, and is about to be deleted"
                                          : "is being deleted",
            stake_format(arena, stake), first_sentence(arena, worst->advice));
    else if (worst->advice)
        verdict = text_format(arena, "%s %s", verdict, first_sentence(arena, worst->advice));
    print_last_line(report, verdict, worst);
}

static void print_released_volumes(struct report *report, const struct scan *scan)
{
    struct stake stake = {0};
    FOR_EACH (finding, &report->findings) {
        if (finding->type != &VOLUME_RELEASED || finding->severity == SEVERITY_NOTE)
            continue;
        struct cascade_node node = {.object = owner_graph_find_ref(scan->graph, finding->object),
                                    .fate = FATE_AT_RISK};
        stake_add(&stake, &node);
    }
    if (stake.volumes)
        report_say(report, YELLOW, "%s of data is in %s that no claim can use.",
                   quantity_format_bytes(report->arena, stake.size),
                   text_count(report->arena, stake.volumes, "Released volume"));
}

void print_scan(struct report *report, const struct scan *scan, struct findings *findings)
{
    struct arena *arena = report->arena;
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
    print_released_volumes(report, scan);
    print_worst(report, scan);
}
