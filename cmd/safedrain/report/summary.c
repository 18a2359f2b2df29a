#include "cmd/safedrain/report/summary.h"

#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/table.h"
#include "common/base/escape.h"

static const char *const action_names[] = {
    [FATE_MOVE] = "move",    [FATE_SURGE] = "surge", [FATE_REMOVE] = "remove",
    [FATE_OUTWAIT] = "wait", [FATE_STAY] = "stay",   [FATE_SKIP] = "skip",
};

static const char *action_of(const struct move *move)
{
    return move->refused ? "refuse" : action_names[move->fate];
}

static const char *state_of(const struct move *move)
{
    if (move->gone)
        return move->replaced_at ? "replaced" : "gone";
    if (move->down_at || move->resident.pod->deleted_at)
        return "terminating";
    return move->released ? "surging" : "present";
}

static const char *forecast_of(const struct move *move)
{
    return move->candidate && move_is_awaited(move) ? move->candidate->destination : NULL;
}

/* Negative if no replacement came. A surge has its replacement first, which makes 0. */
static millis time_down(const struct move *move)
{
    return move->replaced_at && move->down_at ? MAX(move->replaced_at - move->down_at, 0) : -1;
}

void summary_print_plan(const struct drain *drain, const struct plan *plan)
{
    struct arena *arena = drain->arena;
    struct table table = {arena};
    if (!drain_is_talkative(drain) || !plan->moves.count)
        return;
    TABLE_ROW(&table, "POD", "OWNER", "ACTION", "TO", "BUDGET", "NOTE");
    FOR_EACH (each, &plan->moves) {
        const struct move *move = *each;
        const struct pod *pod = move->resident.pod;
        const struct owner_ref *owner = move->family->owner.ref;
        owner = owner ? owner : owner_refs_controller(&pod->owners);
        struct buf note = buf_new(arena);
        buf_add(&note, text_or(move->why, ""));
        if (move->loses_data) {
            buf_separate(&note, "; ");
            buf_add(&note, "loses emptyDir");
        }
        TABLE_ROW(&table, object_key(arena, pod->namespace, pod->name), owner ? owner->kind : "-",
                  action_of(move), text_or(forecast_of(move), "-"),
                  move->budget ? move->budget->name : "-", buf_text(&note));
    }
    table_print(stdout, &table);
}

static const char *describe_result(struct arena *arena, const struct move *move)
{
    const char *state = state_of(move);
    if (move->gone && move->destination)
        return text_format(arena, "moved to %s", move->destination);
    if (move->gone && move->replaced_at && !move->family->desired)
        return "gone (no longer wanted)";
    if (move->gone && !move->replaced_at)
        return move_is_awaited(move) ? "gone, not replaced"
                                     : text_format(arena, "gone (%s)", text_or(move->why, "ended"));
    if (move->fate == FATE_OUTWAIT && move->stage == STAGE_DONE)
        return "completed";
    return text_equal(state, "present") ? "still there" : state;
}

static void print_moves(const struct drain *drain)
{
    struct arena *arena = drain->arena;
    struct table table = {arena};
    struct strings staying = {0};
    size_t gone = 0, pods = 0;
    TABLE_ROW(&table, "POD", "RESULT", "DOWN", "OUTAGE");
    FOR_EACH (plan, &drain->plans) {
        FOR_EACH (each, &(*plan)->moves) {
            const struct move *move = *each;
            const struct pod *pod = move->resident.pod;
            const char *name = object_key(arena, pod->namespace, pod->name);
            if (move->fate == FATE_STAY) {
                strings_add_once(arena, &staying, text_format(arena, "%s (%s)", name, move->why));
                continue;
            }
            millis down = time_down(move), outage = move->family->outage;
            TABLE_ROW(&table, name, describe_result(arena, move),
                      down < 0 ? "-"
                      : down   ? duration_format(arena, down)
                               : "0s",
                      outage                                ? duration_format(arena, outage)
                      : move_is_awaited(move) && move->gone ? "none"
                                                            : "-");
            pods++;
            gone += move->gone;
        }
    }
    if (pods)
        table_print(stderr, &table);
    if (staying.count)
        print_wrapped(stderr, DIM, 0, terminal_columns(stderr),
                      text_format(arena, "Left in place: %s", strings_summary(arena, &staying, 8)));
    print_line(stderr, PLAIN, "Off the node: %zu of %s, after %s.", gone,
               text_count(arena, pods, "pod"),
               duration_format(arena, clock_now() - drain->started_at));
}

/* What stays open after this run. */
static void add_loose_ends(struct arena *arena, struct finding *finding, const struct move *move)
{
    if (text_equal(state_of(move), "surging"))
        VEC_ADD(arena, &finding->details,
                text_format(arena, "a surge is open: %s serves outside its Deployment",
                            move->resident.pod->name));
    else if (move_has_left(move) && move_is_awaited(move) && !move->replaced_at)
        strings_add_once(arena, &finding->details,
                         text_format(arena, "%s is still owed a replacement", move->family->title));
}

