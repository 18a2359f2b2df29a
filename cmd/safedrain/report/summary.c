#include "cmd/safedrain/report/summary.h"

#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/buf.h"
#include "common/cli/table.h"

enum {
    PODS_SHOWN = 8
};

static const char *const action_names[] = {
    [ACTION_MOVE] = "move", [ACTION_SURGE] = "surge", [ACTION_REMOVE] = "remove",
    [ACTION_WAIT] = "wait", [ACTION_STAY] = "stay",   [ACTION_SKIP] = "skip",
};

static const char *action_name(const struct pod_plan *planned, enum action action)
{
    return planned->refused ? "refuse" : action_names[action];
}

/* NULL without a forecast. */
static const char *forecast_node(const struct pod_plan *planned, enum action action)
{
    if (!planned->candidate || !action_is_awaited(action))
        return NULL;
    return planned->candidate->destination;
}

static const char *state_of(const struct pod_progress *pod)
{
    if (pod->gone)
        return pod->replaced_at ? "replaced" : "gone";
    if (pod->down_at || pod->plan->pod->deleted_at)
        return "terminating";
    return pod->surge_is_open ? "surging" : "present";
}

/* Negative if no replacement came. A surge has its replacement first, which makes 0. */
static millis time_down(const struct pod_progress *pod)
{
    if (!pod->replaced_at || !pod->down_at)
        return -1;
    return MAX(pod->replaced_at - pod->down_at, 0);
}

static void add_plan_row(struct table *table, const struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    const struct owner_ref *owner = planned->workload->owner.ref;
    if (!owner)
        owner = owner_refs_controller(&pod->owners);
    struct buf note = buf_new(table->arena);
    buf_add(&note, text_or(planned->why, ""));
    if (planned->loses_data) {
        buf_separate(&note, "; ");
        buf_add(&note, "loses emptyDir");
    }
    const char *kind = owner ? owner->kind : "-";
    const char *budget = planned->budget ? planned->budget->name : "-";
    TABLE_ROW(table, object_key(table->arena, pod->namespace, pod->name), kind,
              action_name(planned, planned->action),
              text_or(forecast_node(planned, planned->action), "-"), budget, buf_text(&note));
}

void summary_print_plan(const struct drain *drain, const struct drain_plan *plan)
{
    if (!drain_is_talkative(drain) || !plan->pods.count)
        return;
    struct table table = {.arena = drain->arena};
    TABLE_ROW(&table, "POD", "OWNER", "ACTION", "TO", "BUDGET", "NOTE");
    FOR_EACH (planned, &plan->pods)
        add_plan_row(&table, *planned);
    table_print(stdout, &table);
}

static const char *describe_departure(struct arena *arena, const struct workload_progress *workload,
                                      const struct pod_progress *pod)
{
    if (pod->replacement_node)
        return text_format(arena, "moved to %s", pod->replacement_node);
    if (pod->replaced_at)
        return workload->desired ? "replaced" : "gone (no longer wanted)";
    if (action_is_awaited(pod->action))
        return "gone, not replaced";
    return text_format(arena, "gone (%s)", text_or(pod->why, "ended"));
}

static const char *describe_result(struct arena *arena, const struct workload_progress *workload,
                                   const struct pod_progress *pod)
{
    if (pod->gone)
        return describe_departure(arena, workload, pod);
    if (pod->action == ACTION_WAIT && pod->stage == STAGE_DONE)
        return "completed";
    const char *state = state_of(pod);
    return text_equal(state, "present") ? "still there" : state;
}

static const char *describe_time_down(struct arena *arena, const struct pod_progress *pod)
{
    millis down = time_down(pod);
    if (down < 0)
        return "-";
    return down ? duration_format(arena, down) : "0s";
}

static const char *describe_outage(struct arena *arena, const struct workload_progress *workload,
                                   const struct pod_progress *pod)
{
    if (workload->outage)
        return duration_format(arena, workload->outage);
    return pod->gone && action_is_awaited(pod->action) ? "none" : "-";
}

static void print_pods(const struct drain *drain)
{
    struct arena *arena = drain->arena;
    struct table table = {.arena = arena};
    struct strings staying = {0};
    size_t pods = 0;
    size_t gone = 0;
    TABLE_ROW(&table, "POD", "RESULT", "DOWN", "OUTAGE");
    FOR_EACH (pass, &drain->result->passes) {
        FOR_EACH (each, &(*pass)->pods) {
            const struct pod_progress *pod = *each;
            const char *name = object_key(arena, pod->plan->pod->namespace, pod->plan->pod->name);
            if (pod->action == ACTION_STAY) {
                strings_add_once(arena, &staying, text_format(arena, "%s (%s)", name, pod->why));
                continue;
            }
            const struct workload_progress *workload = planned_workload(*pass, pod);
            TABLE_ROW(&table, name, describe_result(arena, workload, pod),
                      describe_time_down(arena, pod), describe_outage(arena, workload, pod));
            pods++;
            if (pod->gone)
                gone++;
        }
    }
    if (pods)
        table_print(stderr, &table);
    if (staying.count) {
        const char *names = strings_summary(arena, &staying, PODS_SHOWN);
        print_wrapped(stderr, DIM, 0, terminal_columns(stderr),
                      text_format(arena, "Left in place: %s", names));
    }
    print_line(stderr, PLAIN, "Off the node: %zu of %s, after %s.", gone,
               text_count(arena, pods, "pod"),
               duration_format(arena, clock_now() - drain->result->started_at));
}

