#include "cmd/safedrain/act/node_return.h"

#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/return_watch.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/roll_mark.h"
#include "cmd/safedrain/report/node_return.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* All must be well for this long, since a controller or a new kubelet takes a moment to report. */
#define SETTLING (2 * SECOND)
/* The scheduler tries a pod again within 10 s of a change to a node. */
#define SCHEDULER_BACKOFF (12 * SECOND)
#define PAUSE (SECOND / 4)

struct waiter {
    struct drain *drain;
    struct awaited_node *awaited;
    struct return_watch watch;
    const char *name, *uid; /* of the node, or of its replacement */
    struct map homeless;    /* as in returning_node */
    millis opened_at;       /* 0 while the node is cordoned */
};

/* What the wait is for at one moment. With neither a problem nor pods, all is well. */
struct holdup {
    const char *problem; /* of the node */
    struct pods pods, accepted_pods;
    size_t doubtful_pods;
};

static bool is_new_node(const struct waiter *wait, const struct value *node)
{
    if (!node_selection_has(wait->drain->selection, node) || object_annotation(node, ROLL_MARK))
        return false;
    return !map_has(wait->awaited->old_nodes, value_text(node, "metadata.uid"));
}

static void look_for_replacement(struct waiter *wait)
{
    FOR_EACH (entry, &wait->watch.nodes->objects) {
        if (!is_new_node(wait, entry->value) || node_return_problem(entry->value, NULL))
            continue;
        const struct value *node = value_copy(wait->drain->arena, entry->value);
        wait->awaited->replacement = node;
        wait->awaited->is_deleted = false;
        wait->name = value_text(node, "metadata.name");
        wait->uid = value_text(node, "metadata.uid");
        return_watch_follow_pods(&wait->watch, wait->name);
        return;
    }
}

static void look_at_node(struct waiter *wait, struct holdup *holdup)
{
    struct awaited_node *awaited = wait->awaited;
    const struct value *node = watch_cache_get(wait->watch.nodes, NULL, wait->name);
    if (!node || !text_equal(value_text(node, "metadata.uid"), wait->uid)) {
        awaited->is_deleted = true;
        holdup->problem = "has been deleted, and no new node in the selection is Ready";
        look_for_replacement(wait);
        return;
    }
    const char *old_boot_id = awaited->baseline.boot_id;
    awaited->has_rebooted = !TEXT_IS(value_text(node, "status.nodeInfo.bootID"), "", old_boot_id);
    bool must_reboot = awaited->must_reboot && !awaited->replacement;
    holdup->problem = node_return_problem(node, must_reboot ? text_or(old_boot_id, "") : NULL);
}

static bool may_stay_down(const struct waiter *wait, const struct pod *pod)
{
    const struct strings *allowed = &wait->drain->config->allowed_codes;
    return is_allowed(allowed, &POD_NOT_BACK, pod_ref(pod)) ||
           is_allowed(allowed, &POD_NOT_BACK, pod_workload_ref(pod));
}

static void look_at_pod(struct arena *scratch, struct waiter *wait,
                        const struct returning_node *node, const struct unready_pod *unready,
                        struct holdup *holdup)
{
    const struct pod *pod = unready->pod;
    enum expectation expectation = expect_of_pod(scratch, node, unready);
    /* A pod that is merely new has not been found unschedulable. */
    bool is_homeless = pod->unschedulable && pod_lost_its_node(node, unready);
    if (is_homeless || expectation == EXPECT_READY)
        map_add_key(wait->drain->arena, &wait->homeless, unready->key);
    if (expectation == EXPECT_PERHAPS)
        holdup->doubtful_pods++;
    else if (expectation == EXPECT_READY && may_stay_down(wait, pod))
        VEC_ADD(scratch, &holdup->accepted_pods, pod);
    else if (expectation == EXPECT_READY)
        VEC_ADD(scratch, &holdup->pods, pod);
}

static void look_at_pods(struct arena *scratch, struct waiter *wait, struct holdup *holdup)
{
    struct returning_node node = {
        .name = wait->name,
        .baseline = &wait->awaited->baseline,
        .is_open = wait->opened_at != 0,
        .homeless = &wait->homeless,
        .state = return_watch_state(scratch, &wait->watch),
    };
    FOR_EACH (entry, &wait->watch.unscheduled->objects)
        look_at_pod(scratch, wait, &node, entry->value, holdup);
    FOR_EACH (entry, &wait->watch.own_pods->objects)
        look_at_pod(scratch, wait, &node, entry->value, holdup);
}

