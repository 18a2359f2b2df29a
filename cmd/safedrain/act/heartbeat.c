#include "cmd/safedrain/act/heartbeat.h"

#include "cmd/safedrain/act/roll_marks.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/random.h"
#include "common/kube/edit.h"
#include "common/model/patch.h"

/* Its own manager, so that an audit log or a policy can tell the heartbeat from real changes. */
#define AS_HEARTBEAT AS_OUR_MANAGER "-heartbeat"
#define BEAT (HEARTBEAT_LIFE / 4)

static struct value *heartbeat_patch(struct arena *arena, struct heartbeat heartbeat)
{
    heartbeat.at = clock_wall();
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, ROLL_HEARTBEAT, heartbeat_format(arena, &heartbeat));
    return patch;
}

static bool is_ours(struct arena *arena, const struct pulse *pulse, const struct value *node)
{
    return text_equal(heartbeat_from(arena, node).holder, pulse->heartbeat.holder);
}

/* The beat in the background. One that fails is made up for by the next. */

static void beat(void *context);

static void on_written(void *context, const struct kube_reply *reply)
{
    struct pulse *pulse = context;
    pulse->call = NULL;
    timer_set(&pulse->timer, clock_now() + (kube_ok(reply) ? BEAT : SECOND), beat, pulse);
}

static void on_read(void *context, const struct kube_reply *reply)
{
    struct pulse *pulse = context;
    struct arena *arena = reply->arena;
    if (!kube_ok(reply) || !is_ours(arena, pulse, reply->body)) {
        pulse->call = NULL;
        timer_set(&pulse->timer, clock_now() + BEAT, beat, pulse);
        return;
    }
    struct value *patch = heartbeat_patch(arena, pulse->heartbeat);
    value_put_text(arena, value_get(patch, "metadata"), "resourceVersion",
                   value_text(reply->body, "metadata.resourceVersion"));
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(arena, &NODES, NULL, pulse->roll->keeper, AS_HEARTBEAT),
        .body = patch,
        .content_type = MERGE_PATCH,
        .accept = ACCEPT_METADATA,
        .in_background = true,
    };
    pulse->call = kube_send(pulse->drain->client, &request, on_written, pulse);
}

static void beat(void *context)
{
    struct pulse *pulse = context;
    struct arena *scratch = arena_new();
    struct kube_request request =
        kube_get_request(scratch, &NODES, NULL, pulse->roll->keeper, ACCEPT_METADATA);
    request.in_background = true;
    pulse->call = kube_send(pulse->drain->client, &request, on_read, pulse);
    arena_free(scratch);
}

void pulse_pause(struct pulse *pulse)
{
    timer_cancel(&pulse->timer);
    kube_cancel(pulse->call);
    pulse->call = NULL;
}

/* The writes that the roll waits for. */

struct claim {
    const struct pulse *pulse;
    bool must_be_ours;
    const char *expected;          /* otherwise, what was read there; or NULL if it was not read */
    const struct heartbeat *state; /* to store; NULL removes the heartbeat */
    bool is_taken;                 /* another run has it */
};

static bool may_claim(struct arena *arena, const struct claim *claim, const struct value *node)
{
    if (is_ours(arena, claim->pulse, node))
        return true;
    if (claim->must_be_ours)
        return false;
    if (claim->expected)
        return text_equal(object_annotation(node, ROLL_HEARTBEAT), claim->expected);
    struct heartbeat found = heartbeat_from(arena, node);
    return !heartbeat_is_alive(&found, clock_wall());
}

static struct value *claim_patch(struct arena *arena, const struct value *live, void *context)
{
    struct claim *claim = context;
    claim->is_taken = !may_claim(arena, claim, live);
    if (claim->is_taken)
        return NULL;
    if (claim->state)
        return heartbeat_patch(arena, *claim->state);
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, ROLL_HEARTBEAT, NULL);
    return patch;
}

/* A new node may have taken the name of a deleted one, and never had the heartbeat. */
static const char *uid_of(const struct roll *roll, const char *name)
{
    FOR_EACH (node, &roll->nodes)
        if (text_equal((*node)->name, name))
            return (*node)->uid;
    return NULL;
}

