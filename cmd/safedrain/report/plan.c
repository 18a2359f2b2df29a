/* A plan, and the last lines of a drain that is refused. */
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/pod_words.h"
#include "cmd/safedrain/report/summary.h"
#include "common/base/buf.h"
#include "common/cli/table.h"

enum {
    DAMAGES_SHOWN = 8
};

static const char *owner_kind(const struct pod_plan *planned)
{
    const struct owner_ref *owner = planned->workload->owner.ref;
    if (!owner)
        owner = owner_refs_controller(&planned->pod->owners);
    return owner ? owner->kind : NULL;
}

static void add_row(struct table *table, const struct drain_plan *plan,
                    const struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    struct buf note = buf_new(table->arena);
    buf_add(&note, text_or(planned->why, ""));
    if (planned->loses_data) {
        buf_separate(&note, "; ");
        buf_add(&note, "loses emptyDir");
    }
    const char *node = plan->nodes.count > 1 || plan->room ? pod->node : "-";
    const char *budget = planned->budget ? planned->budget->name : "-";
    TABLE_ROW(table, object_key(table->arena, pod->namespace, pod->name), node,
              text_or(owner_kind(planned), "-"), action_name(planned, planned->action),
              text_or(forecast_node(planned, planned->action), "-"), budget, buf_text(&note));
}

static void add_room_rows(struct table *table, const struct room *room)
{
    FOR_EACH (move, &room->moves)
        TABLE_ROW(table, object_key(table->arena, move->namespace, move->name), move->from,
                  "Deployment", room_action_name(move), move->to, "-", ROOM_NOTE);
}

/* "Surging 7; evicting 1 (StatefulSet).", or NULL without a surge. */
static const char *describe_surges(struct arena *arena, const struct drain_plan *plan)
{
    size_t surging = 0;
    size_t evicting = 0;
    struct strings kinds = {0};
    FOR_EACH (each, &plan->pods) {
        if ((*each)->action == ACTION_SURGE) {
            surging++;
        } else if (action_evicts((*each)->action)) {
            evicting++;
            strings_add_once(arena, &kinds, text_or(owner_kind(*each), "no owner"));
        }
    }
    if (!surging)
        return NULL;
    if (!evicting)
        return text_format(arena, "Surging %zu.", surging);
    return text_format(arena, "Surging %zu; evicting %zu (%s).", surging, evicting,
                       strings_join(arena, &kinds, ", "));
}

void summary_print_plan(const struct drain *drain, const struct drain_plan *plan)
{
    if (!drain_is_talkative(drain))
        return;
    struct arena *arena = drain->arena;
    struct table table = {.arena = arena, .spare_columns = CHOICES("BUDGET", "OWNER", "TO")};
    struct map staying = {0};
    TABLE_ROW(&table, "POD", "NODE", "OWNER", "ACTION", "TO", "BUDGET", "NOTE");
    if (plan->room)
        add_room_rows(&table, plan->room);
    FOR_EACH (planned, &plan->pods) {
        if ((*planned)->action == ACTION_STAY && !(*planned)->refused)
            census_add(arena, &staying, (*planned)->why);
        else
            add_row(&table, plan, *planned);
    }
    if (table.cells.count > table.columns)
        table_print(stdout, &table);
    const char *const sums[] = {describe_surges(arena, plan), describe_staying(arena, &staying)};
    FOR_EACH_IN (sum, sums)
        if (*sum)
            print_wrapped(stdout, PLAIN, 0, terminal_columns(stdout), *sum);
}

static bool any_is_cordoned(const struct drain_result *result)
{
    FOR_EACH (node, &result->nodes)
        if (node->cordon != CORDON_NONE)
            return true;
    return false;
}

bool summary_print_remedy(const struct drain *drain)
{
    struct remedy remedy = drain_remedy(drain);
    struct arena *arena = drain->arena;
    struct report *report = &drain->run->report;
    const char *flags = remedy_flags(arena, &remedy);
    if (remedy.unsolved || !*flags)
        return false;
    const char *command = drain_command_with(arena, drain->config, flags);
    if (!remedy.damages.count) {
        report_suggest(report, "To go on", command);
        return true;
    }
    report_conclude(report, PLAIN,
                    text_format(arena, "Going on as things are means that %s.",
                                strings_summary(arena, &remedy.damages, DAMAGES_SHOWN)));
    report_suggest(report, "To accept that", command);
    return true;
}

void summary_print_refusal(const struct drain *drain)
{
    report_flush(&drain->run->report);
    if (!report_is_text(&drain->run->report))
        return;
    bool is_refused = drain_exit_code(drain) == EXIT_FAILS;
    const char *cordon =
        any_is_cordoned(drain->result) ? "the earlier cordon stays" : "no node is cordoned";
    /* A roll has changed other nodes, and has last lines of its own. */
    if (drain->config->roll_id)
        return;
    print_line(stderr, BOLD, "%s. %s was changed, and %s.", is_refused ? "Refused" : "Stopped",
               drain->result->has_tidied_up ? "Nothing else" : "Nothing", cordon);
    if (is_refused)
        summary_print_remedy(drain);
}
