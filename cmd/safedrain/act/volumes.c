/* A volume outlives its pod on a node, and a machine that stops before the detach strands it. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

struct attachment {
    const char *name, *node, *volume, *error;
};

/* A drained node, and what the pods that stay on it use. */
struct node_volumes {
    const struct drain_node *node;
    struct strings in_use;
    bool has_claims;
    bool is_known; /* all those claims could be read */
};

struct detach_wait {
    struct drain *drain;
    struct watches watches;
    struct watch_cache *attachments;
    struct {
        VEC(struct node_volumes);
    } nodes;
    struct arena *scratch;
};

static void *keep_attachment(struct arena *arena, const struct value *object, void *context)
{
    const struct drain_result *result = context;
    const char *volume = value_text(object, "spec.source.persistentVolumeName");
    if (!volume || !drain_find_node(result, value_text(object, "spec.nodeName")))
        return NULL;
    struct attachment *attachment = NEW(arena, struct attachment);
    *attachment = (struct attachment){
        .name = value_text_copy(arena, object, "metadata.name"),
        .node = value_text_copy(arena, object, "spec.nodeName"),
        .volume = text_copy(arena, volume),
        .error = value_text_copy(arena, object, "status.detachError.message"),
    };
    return attachment;
}

static struct node_volumes find_volumes_in_use(const struct drain *drain,
                                               const struct cluster_state *remaining,
                                               const struct drain_node *node)
{
    /* `remaining` has only pods. Their claims were read for the last plan. */
    const struct cluster_state *planned = (*VEC_LAST(&drain->result->passes))->plan->state;
    struct node_volumes volumes = {.node = node, .is_known = true};
    FOR_EACH (node_pod, &remaining->node_pods) {
        const struct pod *pod = node_pod->pod;
        if (!text_equal(pod->node, node->name) || pod->finished)
            continue;
        struct strings claims = pod_claims(drain->arena, node_pod->object, true);
        FOR_EACH (claim, &claims) {
            volumes.has_claims = true;
            if (snapshot_get(&planned->snapshot, &VOLUME_CLAIMS, pod->namespace, *claim)->failure)
                volumes.is_known = false;
            const char *volume = cluster_state_volume_name(planned, pod->namespace, *claim);
            VEC_ADD(drain->arena, &volumes.in_use, text_or(volume, ""));
        }
    }
    return volumes;
}

static struct finding *report_attached(struct arena *arena, struct findings *findings,
                                       const char *node, const char *volume)
{
    return finding_add(arena, findings, &VOLUME_ATTACHED, resource_ref(arena, &NODES, NULL, node),
                       "The volume %s is still attached", volume);
}

static void check_attachments(const struct detach_wait *wait, const struct node_volumes *volumes,
                              struct findings *findings)
{
    struct arena *arena = wait->scratch;
    const char *node = volumes->node->name;
    if (!volumes->is_known)
        return;
    FOR_EACH (entry, &wait->attachments->objects) {
        const struct attachment *attachment = entry->value;
        if (!text_equal(attachment->node, node) ||
            strings_contain(&volumes->in_use, attachment->volume))
            continue;
        struct finding *finding = report_attached(arena, findings, node, attachment->volume);
        if (attachment->error)
            VEC_ADD(arena, &finding->details, attachment->error);
        finding->command =
            shell_command(arena, "kubectl describe volumeattachment %s", attachment->name);
    }
}

static void check_node_status(const struct detach_wait *wait, const char *node,
                              struct findings *findings)
{
    const struct value *object = watched_node(&wait->watches, node);
    FOR_EACH_ITEM (volume, value_at(object, "status.volumesAttached")) {
        const char *name = text_or(value_text(volume, "name"), "?");
        struct finding *finding = report_attached(wait->scratch, findings, node, name);
        finding->command = shell_command(wait->scratch, "kubectl describe node %s", node);
    }
}

