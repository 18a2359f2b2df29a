#include "cmd/safedrain/act/cordon.h"

#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

enum {
    MOST_CONFLICTS = 20
};

/*
 * Turns the state `from` into its opposite. The node is read first and the patch names that
 * version, so a cordon that someone else sets meanwhile is neither claimed nor lifted.
 */
static bool toggle(struct drain *drain, struct target *target, enum cordon_state from, bool *wrote)
{
    struct arena *arena = drain->arena;
    const char *doing =
        text_format(arena, "%s node %s", from == CORDON_NONE ? "cordon" : "uncordon", target->name);
    const struct kube_request get = {.path = object_path(arena, &NODES, NULL, target->name, NULL)};
    struct kube_request patch = {
        .method = "PATCH",
        .path = object_path(arena, &NODES, NULL, target->name,
                            drain->options->is_dry ? "?fieldManager=" FIELD_MANAGER "&dryRun=All"
                                                   : "?fieldManager=" FIELD_MANAGER),
        .content_type = MERGE_PATCH,
    };
    struct kube_reply reply = {0};
    for (int conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
        reply = kube_fetch(arena, drain->client, &get);
        if (!kube_ok(&reply))
            break;
        target->node = reply.body;
        target->has_record = object_annotation(reply.body, OWED_RECORD) != NULL;
        target->cordon = cordon_state_of(reply.body);
        if (target->cordon != from)
            return true;
        *wrote = true;
        if (drain->options->is_dry && !drain->options->is_server_dry)
            return true;
        patch.body = from == CORDON_NONE ? cordon_patch(arena, reply.body, clock_wall())
                                         : uncordon_patch(arena, reply.body);
        reply = kube_fetch(arena, drain->client, &patch);
        bool may_have_happened = reply.repeated || !reply.status;
        if (!drain->options->is_dry && (kube_ok(&reply) || may_have_happened))
            target->cordon = kube_ok(&reply) ? cordon_state_of(reply.body) : CORDON_UNSURE;
        if (kube_ok(&reply)) {
            target->has_record = false;
            return true;
        }
        if (reply.status != 409)
            break;
    }
    target->deleted = text_equal(value_text(reply.body, "reason"), "NotFound");
    return run_fail_request(drain->run, reply.status, reply.message, doing);
}

bool cordon_all(struct drain *drain)
{
    FOR_EACH (target, &drain->targets) {
        bool wrote = false;
        if (!toggle(drain, target, CORDON_NONE, &wrote))
            return false;
        if (target->cordon == CORDON_NONE && !drain->options->is_dry)
            return run_fail(drain->run, &REQUEST_FAILED,
                            "cannot cordon node %s: the server took the change, but the node is "
                            "still schedulable; a mutating webhook may undo it",
                            target->name);
        drain_say(drain, "node/%s %scordoned%s", target->name,
                  wrote && target->cordon != CORDON_FOREIGN ? "" : "already ",
                  drain_line_suffix(drain->options));
    }
    return true;
}

bool cordon_lift(struct drain *drain, struct target *target)
{
    bool wrote = false;
    if (!toggle(drain, target, CORDON_OURS, &wrote))
        return false;
    if (target->cordon != CORDON_FOREIGN) {
        drain_say(drain, "node/%s %suncordoned%s", target->name, wrote ? "" : "already ",
                  drain_line_suffix(drain->options));
        return true;
    }
    struct findings findings = {0};
    struct finding *finding =
        finding_add(drain->arena, &findings, &CORDON_NOT_OURS,
                    object_ref_of(drain->arena, &NODES, target->node),
                    "safedrain did not set this cordon, so the node stays cordoned.");
    finding->advice = "If whoever set it agrees:";
    finding->command = shell_command(drain->arena, "kubectl uncordon %s", target->name);
    drain_tell(drain, &findings);
    return true;
}
