/* Waiting for the replacements that earlier runs still owe. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/owner_poll.h"
#include "cmd/safedrain/judge/owed.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* One entry of one node's record. Several nodes may owe pods to the same workload. */
struct owed_check {
    struct drain_node *node;
    const struct owed *owed;
    struct owner_poll *poll; /* with the workload as it is now */
    millis last_starting_at; /* when a pod of the workload was last seen starting */
    bool is_settled;
};

struct owed_loop {
    struct drain *drain;
    struct {
        VEC(struct owed_check);
    } checks;
    struct map by_workload; /* of struct owner_poll */
    struct watches watches;
    struct turn turn;
};

static bool has_unfinished_pod(const struct drain_result *result, const struct drain_node *node)
{
    FOR_EACH (pass, &result->passes)
        FOR_EACH (pod, &(*pass)->pods)
            if ((*pod)->stage != STAGE_DONE && text_equal((*pod)->plan->pod->node, node->name))
                return true;
    return false;
}

/* A node that has failed already is not waited for. */
static void add_checks(struct owed_loop *loop)
{
    struct drain *drain = loop->drain;
    FOR_EACH (node, &drain->result->nodes) {
        if (node->is_still_owed || has_unfinished_pod(drain->result, node))
            continue;
        FOR_EACH (owed, &node->owed) {
            struct owed_check check = {.node = node, .owed = owed, .last_starting_at = clock_now()};
            if (owed->is_inherited)
                VEC_ADD(drain->arena, &loop->checks, check);
        }
    }
}

static struct owner_poll *poll_for(struct owed_loop *loop, const struct cluster_state *owners,
                                   const struct owed *owed)
{
    struct arena *arena = loop->drain->arena;
    struct owner_poll *poll = map_get(&loop->by_workload, owed->workload_key);
    if (poll)
        return poll;
    /* An owner that keeps replicas is the same workload when it has been created again. */
    struct owner_ref *ref = NEW(arena, struct owner_ref);
    *ref = owed->owner;
    if (owed_keeps_replicas(owed))
        ref->uid = NULL;
    struct owner owner = cluster_state_owner(owners, ref, owed->namespace);
    poll = NEW(arena, struct owner_poll);
    *poll = (struct owner_poll){.arena = arena, .workload = owed_workload(arena, owed, owner)};
    map_set(arena, &loop->by_workload, owed->workload_key, poll);
    if (owner.object)
        map_set(arena, &loop->by_workload, value_text(owner.object, "metadata.uid"), poll);
    return poll;
}

static void read_workloads(struct owed_loop *loop)
{
    struct owed_list all = {0};
    FOR_EACH (check, &loop->checks)
        VEC_ADD(loop->drain->arena, &all, *check->owed);
    const struct cluster_state *owners = gather_owners(loop->drain, &all);
    FOR_EACH (check, &loop->checks)
        check->poll = poll_for(loop, owners, check->owed);
}

static struct pod_scope scope_of(const struct owed_loop *loop)
{
    static const struct map no_pods;
    struct pod_scope scope = {.by_uid = &no_pods, .by_workload = &loop->by_workload};
    FOR_EACH (check, &loop->checks)
        strings_add_once(loop->drain->arena, &scope.namespaces, check->owed->namespace);
    return scope;
}

static void update_members(struct owed_loop *loop)
{
    FOR_EACH (check, &loop->checks)
        check->poll->workload->members.count = 0;
    struct pods pods = watched_pods(loop->turn.scratch, &loop->watches);
    FOR_EACH (pod, &pods) {
        const struct owner_poll *poll = pod_find_workload(*pod, &loop->by_workload);
        if (poll)
            VEC_ADD(loop->drain->arena, &poll->workload->members, (struct member){.pod = *pod});
    }
}

static bool has_starting_pod(const struct workload_progress *workload, millis now)
{
    millis min_ready = workload->plan->min_ready;
    FOR_EACH (member, &workload->members)
        if (pod_is_active(member->pod) && !pod_is_available(member->pod, min_ready, now))
            return true;
    return false;
}

static void report_taken_as_scaled_down(struct turn *turn, const struct workload_plan *workload)
{
    finding_add(turn->scratch, &turn->news, &NOT_CHECKED, workload->ref,
                "It has fewer pods than before the drain and starts no more, so it is taken to be "
                "scaled down or gone. Not checked: whether it is (%s).",
                text_or(workload->owner.result->failure, "its kind is not known"));
}

