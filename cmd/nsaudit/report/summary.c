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

static void print_summary(struct report *report, const char *checked, const char *left_out)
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
    report_say(report, colour, "Checked %s%s: %s.%s", is_partial ? "only in part, " : "", checked,
               buf_text(&counts), left_out);
}

/* An inferred namespace says little about an input that spans several. */
static const char *describe_namespaces(struct arena *arena, const struct coverage *coverage)
{
    bool spans_many = coverage->namespace_is_inferred && coverage->namespaces.count > 2;
    if (coverage->install_namespaces.count == 1 && !spans_many)
        return text_format(arena, "for %s", coverage->install_namespaces.items[0]);
    return text_format(arena, "in %s", text_count(arena, coverage->namespaces.count, "namespace"));
}

static const char *describe_left_out(struct arena *arena, const struct coverage *coverage)
{
    struct buf text = buf_new(arena);
    if (coverage->skipped_files.count)
        buf_format(&text, " Skipped %s with no Kubernetes objects.",
                   text_count(arena, coverage->skipped_files.count, "file"));
    return buf_text(&text);
}

void summarize_files(struct report *report, const struct coverage *coverage)
{
    struct arena *arena = report->arena;
    struct value *fields = report->fields;
    if (coverage->install_namespaces.count == 1)
        value_put_text(arena, fields, "namespace", coverage->install_namespaces.items[0]);
    value_put_bool(arena, fields, "namespaceInferred", coverage->namespace_is_inferred);
    value_put_int(arena, fields, "objects", (int64_t)coverage->objects);
    value_put_strings(arena, fields, "skippedFiles", &coverage->skipped_files);

    struct buf checked = buf_new(arena);
    buf_add(&checked, text_count(arena, coverage->objects, "object"));
    if (coverage->roots > 1)
        buf_format(&checked, " of %zu roots", coverage->roots);
    buf_format(&checked, " %s", describe_namespaces(arena, coverage));
    print_summary(report, buf_text(&checked), describe_left_out(arena, coverage));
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
    print_summary(report, buf_text(&checked), "");
}