static struct findings find_attached(const struct detach_wait *wait)
{
    struct findings findings = {0};
    FOR_EACH (volumes, &wait->nodes) {
        if (!volumes->node->is_clear)
            continue;
        size_t before = findings.count;
        check_attachments(wait, volumes, &findings);
        /* The node's status names volumes in the driver's terms, so it serves only if none stay. */
        if (findings.count == before && !volumes->has_claims)
            check_node_status(wait, volumes->node->name, &findings);
    }
    return findings;
}

static void report_unchecked(struct detach_wait *wait)
{
    struct drain *drain = wait->drain;
    struct findings findings = {0};
    FOR_EACH (volumes, &wait->nodes) {
        bool was_checked = volumes->is_known && wait->attachments->loaded;
        if (volumes->node->is_clear && volumes->has_claims && !was_checked)
            finding_add(drain->arena, &findings, &NOT_CHECKED,
                        resource_ref(drain->arena, &NODES, NULL, volumes->node->name),
                        "Not checked: whether volumes have detached. That takes list on "
                        "volumeattachments.storage.k8s.io and get on persistentvolumeclaims.");
    }
    drain_tell(drain, &findings);
}

static void give_up(struct detach_wait *wait, struct findings *attached)
{
    FOR_EACH (finding, attached) {
        struct drain_node *node = drain_find_node(wait->drain->result, finding->object.name);
        node->is_clear = false;
        finding->message =
            text_format(wait->scratch, "%s, so the machine is not safe to stop.", finding->message);
        finding->advice = "Look at its CSI driver. Deleting the attachment by hand can corrupt a "
                          "volume that is still mounted.";
    }
    drain_tell(wait->drain, attached);
}

/* Where attachments may not be listed at all, the nodes' status must do. */
static bool attachments_are_current(const struct watch_cache *attachments)
{
    bool is_forbidden = !attachments->loaded && attachments->status == 403;
    return attachments->current || is_forbidden;
}

/* Decides on what was last seen. `has_looked` says that the watches were current at some time. */
static bool time_out(struct detach_wait *wait, bool has_looked)
{
    struct findings attached = find_attached(wait);
    if (attached.count) {
        give_up(wait, &attached);
        return true;
    }
    if (has_looked)
        return true;
    return run_fail_request(wait->drain->run, wait->attachments->status,
                            text_or(wait->attachments->failure.message, "no answer in time"),
                            "see whether volumes have detached");
}

static bool run_loop(struct detach_wait *wait)
{
    struct drain *drain = wait->drain;
    millis started_at = clock_now();
    millis end = MIN(drain->client->deadline, started_at + drain_wait_limit(drain->config));
    bool has_looked = false;
    while (!signal_received()) {
        if (clock_now() >= end)
            return time_out(wait, has_looked);
        enum watch_state watch_state = watch_check(drain, &wait->watches);
        if (watch_state == WATCH_LOST)
            return false;
        bool is_current =
            watch_state == WATCH_CURRENT && attachments_are_current(wait->attachments);
        if (is_current)
            has_looked = true;

        struct findings attached = find_attached(wait);
        if (attached.count)
            progress_set("volumes", PROGRESS_WAITING, "waiting for %zu to detach. %s",
                         attached.count, attached.items->message);
        else if (is_current)
            return true;
        arena_reset(wait->scratch);
        loop_step(MIN(end, clock_now() + SECOND));
    }
    return false;
}

bool volumes_await_detach(struct drain *drain, const struct cluster_state *remaining)
{
    if (!drain_has_clear_node(drain->result))
        return true;
    struct detach_wait wait = {.drain = drain, .scratch = arena_new()};
    FOR_EACH (node, &drain->result->nodes)
        VEC_ADD(drain->arena, &wait.nodes, find_volumes_in_use(drain, remaining, node));
    watches_start(&wait.watches, drain);
    struct query query = {.resource = &VOLUME_ATTACHMENTS};
    wait.attachments = watch_cache_start(drain->client, &query, keep_attachment, drain->result);

    bool may_go_on = run_loop(&wait);

    progress_end();
    if (may_go_on)
        report_unchecked(&wait);
    watch_cache_free(wait.attachments);
    watches_stop(&wait.watches);
    arena_free(wait.scratch);
    return may_go_on;
}
