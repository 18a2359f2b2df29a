/*
 * Closing and opening nodes. A node is read first and the patch names that version, so a cordon
 * that someone else sets meanwhile is neither claimed nor lifted.
 */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/kube/edit.h"

/* Turns the state `from`, which is CORDON_NONE or CORDON_OURS, into the other. */
struct toggle {
    const struct drain *drain;
    struct drain_node *node;
    enum cordon_state from;
    const char *user; /* who cordons */

    struct cordon_mark mark; /* that was last set, or found to be lifted */
    bool was_needed;         /* some read found the node in that state */
    bool is_sent;            /* a patch followed the last read */
};

static struct value *close_node(struct arena *arena, struct toggle *toggle)
{
    const struct drain *drain = toggle->drain;
    toggle->mark = (struct cordon_mark){
        .by = toggle->user,
        .reason = drain->config->reason,
        .roll = drain->config->roll_id,
        .room_for = drain->config->room_for,
        .baseline = drain_baseline(arena, drain->result, toggle->node, clock_wall()),
    };
    toggle->was_needed = true;
    return cordon_patch(arena, &toggle->mark);
}

/* A drain that is run again may give a reason that the first run did not. */
static bool has_new_reason(const struct toggle *toggle, const struct cordon_mark *mark)
{
    const struct drain_config *config = toggle->drain->config;
    if (!config->reason || text_equal(mark->reason, config->reason))
        return false;
    return text_equal(mark->by, toggle->user) && text_equal(mark->roll, config->roll_id);
}

/* A reboot from before this drain must not satisfy the --wait-reboot that follows it. */
static struct value *update_mark(struct arena *arena, struct toggle *toggle)
{
    struct cordon_mark mark = cordon_mark_from(arena, toggle->node->object);
    const char *boot_id = value_text(toggle->node->object, "status.nodeInfo.bootID");
    bool has_rebooted = mark.baseline.boot_id && !TEXT_IS(boot_id, "", mark.baseline.boot_id);
    if (has_rebooted)
        mark.baseline.boot_id = boot_id;
    if (has_new_reason(toggle, &mark)) {
        mark.reason = toggle->drain->config->reason;
        toggle->mark = mark;
    } else if (!has_rebooted) {
        return NULL;
    }
    return cordon_mark_patch(arena, &mark);
}

static bool is_for_room(const struct toggle *toggle)
{
    return toggle->drain->config->room_for.count > 0;
}

static bool share_a_name(const struct strings *a, const struct strings *b)
{
    FOR_EACH (name, a)
        if (strings_contain(b, *name))
            return true;
    return false;
}

/* A drain takes over a cordon that was set to make room, so that it is not lifted under it. */
static struct value *keep_closed(struct arena *arena, struct toggle *toggle)
{
    if (is_for_room(toggle))
        return NULL;
    if (cordon_mark_from(arena, toggle->node->object).room_for.count)
        return close_node(arena, toggle);
    return update_mark(arena, toggle);
}

static struct value *open_node(struct arena *arena, struct toggle *toggle)
{
    const char *roll_id = toggle->drain->config->roll_id;
    toggle->mark = cordon_mark_from(arena, toggle->node->object);
    if (roll_id && !text_equal(toggle->mark.roll, roll_id))
        return NULL;
    const struct strings *room_for = &toggle->drain->config->room_for;
    if (is_for_room(toggle) && !share_a_name(&toggle->mark.room_for, room_for))
        return NULL;
    toggle->was_needed = true;
    return uncordon_patch(arena);
}

static struct value *choose_patch(struct arena *arena, struct toggle *toggle)
{
    enum cordon_state state = toggle->node->cordon;
    if (toggle->from == CORDON_OURS)
        return state == CORDON_OURS ? open_node(arena, toggle) : NULL;
    if (state == CORDON_OURS)
        return keep_closed(arena, toggle);
    return state == CORDON_NONE ? close_node(arena, toggle) : NULL;
}

static struct value *toggle_patch(struct arena *arena, const struct value *live, void *context)
{
    struct toggle *toggle = context;
    drain_node_update(toggle->node, live);
    struct value *patch = choose_patch(arena, toggle);
    toggle->is_sent = patch && !drain_is_client_dry(toggle->drain->config);
    return toggle->is_sent ? patch : NULL;
}