/* What stays open after this run. */
static void add_unfinished(struct arena *arena, struct strings *details,
                           const struct pod_progress *pod)
{
    if (text_equal(state_of(pod), "surging"))
        VEC_ADD(arena, details,
                text_format(arena, "a surge is open: %s serves outside its Deployment",
                            pod->plan->pod->name));
    else if (pod_has_left(pod) && pod_lacks_replacement(pod))
        strings_add_once(
            arena, details,
            text_format(arena, "%s is still owed a replacement", pod->plan->workload->title));
}

static void report_not_drained(const struct drain *drain, const struct drain_node *node,
                               struct findings *findings)
{
    static const char *const states[] = {
        [CORDON_NONE] = "is not cordoned",
        [CORDON_OURS] = "is still cordoned",
        [CORDON_FOREIGN] = "is still cordoned, by someone else",
        [CORDON_UNSURE] = "may be cordoned",
    };
    struct arena *arena = drain->arena;
    struct finding *finding =
        finding_add(arena, findings, &NODE_NOT_DRAINED, object_ref_of(arena, &NODES, node->object),
                    "The node is not drained, and %s.",
                    node->deleted ? "has been deleted" : states[node->cordon]);
    FOR_EACH (pass, &drain->result->passes)
        FOR_EACH (pod, &(*pass)->pods)
            if (text_equal((*pod)->plan->pod->node, node->name))
                add_unfinished(arena, &finding->details, *pod);
    if (!finding->details.count)
        finding->group_key = finding->message;
    if (node->deleted) {
        finding->advice = "It can be neither drained again nor uncordoned. See what is down:";
        finding->command = "kubectl get deployments,statefulsets -A";
        return;
    }
    finding->command = drain->config->command;
    if (finding->details.count || node->cordon == CORDON_OURS || node->cordon == CORDON_UNSURE) {
        const char *undo = text_format(arena, "%s --undo", drain->config->bare_command);
        VEC_ADD(arena, &finding->details,
                text_format(arena, "to back out: %s", report_command(&drain->run->report, undo)));
    }
}

void summary_print_outcome(struct drain *drain)
{
    report_flush(&drain->run->report);
    if (drain_is_talkative(drain))
        print_pods(drain);
    struct findings findings = {0};
    FOR_EACH (node, &drain->result->nodes)
        if (!node->drained)
            report_not_drained(drain, node, &findings);
    drain_tell_delay(drain, &findings);
}

static bool any_is_cordoned(const struct drain_result *result)
{
    FOR_EACH (node, &result->nodes)
        if (node->cordon != CORDON_NONE)
            return true;
    return false;
}

void summary_print_refusal(const struct drain *drain)
{
    report_flush(&drain->run->report);
    if (!report_is_text(&drain->run->report))
        return;
    const char *verdict = drain_exit_code(drain) == EXIT_FAILS ? "Refused" : "Stopped";
    const char *cordon =
        any_is_cordoned(drain->result) ? "the earlier cordon stays" : "no node is cordoned";
    print_line(stderr, BOLD, "%s. Nothing was changed, and %s.", verdict, cordon);
}

static void put_node(struct arena *arena, struct value *list, const struct drain_node *node)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "name", node->name);
    if (node->cordon != CORDON_UNSURE && !node->deleted)
        value_put_bool(arena, item, "cordoned", node->cordon != CORDON_NONE);
    value_put_bool(arena, item, "drained", node->drained);
}

static void put_pod(struct arena *arena, struct value *list,
                    const struct workload_progress *workload, const struct pod_progress *pod)
{
    const struct pod_plan *planned = pod->plan;
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "namespace", planned->pod->namespace);
    value_put_text(arena, item, "name", planned->pod->name);
    value_put_text(arena, item, "uid", planned->pod->uid);
    value_put_text(arena, item, "node", planned->pod->node);
    if (planned->workload->owner.ref)
        object_ref_put(arena, item, "workload", planned->workload->ref);
    value_put_text(arena, item, "action", action_name(planned, pod->action));
    value_put_text(arena, item, "note", pod->why);
    if (planned->budget)
        value_put_text(arena, item, "budget", planned->budget->name);
    value_put_text(arena, item, "forecastNode", forecast_node(planned, pod->action));
    value_put_text(arena, item, "state", state_of(pod));
    if (pod->replacement_name) {
        struct value *replacement = value_put(arena, item, "replacement", VALUE_OBJECT);
        value_put_text(arena, replacement, "name", pod->replacement_name);
        value_put_text(arena, replacement, "node", pod->replacement_node);
    }
    if (time_down(pod) >= 0) {
        value_put_int(arena, item, "downMillis", time_down(pod));
        value_put_int(arena, item, "outageMillis", workload->outage);
    }
}

void summary_put_fields(struct report *report, const struct drain_config *config,
                        const struct drain_result *result)
{
    struct arena *arena = report->arena;
    value_put_bool(arena, report->fields, "dryRun", config->is_dry);
    struct value *nodes = value_put(arena, report->fields, "nodes", VALUE_ARRAY);
    FOR_EACH (node, &result->nodes)
        put_node(arena, nodes, node);

    /* A pod that stays is in each plan. */
    struct map listed = {0};
    struct value *pods = value_put(arena, report->fields, "pods", VALUE_ARRAY);
    FOR_EACH (pass, &result->passes)
        FOR_EACH (pod, &(*pass)->pods)
            if (map_add_key(arena, &listed, (*pod)->plan->pod->uid))
                put_pod(arena, pods, planned_workload(*pass, *pod), *pod);
}