/* Returns the holdup in words, or NULL if there is none. */
static const char *look(struct arena *scratch, struct waiter *wait, struct holdup *holdup)
{
    look_at_node(wait, holdup);
    if (holdup->problem)
        return text_format(scratch, "waiting: it %s", holdup->problem);
    look_at_pods(scratch, wait, holdup);
    if (holdup->pods.count)
        return describe_awaited_pods(scratch, &holdup->pods);
    if (holdup->doubtful_pods && clock_now() < wait->opened_at + SCHEDULER_BACKOFF)
        return text_format(scratch, "waiting to see whether it takes %s",
                           text_count(scratch, holdup->doubtful_pods, "Pending pod"));
    return NULL;
}

static void tell_holdup(struct arena *scratch, const struct waiter *wait,
                        const struct holdup *holdup)
{
    struct drain *drain = wait->drain;
    struct findings findings = {0};
    if (holdup->problem)
        report_node_not_back(scratch, &findings, wait->name, holdup->problem,
                             wait->awaited->is_deleted);
    FOR_EACH (pod, &holdup->pods)
        report_pod_not_back(scratch, &findings, drain->config, *pod, wait->name);
    FOR_EACH (pod, &holdup->accepted_pods)
        report_pod_not_back(scratch, &findings, drain->config, *pod, wait->name);
    drain_tell(drain, &findings);
}

/* The API server may run on the very machine that reboots, so an outage does not end the wait. */
static bool check_watch(const struct waiter *wait, const struct watch_cache *behind,
                        millis deadline)
{
    if (!behind->failure.message[0])
        return true;
    bool is_forbidden = behind->status == 403 && !behind->loaded;
    if (!is_forbidden && clock_now() < deadline)
        return true;
    return run_fail_request(wait->drain->run, behind->status, behind->failure.message,
                            text_format(wait->drain->arena, "follow %s while node %s returns",
                                        behind->query.resource->plural, wait->name));
}

static bool wait_until_well(struct arena *scratch, struct waiter *wait, const char *row,
                            millis deadline)
{
    millis well_at = NEVER;
    for (; !signal_received(); loop_sleep(clock_now() + PAUSE)) {
        arena_reset(scratch);
        const struct watch_cache *behind = return_watch_find_behind(&wait->watch);
        if (behind) {
            well_at = NEVER;
            if (!check_watch(wait, behind, deadline))
                return false;
            continue;
        }
        struct holdup holdup = {0};
        const char *uid = wait->uid;
        const char *words = look(scratch, wait, &holdup);
        well_at = words ? NEVER : MIN(well_at, clock_now() + SETTLING);
        if (uid != wait->uid)
            continue;
        if (clock_now() >= (words ? deadline : well_at)) {
            tell_holdup(scratch, wait, &holdup);
            return !words;
        }
        if (words)
            progress_set(row, PROGRESS_WAITING, "%s", words);
    }
    return false;
}

static bool lift_cordon(struct waiter *wait)
{
    struct awaited_node *awaited = wait->awaited;
    struct drain_node node = {.name = awaited->name, .cordon = CORDON_NONE};
    if (!awaited->replacement && !cordon_lift(wait->drain, &node))
        return false;
    awaited->cordon = node.cordon;
    wait->opened_at = clock_now();
    return true;
}

bool bring_back(struct drain *drain, struct awaited_node *node)
{
    struct arena *scratch = arena_new();
    const char *row = text_format(drain->arena, "node/%s", node->name);
    struct waiter wait = {
        .drain = drain,
        .awaited = node,
        .watch = return_watch_start(drain),
        .name = node->name,
        .uid = node->uid,
    };
    return_watch_follow_pods(&wait.watch, node->name);
    node->cordon = CORDON_UNSURE;

    bool is_back = wait_until_well(scratch, &wait, row, node->deadline);
    if (is_back)
        is_back = lift_cordon(&wait);
    /* No pod comes to a node that stays cordoned. */
    if (is_back && node->cordon == CORDON_NONE)
        is_back =
            wait_until_well(scratch, &wait, row, clock_now() + return_wait_limit(drain->config));

    progress_remove(row);
    return_watch_stop(&wait.watch);
    arena_free(scratch);
    return is_back;
}