static void update_check(struct owed_loop *loop, struct owed_check *check)
{
    const struct workload_progress *workload = check->poll->workload;
    millis now = loop->turn.now;
    check->is_settled = owed_is_replaced(check->owed, workload, now);
    if (check->is_settled)
        return;
    if (has_starting_pod(workload, now))
        check->last_starting_at = now;
    /* If an owner gives no count and has started no pod for a while, we take it as scaled down. */
    millis idle_for = now - check->last_starting_at;
    if (workload->is_guessed && idle_for >= replicas_guess_timeout(loop->drain->config)) {
        check->is_settled = true;
        report_taken_as_scaled_down(&loop->turn, workload->plan);
    }
}

static void report_still_owed(struct turn *turn, const struct owed_check *check)
{
    const struct workload_progress *workload = check->poll->workload;
    struct shortage shortage = explain_shortage(turn, workload);
    struct finding *finding =
        finding_add(turn->scratch, &turn->news, &REPLACEMENT_OWED, workload->plan->ref,
                    "An earlier run took a pod of it off %s, and no replacement is available: %s",
                    check->node->name, shortage.reason);
    finding->advice = "Repair that, and drain again.";
    finding->command = shortage.command;
    finding->accept = drain_acceptance(turn->scratch, turn->watches->drain->config,
                                       allow_flag(turn->scratch, finding->type, finding->object),
                                       "it stays short of that pod");
}

static void keep_waiting(struct owed_loop *loop, struct owner_poll *poll)
{
    millis now = loop->turn.now;
    progress_set(poll->workload->plan->title, PROGRESS_WAITING, "owed a pod: %s",
                 explain_shortage(&loop->turn, poll->workload).reason);
    if (now >= poll->next_at)
        owner_poll_send(loop->drain->client, poll, now + OWNER_POLL_PAUSE);
}

/* Returns whether any replacement is left to wait for. */
static bool take_turn(struct owed_loop *loop, bool is_last)
{
    bool is_busy = false;
    update_members(loop);
    FOR_EACH (check, &loop->checks) {
        const struct workload_progress *workload = check->poll->workload;
        update_check(loop, check);
        if (check->is_settled) {
            bool was_shown = check->poll->next_at != 0;
            if (was_shown)
                progress_set(workload->plan->title, PROGRESS_DONE, "no longer owed a pod");
        } else if (is_last || workload->job_has_failed) {
            report_still_owed(&loop->turn, check);
        } else {
            keep_waiting(loop, check->poll);
            is_busy = true;
        }
    }
    return is_busy;
}

static bool run_loop(struct owed_loop *loop)
{
    struct drain *drain = loop->drain;
    struct turn *turn = &loop->turn;
    millis end = MIN(clock_now() + drain->config->replacement_timeout, drain->deadline);
    for (;;) {
        turn->now = clock_now();
        enum watch_state watch_state = watch_check(drain, &loop->watches);
        if (signal_received() || watch_state == WATCH_LOST)
            return false;
        if (watch_state == WATCH_CURRENT) {
            if (!take_turn(loop, turn->now >= end))
                return true;
        } else if (turn->now >= drain->deadline) {
            return run_fail_request(drain->run, 0, "no answer before the --timeout",
                                    "check the workloads of an earlier run");
        }
        /* Only the findings of the last turn are told. */
        turn->news = (struct findings){0};
        arena_reset(turn->scratch);
        loop_step(MIN(turn->now + TICK, drain->deadline));
    }
}

bool owed_wait(struct drain *drain)
{
    struct owed_loop loop = {.drain = drain};
    add_checks(&loop);
    if (!loop.checks.count)
        return true;
    read_workloads(&loop);
    loop.turn = (struct turn){.watches = &loop.watches, .scratch = arena_new()};
    watches_start(&loop.watches, drain);
    watches_follow_pods(&loop.watches, scope_of(&loop));

    bool may_go_on = run_loop(&loop);

    progress_end();
    drain_tell_delay(drain, &loop.turn.news);
    FOR_EACH (check, &loop.checks) {
        owner_poll_cancel(check->poll);
        if (!check->is_settled)
            check->node->is_still_owed = true;
    }
    watches_stop(&loop.watches);
    arena_free(loop.turn.scratch);
    return may_go_on;
}
