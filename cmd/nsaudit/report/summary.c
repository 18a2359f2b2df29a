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

static void add_count(struct arena *arena, struct strings *list, size_t count, const char *noun,
                      const char *rest)
{
    if (count)
        VEC_ADD(arena, list, text_format(arena, "%s%s", text_count(arena, count, noun), rest));
}

static const char *describe_left_out(struct arena *arena, const struct coverage *coverage)
{
    struct strings skipped = {0};
    add_count(arena, &skipped, coverage->failed_roots, "root", " that failed to render");
    add_count(arena, &skipped, coverage->unopened_charts, "remote chart", "");
    add_count(arena, &skipped, coverage->unopened_roots, "unopened source", "");
    add_count(arena, &skipped, coverage->skipped_files.count, "file",
              " with no Kubernetes objects");
    add_count(arena, &skipped, coverage->paths_left_out, "ignored path", "");
    if (!skipped.count)
        return "";
    return text_format(arena, " Skipped %s.", strings_join(arena, &skipped, ", "));
}

static void print_summary(struct report *report, const char *checked,
                          const struct coverage *coverage)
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
    if (coverage->code_files) {
        value_put_int(arena, report->fields, "sourceFiles", (int64_t)coverage->code_files);
        checked = text_format(arena, "%s, and %s", checked,
                              text_count(arena, coverage->code_files, "source file"));
    }
    bool is_partial = findings_find(&report->findings, NOT_CHECKED.code) || coverage->failed_roots;
    report_flush(report);
    report_say(report, colour, "Checked %s%s: %s.%s", is_partial ? "only in part, " : "", checked,
               buf_text(&counts), describe_left_out(arena, coverage));
}

/* An inferred namespace says little about an input that spans several. */
static const char *describe_namespaces(struct arena *arena, const struct coverage *coverage)
{
    bool spans_many = coverage->namespace_is_inferred && coverage->namespaces.count > 2;
    if (coverage->install_namespaces.count == 1 && !spans_many)
        return text_format(arena, "for %s", coverage->install_namespaces.items[0]);
    return text_format(arena, "in %s", text_count(arena, coverage->namespaces.count, "namespace"));
}

static void put_roots(struct report *report, const struct coverage *coverage)
{
    struct arena *arena = report->arena;
    struct value *roots = value_put(arena, report->fields, "roots", VALUE_OBJECT);
    size_t unopened = coverage->unopened_charts + coverage->unopened_roots;
    value_put_int(arena, roots, "checked", (int64_t)coverage->roots);
    value_put_int(arena, roots, "failed", (int64_t)coverage->failed_roots);
    value_put_int(arena, roots, "notOpened", (int64_t)unopened);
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
    put_roots(report, coverage);

    struct buf checked = buf_new(arena);
    buf_add(&checked, text_count(arena, coverage->objects, "object"));
    if (coverage->roots > 1 || coverage->is_of_repository)
        buf_format(&checked, " of %s", text_count(arena, coverage->roots, "root"));
    buf_format(&checked, " %s", describe_namespaces(arena, coverage));
    print_summary(report, buf_text(&checked), coverage);
}

void summarize_cluster(struct report *report, const struct object_index *index,
                       struct audit_scope scope, const struct coverage *coverage)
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
    print_summary(report, buf_text(&checked), coverage);
}
