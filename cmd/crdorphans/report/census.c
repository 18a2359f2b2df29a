/* The output of list: a table on stdout, and all else on stderr, as kubectl get has them. */
#include "cmd/crdorphans/judge/census.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"
#include "common/cli/table.h"

static const char *resources_cell(struct arena *arena, const struct census_row *row)
{
    return row->has_unlisted ? "unknown" : text_format(arena, "%zu", row->resources);
}

static const char *last_write_cell(const struct census *census, const struct census_row *row)
{
    if (row->has_unlisted)
        return "unknown";
    return row->written_at ? age_format(census->arena, census->now, row->written_at) : "n/a";
}

/* "Helm release db/op (+2)". The list is never empty. */
static const char *first_of(struct arena *arena, const struct strings *list)
{
    if (list->count == 1)
        return list->items[0];
    return text_format(arena, "%s (+%zu)", list->items[0], list->count - 1);
}

static struct table table_of_groups(const struct census *census, const struct census_rows *groups)
{
    static const char *const spare[] = {"INSTALLER", NULL};
    struct arena *arena = census->arena;
    struct table table = {.arena = arena, .spare_columns = spare};
    TABLE_ROW(&table, "GROUP", "CRDS", "RESOURCES", "OPERATOR", "INSTALLER", "LAST WRITE",
              "PROTECTION");
    FOR_EACH (group, groups)
        TABLE_ROW(&table, group->name, text_format(arena, "%zu", group->crds.count),
                  resources_cell(arena, group), operator_state_name(group->verdict.state),
                  first_of(arena, &group->installers), last_write_cell(census, group),
                  census_protection(arena, group));
    return table;
}

static struct table table_of_crds(const struct census *census, const struct census_rows *groups)
{
    struct arena *arena = census->arena;
    struct table table = {.arena = arena};
    TABLE_ROW(&table, "NAME", "RESOURCES", "OPERATOR", "INSTALLER", "LAST WRITE", "PROTECTION",
              "EVIDENCE");
    FOR_EACH (group, groups)
        FOR_EACH (crd, &group->crds)
            TABLE_ROW(&table, crd->name, resources_cell(arena, crd),
                      operator_state_name(crd->verdict.state),
                      strings_join(arena, &crd->installers, ", "), last_write_cell(census, crd),
                      census_protection(arena, crd), first_of(arena, &crd->verdict.reasons));
    return table;
}

static void print_table(const struct census *census, const struct census_rows *groups,
                        struct census_view view)
{
    struct table table =
        view.is_wide ? table_of_crds(census, groups) : table_of_groups(census, groups);
    struct strings lines = table_format(&table, view.is_wide ? 0 : terminal_columns(stdout));
    FOR_EACH (line, &lines) {
        if (line != lines.items)
            print_line(stdout, PLAIN, "%s", *line);
        else if (!view.hides_headers)
            print_line(stdout, BOLD, "%s", *line);
    }
}

static struct value *put_row(struct arena *arena, struct value *list, const struct census_row *row)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "name", row->name);
    if (!row->has_unlisted)
        value_put_int(arena, item, "resources", (int64_t)row->resources);
    if (!row->has_unlisted && row->written_at)
        value_put_text(arena, item, "lastWrite", timestamp_format(arena, row->written_at));
    value_put_text(arena, item, "operator", operator_state_name(row->verdict.state));
    value_put_strings(arena, item, "evidence", &row->verdict.reasons);
    struct value *workloads = value_put(arena, item, "workloads", VALUE_ARRAY);
    FOR_EACH (workload, &row->verdict.workloads)
        object_ref_put(arena, workloads, NULL, (*workload)->ref);
    value_put_strings(arena, item, "installers", &row->installers);
    return item;
}

static void put_groups(struct report *report, const struct census_rows *groups)
{
    struct arena *arena = report->arena;
    struct value *list = value_put(arena, report->fields, "groups", VALUE_ARRAY);
    FOR_EACH (group, groups) {
        struct value *crds = value_put(arena, put_row(arena, list, group), "crds", VALUE_ARRAY);
        FOR_EACH (crd, &group->crds)
            value_put_text(arena, put_row(arena, crds, crd), "protection",
                           census_protection(arena, crd));
    }
}

static struct census_rows groups_in_state(struct arena *arena, const struct census_rows *groups,
                                          enum operator_state state)
{
    struct census_rows kept = {0};
    FOR_EACH (group, groups)
        if (group->verdict.state == state)
            VEC_ADD(arena, &kept, *group);
    return kept;
}

static void print_orphans_end(struct report *report, const struct census_rows *all,
                              const struct census_rows *orphans)
{
    struct arena *arena = report->arena;
    size_t stopped = groups_in_state(arena, all, OPERATOR_IS_STOPPED).count;
    size_t unknown = groups_in_state(arena, all, OPERATOR_IS_UNKNOWN).count;
    if (!orphans->count)
        report_say(report, PLAIN, "No group is known to be orphaned.");
    if (stopped)
        report_say(report, PLAIN, "Left out: %s whose operator is only stopped.",
                   text_count(arena, stopped, "group"));
    if (unknown)
        report_say(report, YELLOW, "Left out: %s whose operator is unknown; list -o wide says why.",
                   text_count(arena, unknown, "group"));
    if (orphans->count)
        report_suggest(report, "To see what would go with the first group",
                       shell_command(arena, "kubectl crdorphans retire --group %s --dry-run",
                                     orphans->items[0].name));
}

void print_census(struct run *run, const struct census *census, struct census_view view,
                  struct findings *findings)
{
    struct report *report = &run->report;
    struct census_rows all = census_groups(census);
    struct census_rows shown = all;
    if (view.only_orphans)
        shown = groups_in_state(run->arena, &all, OPERATOR_IS_NONE_FOUND);
    check_status_writers(census, &shown, findings);
    if (!report_is_text(report)) {
        put_groups(report, &shown);
        return;
    }
    if (shown.count)
        print_table(census, &shown, view);
    fflush(stdout);
    print_findings(report, findings);
    if (!all.count)
        report_say(report, PLAIN, "No CRDs found.");
    else if (view.only_orphans)
        print_orphans_end(report, &all, &shown);
}
