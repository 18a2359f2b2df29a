#include "cmd/safedrain/report/check.h"

#include "common/base/buf.h"
#include "common/base/escape.h"
#include "common/cli/finding_text.h"
#include "common/cli/table.h"

static void put_node(struct arena *arena, struct value *list, const struct checked_node *node)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "name", node->name);
    value_put_bool(arena, item, "cordoned", node->is_cordoned);
    value_put_text(arena, item, "verdict", node_verdict_name(node->verdict));
    value_put_int(arena, item, "evictions", (int64_t)node->evictions);
    value_put_strings(arena, item, "flags", &node->flags);
    value_put_strings(arena, item, "blockers", &node->blockers);
    value_put_text(arena, item, "activity", node->activity);
}

static const char *describe_verdict(struct arena *arena, const struct checked_node *node)
{
    if (node->verdict == NODE_BLOCKED)
        return text_format(arena, "blocked: %s", strings_join(arena, &node->blockers, ", "));
    if (node->verdict == NODE_NEEDS_FLAGS)
        return text_format(arena, "needs %s", strings_join(arena, &node->flags, " "));
    return "ok";
}

static void print_nodes(struct arena *arena, FILE *stream, const struct check *check)
{
    struct table table = {.arena = arena, .spare_columns = CHOICES("EVICTIONS", "WARNINGS")};
    TABLE_ROW(&table, "NODE", "EVICTIONS", "DRAIN", "WARNINGS", "STATE");
    FOR_EACH (node, &check->nodes)
        TABLE_ROW(&table, node->name, text_format(arena, "%zu", node->evictions),
                  describe_verdict(arena, node),
                  text_or(strings_join(arena, &node->warnings, ", "), "-"),
                  text_or(node->activity, node->is_cordoned ? "cordoned" : "-"));
    table_print(stream, &table);
}

/* A large cluster has thousands of warnings, which would bury the blockers. */
static bool is_left_out(const struct check *check, const struct finding *finding)
{
    return check->nodes.count > 1 && finding->severity == SEVERITY_WARNING &&
           finding->workload.name;
}

static void print_all_but_blockers(struct arena *arena, const struct report *report,
                                   const struct check *check)
{
    struct findings shown = {0};
    FOR_EACH (finding, &report->findings) {
        if (finding->severity == SEVERITY_ERROR && finding->node)
            continue;
        if (finding->severity == SEVERITY_NOTE && (finding->workload.name || report->flags->quiet))
            continue;
        if (!is_left_out(check, finding))
            VEC_ADD(arena, &shown, *finding);
    }
    findings_print(report->stream, &shown);
}

static void point_to_warnings(struct arena *arena, struct report *report, const struct check *check)
{
    const struct finding *first = NULL;
    size_t count = 0;
    FOR_EACH (finding, &report->findings) {
        if (!is_left_out(check, finding))
            continue;
        if (!first)
            first = finding;
        count++;
    }
    if (!first)
        return;
    const char *flags = text_after(check->config->command, check->config->bare_command);
    const char *command = shell_command(arena, "kubectl safedrain %s", first->node);
    report_suggest(report,
                   text_format(arena, "Not shown: %s. To read those of one node",
                               text_count(arena, count, "warning")),
                   text_format(arena, "%s%s", command, flags));
}

static void conclude(struct arena *arena, struct report *report, const struct check *check)
{
    size_t counts[NODE_BLOCKED + 1] = {0};
    FOR_EACH (node, &check->nodes)
        counts[node->verdict]++;
    struct buf text = buf_new(arena);
    buf_format(&text, "%zu of %s can be drained%s", counts[NODE_OK],
               text_count(arena, check->nodes.count, "node"),
               check->nodes.count > 1 ? ", each by itself" : "");
    if (counts[NODE_NEEDS_FLAGS])
        buf_format(&text, "; %zu %s more flags", counts[NODE_NEEDS_FLAGS],
                   counts[NODE_NEEDS_FLAGS] == 1 ? "needs" : "need");
    if (counts[NODE_BLOCKED])
        buf_format(&text, "; %zu %s blocked", counts[NODE_BLOCKED],
                   counts[NODE_BLOCKED] == 1 ? "is" : "are");
    buf_add(&text, ".");
    FOR_EACH (finding, &report->findings) {
        if (finding->type->unchecked) {
            buf_add(&text, " Some things were not checked; see above.");
            break;
        }
    }
    report_conclude(report, counts[NODE_OK] == check->nodes.count ? GREEN : RED, buf_text(&text));
}

static void print_text(struct report *report, const struct check *check)
{
    struct arena *scratch = arena_new();
    report->printed = report->findings.count;
    if (!report->flags->quiet)
        print_nodes(scratch, report->stream, check);
    print_all_but_blockers(scratch, report, check);
    blockers_print(report, check->group_label);
    point_to_warnings(scratch, report, check);
    conclude(scratch, report, check);
    arena_free(scratch);
}

void check_report(struct report *report, const struct check *check)
{
    report_add(report, &check->total.findings);
    if (report_is_text(report)) {
        print_text(report, check);
        return;
    }
    struct value *nodes = value_put(report->arena, report->fields, "nodes", VALUE_ARRAY);
    FOR_EACH (node, &check->nodes)
        put_node(report->arena, nodes, node);
}
