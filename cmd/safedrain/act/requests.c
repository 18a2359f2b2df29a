#include "cmd/safedrain/act/requests.h"

#include "cmd/safedrain/act/eviction.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/log.h"

/* A watch tells when a budget opens, so these only cover what it cannot. */
#define BLOCKED_PAUSE (5 * SECOND)
#define UNWATCHED_PAUSE SECOND
#define DENIED_PAUSE (2 * SECOND)
/* A budget that is closed for longer does not just lag behind a replacement. */
#define STAYS_CLOSED_AFTER (3 * SECOND)

/* A callback gets one pointer, and needs two. */
struct reply_context {
    struct drain_loop *loop;
    struct pod_task *task;
};

static struct reply_context *reply_context_of(struct drain_loop *loop, struct pod_task *task)
{
    if (!task->reply_context) {
        task->reply_context = NEW(loop->drain->arena, struct reply_context);
        *task->reply_context = (struct reply_context){loop, task};
    }
    return task->reply_context;
}

/* Answers mostly repeat, so an hour of retries takes no more memory than one try. */
static void remember(const struct drain_loop *loop, const char **slot, const char *text)
{
    if (!text_equal(*slot, text))
        *slot = text_copy(loop->drain->arena, text);
}

static millis pause_when_blocked(struct drain_loop *loop, const struct pod_progress *pod,
                                 const struct kube_reply *reply)
{
    const struct watch_cache *budgets = watched_budgets(&loop->watches, pod->plan->pod->namespace);
    if (budgets->current || reply->retry_after)
        return BLOCKED_PAUSE;
    return UNWATCHED_PAUSE;
}

static void on_eviction(void *context, const struct kube_reply *reply)
{
    struct drain_loop *loop = ((struct reply_context *)context)->loop;
    struct pod_task *task = ((struct reply_context *)context)->task;
    struct pod_progress *pod = task->pod;
    task->call = NULL;
    if (!reply->status && client_is_stopped(loop->drain->client))
        return;

    struct eviction_answer answer = eviction_classify(reply);
    log_at(LOG_DECISIONS, "eviction of %s: %s", pod->plan->pod->name,
           text_or(answer.text, "accepted"));
    remember(loop, &pod->answer, answer.text);
    remember(loop, &pod->blocking_budget, answer.budget);
    pod->denied = answer.outcome == ANSWER_DENIED;
    pod->refused = answer.outcome == ANSWER_REFUSED;
    if (answer.outcome == ANSWER_UNSURE)
        task->failures++;
    else
        task->failures = 0;

    millis pause = 0;
    switch (answer.outcome) {
    case ANSWER_ACCEPTED:
    case ANSWER_GONE:
        pod_enter_stage(pod, STAGE_LEAVING, clock_now());
        break;
    case ANSWER_BLOCKED:
        pod_enter_stage(pod, STAGE_BLOCKED, clock_now());
        pause = pause_when_blocked(loop, pod, reply);
        break;
    case ANSWER_DENIED:
        pause = DENIED_PAUSE;
        break;
    case ANSWER_UNSURE:
    case ANSWER_REFUSED:
        pause = MAX(backoff(task->failures), reply->retry_after);
        break;
    }
    task->retry_at = clock_now() + pause;
}

static void request_eviction(struct drain_loop *loop, struct pod_task *task, bool is_dry,
                             kube_callback *callback)
{
    const struct drain *drain = loop->drain;
    const struct pod *pod = task->pod->plan->pod;
    if (!task->pod->eviction_was_sent && !drain->config->disable_eviction)
        drain_say(drain, "evicting pod %s/%s", pod->namespace, pod->name);
    task->pod->eviction_was_sent = true;
    struct kube_request request = eviction_request(loop->turn.scratch, drain->config, pod, is_dry);
    request.in_background = true;
    task->call = kube_send(drain->client, &request, callback, reply_context_of(loop, task));
}

void send_eviction(struct drain_loop *loop, struct pod_task *task)
{
    task->probe_has_passed = false;
    pod_enter_stage(task->pod, STAGE_EVICTING, clock_now());
    request_eviction(loop, task, false, on_eviction);
}

static void on_probe(void *context, const struct kube_reply *reply)
{
    struct pod_task *task = ((struct reply_context *)context)->task;
    if (!kube_ok(reply)) {
        on_eviction(context, reply);
        return;
    }
    task->call = NULL;
    task->probe_has_passed = true;
    task->pod->blocking_budget = NULL;
    pod_enter_stage(task->pod, STAGE_WAITING, clock_now());
}

void send_budget_probe(struct drain_loop *loop, struct pod_task *task)
{
    pod_enter_stage(task->pod, STAGE_EVICTING, clock_now());
    request_eviction(loop, task, true, on_probe);
}

/* Some operators move a pod, or open its budget, only once their webhook sees a real eviction. */
static bool calls_for_real_eviction(const struct drain_loop *loop, struct pod_task *task,
                                    enum eviction_outcome outcome)
{
    struct withdrawal *withdrawal = &task->withdrawal;
    if (outcome != ANSWER_BLOCKED)
        return outcome == ANSWER_DENIED || outcome == ANSWER_REFUSED;
    millis now = clock_now();
    if (!withdrawal->first_blocked_at)
        withdrawal->first_blocked_at = now;
    if (withdrawal->is_long_blocked || now - withdrawal->first_blocked_at < STAYS_CLOSED_AFTER)
        return false;
    withdrawal->is_long_blocked = true;
    return webhook_may_see_evictions(loop->turn.scratch, loop->progress->plan,
                                     task->pod->plan->pod->namespace);
}