static enum write_outcome write_heartbeat(struct pulse *pulse, const char *node, struct claim claim)
{
    claim.pulse = pulse;
    struct edit edit = {
        .name = node,
        .uid = uid_of(pulse->roll, node),
        .suffix = AS_HEARTBEAT,
        .change = claim_patch,
        .context = &claim,
    };
    enum write_outcome outcome = roll_edit_node(pulse->drain, &edit);
    if (!claim.is_taken)
        return outcome;
    roll_report_rival(pulse->drain, node);
    pulse->is_lost = true;
    return WRITE_FAILED;
}

/* The node that the roll comes to last, or has done with, so that the heartbeat seldom moves. */
static struct roll_node *choose_keeper(const struct roll *roll, const struct strings *working)
{
    struct roll_node *chosen = NULL;
    FOR_EACH (each, &roll->nodes) {
        struct roll_node *node = *each;
        if (node->is_deleted)
            continue;
        bool is_safe = !strings_contain(working, node->name);
        if (is_safe && text_equal(node->name, roll->keeper))
            return node;
        if (is_safe || !chosen)
            chosen = node;
    }
    return chosen;
}

static bool move_if_in_danger(struct pulse *pulse, bool has_keeper)
{
    struct roll *roll = pulse->roll;
    for (;;) {
        struct roll_node *next = choose_keeper(roll, &pulse->heartbeat.working);
        if (!next || (has_keeper && text_equal(next->name, roll->keeper)))
            return true;
        enum write_outcome outcome =
            write_heartbeat(pulse, next->name, (struct claim){.state = &pulse->heartbeat});
        if (outcome == WRITE_FAILED)
            return false;
        next->is_deleted = outcome == WRITE_NODE_ABSENT;
        if (next->is_deleted)
            continue;
        const char *old = roll->keeper;
        roll->keeper = next->name;
        return !has_keeper || write_heartbeat(pulse, old, (struct claim){0}) != WRITE_FAILED;
    }
}

static bool renew(struct pulse *pulse, struct claim claim)
{
    pulse_pause(pulse);
    enum write_outcome outcome = WRITE_NODE_ABSENT;
    claim.state = &pulse->heartbeat;
    if (pulse->roll->keeper)
        outcome = write_heartbeat(pulse, pulse->roll->keeper, claim);
    if (outcome == WRITE_NODE_ABSENT)
        pulse->roll->keeper = NULL;
    if (outcome == WRITE_FAILED || !move_if_in_danger(pulse, outcome == WRITE_DONE))
        return false;
    if (pulse->roll->keeper)
        timer_set(&pulse->timer, clock_now() + BEAT, beat, pulse);
    return true;
}

bool pulse_start(struct pulse *pulse, struct drain *drain, struct roll *roll, const char *user)
{
    struct heartbeat heartbeat = {
        .roll = roll->mark.id,
        .holder = random_id(roll->arena, 16),
        .by = user,
        .working = roll->heartbeat.working,
    };
    *pulse = (struct pulse){.drain = drain, .roll = roll, .heartbeat = heartbeat};
    return renew(pulse, (struct claim){.expected = roll->stored_heartbeat});
}

bool pulse_renew(struct pulse *pulse, const struct roll_nodes *batch)
{
    pulse->heartbeat.working = roll_node_names(pulse->roll->arena, batch);
    return renew(pulse, (struct claim){.must_be_ours = true});
}

void pulse_stop(struct pulse *pulse)
{
    pulse_pause(pulse);
    if (!pulse->roll->keeper)
        return;
    struct heartbeat stopped = {.roll = pulse->heartbeat.roll, .by = pulse->heartbeat.by};
    FOR_EACH (node, &pulse->roll->nodes)
        if ((*node)->step != STEP_PENDING && (*node)->step != STEP_DONE)
            VEC_ADD(pulse->roll->arena, &stopped.working, (*node)->name);
    struct claim claim = {.state = &stopped};
    write_heartbeat(pulse, pulse->roll->keeper, claim);
}
