#include "cmd/safedrain/act/requests.h"

#include "cmd/safedrain/act/eviction.h"
#include "common/base/log.h"

/* A watch tells when a budget opens, so these only cover what it cannot. */
#define BLOCKED_PAUSE (5 * SECOND)
#define UNWATCHED_PAUSE SECOND
#define DENIED_PAUSE (2 * SECOND)

static struct mover *mover_of(const struct errand *errand)
{
    return errand->crew->mover;
}

/* Answers mostly repeat, so an hour of retries takes no more memory than one. */
static void remember(const struct mover *mover, const char **slot, const char *text)
{
    if (!text_equal(*slot, text))
        *slot = text_copy(mover->drain->arena, text);
}

void errand_enter(struct errand *errand, enum stage stage)
{
    struct move *move = errand->move;
    move->since = move->stage == stage ? move->since : clock_now();
    move->stage = stage;
    move->held_since = 0;
    if ((stage == STAGE_LEAVING || stage == STAGE_REPLACING) && !move->down_at)
        move->down_at = clock_now();
}

static void on_eviction(void *context, const struct kube_reply *reply)
{
    struct errand *errand = context;
    struct mover *mover = mover_of(errand);
    struct move *move = errand->move;
    struct eviction_answer answer = eviction_judge(reply);
    errand->call = NULL;
    if (!reply->status && client_is_stopped(mover->drain->client))
        return;
    log_at(LOG_DECISIONS, "eviction of %s: %s", move->resident.pod->name,
           text_or(answer.text, "accepted"));
    remember(mover, &errand->answer, answer.text);
    remember(mover, &errand->budget, answer.budget);
    move->denied = answer.outcome == ANSWER_DENIED;
    errand->refused = answer.outcome == ANSWER_REFUSED;
    errand->failures = answer.outcome == ANSWER_UNSURE ? errand->failures + 1 : 0;

    millis pause = 0;
    if (answer.outcome == ANSWER_ACCEPTED || answer.outcome == ANSWER_GONE) {
        errand_enter(errand, STAGE_LEAVING);
    } else if (answer.outcome == ANSWER_BLOCKED) {
        errand_enter(errand, STAGE_BLOCKED);
        bool is_watched = live_budgets(&mover->live, move->resident.pod->namespace)->current;
        pause = is_watched || reply->retry_after ? BLOCKED_PAUSE : UNWATCHED_PAUSE;
    } else {
        pause = move->denied ? DENIED_PAUSE : MAX(backoff(errand->failures), reply->retry_after);
    }
    errand->retry_at = clock_now() + pause;
}

void errand_evict(struct errand *errand)
{
    struct mover *mover = mover_of(errand);
    const struct drain *drain = mover->drain;
    const struct pod *pod = errand->move->resident.pod;
    if (!errand->announced && !drain->options->disable_eviction)
        drain_say(drain, "evicting pod %s/%s", pod->namespace, pod->name);
    errand->announced = true;
    errand_enter(errand, STAGE_EVICTING);
    struct kube_request request = eviction_request(mover->scratch, drain->options, pod);
    errand->call = kube_send(drain->client, &request, on_eviction, errand);
}

static void on_release(void *context, const struct kube_reply *reply)
{
    struct errand *errand = context;
    struct mover *mover = mover_of(errand);
    errand->call = NULL;
    if (kube_ok(reply)) {
        errand_enter(errand, STAGE_SURGING);
        return;
    }
    /* If the pod is gone, the census will show that before the next try. */
    bool is_transient = !reply->status || reply->status >= 500 || reply->status == 404 ||
                        reply->status == 409 || text_contains(reply->message, "metadata.uid");
    remember(mover, &errand->answer, reply->message);
    errand->refused = !is_transient;
    errand->move->released = is_transient || reply->repeated || errand->failures;
    errand->retry_at = clock_now() + backoff(++errand->failures);
}

void errand_release(struct errand *errand)
{
    struct mover *mover = mover_of(errand);
    struct move *move = errand->move;
    const struct pod *pod = move->resident.pod;
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(mover->scratch, &PODS, pod->namespace, pod->name, NULL),
        .body = surge_patch(mover->scratch, pod->uid, move->surge, clock_wall()),
        .content_type = MERGE_PATCH,
    };
    move->released = true;
    errand_enter(errand, STAGE_RELEASING);
    errand->call = kube_send(mover->drain->client, &request, on_release, errand);
}

static void on_event(void *context, const struct value *event)
{
    struct errand *errand = context;
    remember(mover_of(errand), &errand->last_event, value_text(event, "message"));
}

void errand_read_events(struct errand *errand)
{
    struct drain *drain = mover_of(errand)->drain;
    const struct pod *pod = errand->move->resident.pod;
    struct query query = {
        &EVENTS, pod->namespace,
        .fields = text_format(drain->arena, "involvedObject.uid=%s,type=Warning", pod->uid)};
    if (!errand->events)
        errand->events = list_start(drain->arena, drain->client, &query, on_event, errand);
}

void errand_cancel(struct errand *errand)
{
    kube_cancel(errand->call);
    list_cancel(errand->events);
    errand->call = NULL;
}

/* Without `completions` it works off a queue, and starts no pod once one has succeeded. */
static bool job_is_over(const struct value *job)
{
    return object_condition_is_true(job, "Complete") || value_is_true(job, "spec.suspend") ||
           (!value_at(job, "spec.completions") && value_int(job, "status.succeeded", 0) > 0);
}

static void on_recheck(void *context, const struct kube_reply *reply)
{
    struct crew *crew = context;
    struct family *family = crew->family;
    const struct value *owner = reply->body;
    crew->recheck = NULL;
    if (!kube_ok(reply) && reply->status != 404)
        return;
    bool is_another = family->habit != HABIT_REPLICATES &&
                      !text_equal(value_text(owner, "metadata.uid"), family->owner.ref->uid);
    if (reply->status == 404 || is_another || object_is_terminating(owner) ||
        (family->habit == HABIT_RUNS_TO_THE_END && job_is_over(owner)))
        family->desired = 0;
    else if (family->habit == HABIT_REPLICATES)
        family->desired = value_int(owner, "spec.replicas", family->desired);

    const char *type = family->habit == HABIT_RUNS_TO_THE_END ? "Failed" : "ReplicaFailure";
    crew->has_given_up =
        family->habit == HABIT_RUNS_TO_THE_END && object_condition_is_true(owner, type);
    remember(crew->mover, &crew->creation_failure,
             object_condition_is_true(owner, type)
                 ? value_text(object_condition(owner, type), "message")
                 : NULL);
}

void crew_recheck(struct crew *crew)
{
    const struct owner *owner = &crew->family->owner;
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, "spec.template", NULL};
    if (owner->object && !crew->recheck)
        crew->recheck = kube_send(
            crew->mover->drain->client,
            &(struct kube_request){.path = owner->reading->path, .skip = skip}, on_recheck, crew);
}