static void on_dry_eviction(void *context, const struct kube_reply *reply)
{
    struct drain_loop *loop = ((struct reply_context *)context)->loop;
    struct pod_task *task = ((struct reply_context *)context)->task;
    enum eviction_outcome outcome = eviction_classify(reply).outcome;
    task->call = NULL;
    if (client_is_stopped(loop->drain->client))
        return;
    if (outcome == ANSWER_ACCEPTED) {
        task->pod->blocking_budget = NULL;
        task->pod->denied = false;
    } else if (calls_for_real_eviction(loop, task, outcome)) {
        /* At once, since it would take a pod that is in its Services if the budget opened. */
        send_eviction(loop, task);
    } else {
        pod_enter_stage(task->pod, STAGE_EVICTING, clock_now());
        on_eviction(context, reply);
    }
}

void send_dry_eviction(struct drain_loop *loop, struct pod_task *task)
{
    pod_enter_stage(task->pod, STAGE_WITHDRAWING, clock_now());
    request_eviction(loop, task, true, on_dry_eviction);
}

static void on_withdrawal(void *context, const struct kube_reply *reply)
{
    struct drain_loop *loop = ((struct reply_context *)context)->loop;
    struct pod_task *task = ((struct reply_context *)context)->task;
    task->call = NULL;
    task->withdrawal.patched_at = clock_now();
    if (kube_ok(reply) || kube_says_absent(reply) || client_is_stopped(loop->drain->client))
        return;
    bool may_pass_later = !reply->status || reply->status == 429 || reply->status >= 500;
    if (may_pass_later)
        return;
    task->withdrawal.is_waived = true;
    if (task->withdrawal.patches == 1 && !reply->repeated)
        task->pod->is_withdrawn = false;
    if (reply->status == 403)
        map_add_key(loop->drain->arena, &loop->unpatchable, task->pod->plan->pod->namespace);
    if (!text_contains(reply->message, "metadata.uid"))
        report_not_withdrawn(&loop->turn, reply);
}

void send_withdrawal(struct drain_loop *loop, struct pod_task *task)
{
    struct arena *scratch = loop->turn.scratch;
    const struct pod *pod = task->pod->plan->pod;
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(scratch, &PODS, pod->namespace, pod->name,
                            "/status?fieldManager=" FIELD_MANAGER),
        .body = withdrawal_patch(scratch, pod->uid, clock_wall()),
        .content_type = STRATEGIC_MERGE_PATCH,
        .no_retry = true,
        .in_background = true,
    };
    task->pod->is_withdrawn = true;
    task->withdrawal.patches++;
    task->withdrawal.saw_unready = false;
    task->withdrawal.out_since = 0;
    task->call =
        kube_send(loop->drain->client, &request, on_withdrawal, reply_context_of(loop, task));
}

static bool surge_may_yet_start(const struct kube_reply *reply)
{
    if (!reply->status || reply->status >= 500)
        return true;
    if (kube_says_unserved(reply))
        return true;
    /* If the pod is gone, the watch will show that before the next try. */
    return kube_says_absent(reply) || reply->status == 409 ||
           text_contains(reply->message, "metadata.uid");
}

static void on_surge_patch(void *context, const struct kube_reply *reply)
{
    const struct drain_loop *loop = ((struct reply_context *)context)->loop;
    struct pod_task *task = ((struct reply_context *)context)->task;
    struct pod_progress *pod = task->pod;
    task->call = NULL;
    if (kube_ok(reply)) {
        pod_enter_stage(pod, STAGE_SURGING, clock_now());
        return;
    }
    remember(loop, &pod->answer, reply->message);
    pod->refused = !surge_may_yet_start(reply);
    bool was_tried_before = reply->repeated || task->failures > 0;
    pod->surge_is_open = !pod->refused || was_tried_before;
    task->failures++;
    task->retry_at = clock_now() + backoff(task->failures);
}

void start_surge(struct drain_loop *loop, struct pod_task *task)
{
    struct arena *scratch = loop->turn.scratch;
    const struct pod_plan *planned = task->pod->plan;
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(scratch, &PODS, planned->pod->namespace, planned->pod->name, NULL),
        .body = surge_patch(scratch, planned->pod->uid, planned->surge, clock_wall()),
        .content_type = MERGE_PATCH,
        .in_background = true,
    };
    task->pod->surge_is_open = true;
    pod_enter_stage(task->pod, STAGE_STARTING_SURGE, clock_now());
    task->call =
        kube_send(loop->drain->client, &request, on_surge_patch, reply_context_of(loop, task));
}

static void on_event(void *context, const struct value *event)
{
    const struct reply_context *reply = context;
    remember(reply->loop, &reply->task->pod->last_warning, value_text(event, "message"));
}

void read_warnings(struct drain_loop *loop, struct pod_task *task)
{
    if (task->events)
        return;
    const struct drain *drain = loop->drain;
    const struct pod *pod = task->pod->plan->pod;
    struct query query = {
        .resource = &EVENTS,
        .namespace = pod->namespace,
        .fields = text_format(drain->arena, "involvedObject.uid=%s,type=Warning", pod->uid),
    };
    task->events =
        list_start(drain->arena, drain->client, &query, on_event, reply_context_of(loop, task));
}

void cancel_requests(struct pod_task *task)
{
    kube_cancel(task->call);
    task->call = NULL;
    list_cancel(task->events);
}