static void report_node(struct drain *drain, struct findings *findings, const struct target *target)
{
    static const char *const states[] = {
        [CORDON_NONE] = "is not cordoned",
        [CORDON_OURS] = "is still cordoned",
        [CORDON_FOREIGN] = "is still cordoned, by someone else",
        [CORDON_UNSURE] = "may be cordoned",
    };
    struct arena *arena = drain->arena;
    struct finding *finding =
        finding_add(arena, findings, &NODE_NOT_DRAINED, object_ref_of(arena, &NODES, target->node),
                    "The node is not drained, and %s.",
                    target->deleted ? "has been deleted" : states[target->cordon]);
    FOR_EACH (plan, &drain->plans)
        FOR_EACH (move, &(*plan)->moves)
            if (text_equal((*move)->resident.pod->node, target->name))
                add_loose_ends(arena, finding, *move);
    finding->group_key = finding->details.count ? NULL : finding->message;
    if (target->deleted) {
        finding->advice = "It can be neither drained again nor uncordoned. See what is down:";
        finding->command = "kubectl get deployments,statefulsets -A";
        return;
    }
    if (finding->details.count || target->cordon == CORDON_OURS || target->cordon == CORDON_UNSURE)
        VEC_ADD(
            arena, &finding->details,
            text_format(arena, "to back out: %s",
                        report_command(&drain->run->report,
                                       text_format(arena, "%s --undo", drain->options->target))));
    finding->command = drain->options->command;
}

void summary_print_outcome(struct drain *drain)
{
    struct findings findings = {0};
    report_flush(&drain->run->report);
    if (drain_is_talkative(drain))
        print_moves(drain);
    FOR_EACH (target, &drain->targets)
        if (!target->drained)
            report_node(drain, &findings, target);
    drain_tell_delay(drain, &findings);
}

void summary_print_refusal(const struct drain *drain)
{
    bool is_cordoned = false;
    FOR_EACH (target, &drain->targets)
        is_cordoned |= target->cordon != CORDON_NONE;
    report_flush(&drain->run->report);
    if (report_is_text(&drain->run->report))
        print_line(stderr, BOLD, "%s. Nothing was changed, and %s.",
                   report_exit_code(&drain->run->report) == EXIT_FAILS ? "Refused" : "Stopped",
                   is_cordoned ? "the earlier cordon stays" : "no node is cordoned");
}

static void put_move(struct arena *arena, struct value *list, const struct move *move)
{
    const struct pod *pod = move->resident.pod;
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "namespace", pod->namespace);
    value_put_text(arena, item, "name", pod->name);
    value_put_text(arena, item, "uid", pod->uid);
    value_put_text(arena, item, "node", pod->node);
    if (move->family->owner.ref)
        object_ref_put(arena, item, "workload", move->family->ref);
    value_put_text(arena, item, "action", action_of(move));
    value_put_text(arena, item, "note", move->why);
    value_put_text(arena, item, "budget", move->budget ? move->budget->name : NULL);
    value_put_text(arena, item, "forecastNode", forecast_of(move));
    value_put_text(arena, item, "state", state_of(move));
    if (move->successor) {
        struct value *replacement = value_put(arena, item, "replacement", VALUE_OBJECT);
        value_put_text(arena, replacement, "name", move->successor);
        value_put_text(arena, replacement, "node", move->destination);
    }
    if (time_down(move) >= 0) {
        value_put_int(arena, item, "downMillis", time_down(move));
        value_put_int(arena, item, "outageMillis", move->family->outage);
    }
}

void summary_put_fields(const struct drain *drain)
{
    struct arena *arena = drain->arena;
    struct value *fields = drain->run->report.fields;
    value_put_bool(arena, fields, "dryRun", drain->options->is_dry);
    struct value *nodes = value_put(arena, fields, "nodes", VALUE_ARRAY);
    FOR_EACH (target, &drain->targets) {
        struct value *item = value_put(arena, nodes, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "name", target->name);
        if (target->cordon != CORDON_UNSURE && !target->deleted)
            value_put_bool(arena, item, "cordoned", target->cordon != CORDON_NONE);
        value_put_bool(arena, item, "drained", target->drained);
    }
    struct value *pods = value_put(arena, fields, "pods", VALUE_ARRAY);
    struct map listed = {0};
    FOR_EACH (plan, &drain->plans)
        FOR_EACH (move, &(*plan)->moves)
            if (map_add_key(arena, &listed, (*move)->resident.pod->uid))
                put_move(arena, pods, *move);
}
