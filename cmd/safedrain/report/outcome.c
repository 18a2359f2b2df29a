/* The end of a drain: what moved where, which nodes are not drained, and what is still down. */
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/pod_words.h"
#include "cmd/safedrain/report/summary.h"
#include "common/cli/table.h"

#include <inttypes.h>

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

static void add_row(struct table *table, const struct drain *drain,
                    const struct workload_progress *workload, const struct pod_progress *pod)
{
    struct arena *arena = table->arena;
    const struct pod *planned = pod->plan->pod;
    TABLE_ROW(table, object_key(arena, planned->namespace, planned->name),
              drain->result->nodes.count > 1 ? planned->node : "-",
              describe_result(arena, workload, pod), describe_time_down(arena, pod),
              describe_outage(arena, workload, pod));
}

static void print_pods(const struct drain *drain)
{
    struct arena *arena = drain->arena;
    struct table table = {.arena = arena, .spare_columns = CHOICES("DOWN", "NODE")};
    struct map listed = {0}; /* a pod that stays is in each plan */
    struct map staying = {0};
    size_t pods = 0;
    size_t gone = 0;
    TABLE_ROW(&table, "POD", "NODE", "RESULT", "DOWN", "OUTAGE");
    FOR_EACH (pass, &drain->result->passes) {
        FOR_EACH (each, &(*pass)->pods) {
            const struct pod_progress *pod = *each;
            if (pod->action == ACTION_STAY) {
                if (map_add_key(arena, &listed, pod->plan->pod->uid))
                    census_add(arena, &staying, pod->why);
                continue;
            }
            add_row(&table, drain, planned_workload(*pass, pod), pod);
            pods++;
            if (pod->gone)
                gone++;
        }
    }
    if (pods)
        table_print(stderr, &table);
    if (staying.count)
        print_wrapped(stderr, DIM, 0, terminal_columns(stderr), describe_staying(arena, &staying));
    print_line(stderr, PLAIN, "Off the %s: %zu of %s, after %s.",
               drain->result->nodes.count > 1 ? "nodes" : "node", gone,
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

/* The same command would stop at the same place, unless it has the flags that were advised. */
static const char *command_to_go_on(const struct drain *drain)
{
    struct remedy remedy = drain_remedy(drain);
    if (!remedy.repairs.count)
        return drain->config->command;
    return drain_command_with(drain->arena, drain->config,
                              strings_join(drain->arena, &remedy.repairs, " "));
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
    finding->command = command_to_go_on(drain);
    if (finding->details.count || node->cordon == CORDON_OURS || node->cordon == CORDON_UNSURE) {
        const char *undo = text_format(arena, "%s --undo", drain->config->bare_command);
        VEC_ADD(arena, &finding->details,
                text_format(arena, "to back out: %s", report_command(&drain->run->report, undo)));
    }
}

/* A pod has left with no replacement, also where the user has accepted that. */
static bool is_still_down(const struct workload_progress *workload)
{
    if (workload->serving >= workload->desired)
        return false;
    bool is_wanted = workload->plan->behavior == OWNER_REPLICATES;
    FOR_EACH (each, &workload->pods) {
        const struct pod_progress *pod = *each;
        bool is_down = pod_has_left(pod) || pod->down_at;
        if (is_down && !pod->replaced_at && (is_wanted || action_is_awaited(pod->action)))
            return true;
    }
    return false;
}

void summary_print_still_down(const struct drain *drain)
{
    struct arena *arena = drain->arena;
    struct map down = {0};
    /* A later pass knows better. */
    FOR_EACH (pass, &drain->result->passes)
        FOR_EACH (workload, &(*pass)->workloads)
            map_set(arena, &down, (*workload)->plan->key, *workload);
    FOR_EACH (entry, &down) {
        const struct workload_progress *workload = entry->value;
        if (is_still_down(workload))
            report_conclude(&drain->run->report, RED,
                            text_format(arena, "Still down: %s, %" PRId64 " of %" PRId64 " Ready",
                                        workload->plan->title, workload->serving,
                                        workload->desired));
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
    if (!drain->config->like_kubectl)
        summary_print_still_down(drain);
}
