/* The end of an audit: "Checked 12 objects for shop: no errors." */
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/report/report.h"

/* That nobody said yes to a fix is no fault of what was checked. */
static size_t count_errors(const struct findings *findings)
{
    size_t errors = findings_count(findings, SEVERITY_ERROR);
    if (findings_find(findings, NOT_CONFIRMED.code))
        errors--;
    return errors;
}

static void print_summary(struct report *report, const char *checked)
{
    struct arena *arena = report->arena;
    size_t errors = count_errors(&report->findings);
    size_t warnings = findings_count(&report->findings, SEVERITY_WARNING);
    size_t notes = findings_count(&report->findings, SEVERITY_NOTE);
    struct buf counts = buf_new(arena);
    buf_add(&counts, errors ? text_count(arena, errors, "error") : "no errors");
    if (warnings)
        buf_format(&counts, ", %s", text_count(arena, warnings, "warning"));
    if (notes)
        buf_format(&counts, ", %s%s", text_count(arena, notes, "note"),
                   report->hides_notes ? " (see --notes)" : "");

    enum colour colour = GREEN;
    if (errors)
        colour = RED;
    else if (warnings)
        colour = YELLOW;
    bool is_partial = findings_find(&report->findings, NOT_CHECKED.code) != NULL;
    report_flush(report);
    report_say(report, colour, "Checked %s%s: %s.", is_partial ? "only in part, " : "", checked,
               buf_text(&counts));
}

void summarize_files(struct report *report, const struct object_index *index)
{
    struct arena *arena = report->arena;
    size_t count = index->objects.count;
    value_put_text(arena, report->fields, "namespace", index->install_namespace);
    value_put_bool(arena, report->fields, "namespaceInferred", index->namespace_is_inferred);
    value_put_int(arena, report->fields, "objects", (int64_t)count);
    print_summary(report, text_format(arena, "%s for %s", text_count(arena, count, "object"),
                                      index->install_namespace));
}

void summarize_cluster(struct report *report, const struct object_index *index,
                       struct audit_scope scope)
{
    struct arena *arena = report->arena;
    size_t count = 0;
    FOR_EACH (object, &index->objects)
        if ((*object)->in_scope)
            count++;
    value_put_text(arena, report->fields, "namespace", scope.namespace);
    value_put_text(arena, report->fields, "release", scope.release);
    value_put_int(arena, report->fields, "objects", (int64_t)count);

    struct buf checked = buf_new(arena);
    buf_add(&checked, text_count(arena, count, "object"));
    if (scope.release)
        buf_format(&checked, " of release %s", scope.release);
    buf_format(&checked, " in %s", text_or(scope.namespace, "all namespaces"));
    print_summary(report, buf_text(&checked));
}