static bool apply_toggle(struct drain *drain, struct toggle *toggle)
{
    struct drain_node *node = toggle->node;
    bool is_dry = drain->config->is_dry;
    struct edit edit = {
        .resource = &NODES,
        .name = node->name,
        .suffix = is_dry ? AS_OUR_MANAGER "&dryRun=All" : AS_OUR_MANAGER,
        .change = toggle_patch,
        .context = toggle,
    };
    struct kube_reply reply = edit_send(drain->arena, drain->client, &edit);
    FOR_EACH (warning, &reply.warnings)
        log_warning("%s", *warning);
    if (!kube_ok(&reply)) {
        if (edit.may_have_written && !is_dry)
            node->cordon = CORDON_UNSURE;
        node->deleted = edit.is_absent;
        const char *verb = toggle->from == CORDON_NONE ? "cordon" : "uncordon";
        return run_fail_request(drain->run, reply.status, reply.message,
                                text_format(drain->arena, "%s node %s", verb, node->name));
    }
    if (toggle->is_sent && !is_dry) {
        node->cordon = cordon_state_of(reply.body);
        node->has_owed_record = object_annotation(reply.body, OWED_RECORD) != NULL;
    }
    return true;
}

static bool cordon(struct drain *drain, struct drain_node *node, const char *user)
{
    bool was_open = node->cordon == CORDON_NONE;
    struct toggle toggle = {.drain = drain, .node = node, .from = CORDON_NONE, .user = user};
    if (!apply_toggle(drain, &toggle))
        return false;
    if (node->cordon == CORDON_NONE && !drain->config->is_dry)
        return run_fail(drain->run, &REQUEST_FAILED,
                        "cannot cordon node %s: the server took the change, but the node is "
                        "still schedulable; a mutating webhook may undo it",
                        node->name);
    bool is_our_doing = toggle.was_needed && node->cordon != CORDON_FOREIGN;
    node->is_newly_cordoned = was_open && is_our_doing;
    const char *done = is_for_room(&toggle) ? "cordoned to make room" : "cordoned";
    drain_say(drain, "node/%s %s%s", node->name, is_our_doing ? done : "already cordoned",
              drain_line_suffix(drain->config));
    if (toggle.mark.reason && !drain->config->is_dry)
        cordon_event_post(drain, node, &toggle.mark);
    return true;
}

static const char *find_user(const struct drain *drain)
{
    if (drain->config->is_dry)
        return NULL;
    if (drain->config->roll_id)
        return drain->config->roll_user;
    return gather_user_name(drain->arena, drain->client);
}

bool cordon_all(struct drain *drain)
{
    const char *user = find_user(drain);
    FOR_EACH (node, &drain->result->nodes)
        if (!cordon(drain, node, user))
            return false;
    return true;
}

static void report_foreign_cordon(struct drain *drain, const struct toggle *toggle)
{
    struct arena *arena = drain->arena;
    const struct drain_node *node = toggle->node;
    struct findings findings = {0};
    struct finding *finding =
        finding_add(arena, &findings, &CORDON_NOT_OURS, object_ref_of(arena, &NODES, node->object),
                    "safedrain did not set this cordon, so the node stays cordoned.");
    finding->advice = "If whoever set it agrees:";
    finding->command = shell_command(arena, "kubectl uncordon %s", node->name);
    if (node->cordon == CORDON_OURS) {
        finding->message = "This roll did not set the cordon, so the node stays cordoned.";
        VEC_ADD(arena, &finding->details,
                text_format(arena, "cordoned %s",
                            cordon_mark_describe(arena, &toggle->mark, clock_wall())));
        finding->command = shell_command(arena, "kubectl safedrain %s --undo", node->name);
    }
    drain_tell(drain, &findings);
}

bool cordon_lift(struct drain *drain, struct drain_node *node)
{
    struct toggle toggle = {.drain = drain, .node = node, .from = CORDON_OURS};
    if (!apply_toggle(drain, &toggle))
        return false;
    if (node->cordon == CORDON_FOREIGN || (node->cordon == CORDON_OURS && !toggle.was_needed)) {
        if (!is_for_room(&toggle))
            report_foreign_cordon(drain, &toggle);
        return true;
    }
    bool is_asked_for =
        !drain->config->roll_id && !is_for_room(&toggle) && !node->is_newly_cordoned;
    if (toggle.was_needed && is_asked_for && drain_is_talkative(drain))
        print_line(stderr, PLAIN, "%s was cordoned %s", node->name,
                   cordon_mark_describe(drain->arena, &toggle.mark, clock_wall()));
    drain_say(drain, "node/%s %s%s", node->name,
              toggle.was_needed ? "uncordoned" : "already uncordoned",
              drain_line_suffix(drain->config));
    return true;
}

bool cordon_take_back(struct drain *drain)
{
    FOR_EACH (node, &drain->result->nodes)
        if (node->is_newly_cordoned && !cordon_lift(drain, node))
            return false;
    return true;
}
