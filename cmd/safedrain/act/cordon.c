/*
 * Closing and opening nodes. A node is read first and the patch names that version, so a cordon
 * that someone else sets meanwhile is neither claimed nor lifted.
 */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/kube/edit.h"

/* Turns the state `from`, which is CORDON_NONE or CORDON_OURS, into the other. */
struct toggle {
    const struct drain_config *config;
    struct drain_node *node;
    enum cordon_state from;

    bool was_needed; /* some read found the node in that state */
    bool is_sent;    /* a patch followed the last read */
};

static struct value *toggle_patch(struct arena *arena, const struct value *live, void *context)
{
    struct toggle *toggle = context;
    drain_node_update(toggle->node, live);
    toggle->is_sent = false;
    if (toggle->node->cordon != toggle->from)
        return NULL;
    toggle->was_needed = true;
    if (drain_is_client_dry(toggle->config))
        return NULL;
    toggle->is_sent = true;
    return toggle->from == CORDON_NONE ? cordon_patch(arena, clock_wall()) : uncordon_patch(arena);
}

static bool apply_toggle(struct drain *drain, struct toggle *toggle)
{
    struct drain_node *node = toggle->node;
    bool is_dry = drain->config->is_dry;
    struct edit edit = {
        .resource = &NODES,
        .name = node->name,
        .suffix =
            is_dry ? "?fieldManager=" FIELD_MANAGER "&dryRun=All" : "?fieldManager=" FIELD_MANAGER,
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
        node->has_owed_record = false;
    }
    return true;
}

static bool cordon(struct drain *drain, struct drain_node *node)
{
    struct toggle toggle = {.config = drain->config, .node = node, .from = CORDON_NONE};
    if (!apply_toggle(drain, &toggle))
        return false;
    if (node->cordon == CORDON_NONE && !drain->config->is_dry)
        return run_fail(drain->run, &REQUEST_FAILED,
                        "cannot cordon node %s: the server took the change, but the node is "
                        "still schedulable; a mutating webhook may undo it",
                        node->name);
    bool is_our_doing = toggle.was_needed && node->cordon != CORDON_FOREIGN;
    drain_say(drain, "node/%s %s%s", node->name, is_our_doing ? "cordoned" : "already cordoned",
              drain_line_suffix(drain->config));
    return true;
}

bool cordon_all(struct drain *drain)
{
    FOR_EACH (node, &drain->result->nodes)
        if (!cordon(drain, node))
            return false;
    return true;
}

static void report_foreign_cordon(struct drain *drain, const struct drain_node *node)
{
    struct findings findings = {0};
    struct finding *finding =
        finding_add(drain->arena, &findings, &CORDON_NOT_OURS,
                    object_ref_of(drain->arena, &NODES, node->object),
                    "safedrain did not set this cordon, so the node stays cordoned.");
    finding->advice = "If whoever set it agrees:";
    finding->command = shell_command(drain->arena, "kubectl uncordon %s", node->name);
    drain_tell(drain, &findings);
}

bool cordon_lift(struct drain *drain, struct drain_node *node)
{
    struct toggle toggle = {.config = drain->config, .node = node, .from = CORDON_OURS};
    if (!apply_toggle(drain, &toggle))
        return false;
    if (node->cordon == CORDON_FOREIGN)
        report_foreign_cordon(drain, node);
    else
        drain_say(drain, "node/%s %s%s", node->name,
                  toggle.was_needed ? "uncordoned" : "already uncordoned",
                  drain_line_suffix(drain->config));
    return true;
}
