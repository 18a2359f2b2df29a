#include "cmd/safedrain/act/volumes.h"

#include "cmd/safedrain/gather/watch.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

struct attachment {
    const char *name, *node, *volume, *error;
};

/* What the pods that stay on one node use. */
struct kept {
    struct strings volumes;
    bool has_claims, is_known;
};

struct watcher {
    struct drain *drain;
    struct live live;
    struct watch_cache *attachments;
    struct kept *kept; /* one for each target */
    struct arena *scratch;
};

static void *keep_attachment(struct arena *arena, const struct value *object, void *context)
{
    const char *volume = value_text(object, "spec.source.persistentVolumeName");
    if (!volume || !drain_target(context, value_text(object, "spec.nodeName")))
        return NULL;
    struct attachment *attachment = NEW(arena, struct attachment);
    *attachment = (struct attachment){
        value_text_copy(arena, object, "metadata.name"),
        value_text_copy(arena, object, "spec.nodeName"),
        text_copy(arena, volume),
        value_text_copy(arena, object, "status.detachError.message"),
    };
    return attachment;
}

static struct kept find_kept(struct drain *drain, const struct survey *remaining, const char *node)
{
    const struct survey *read = (*VEC_LAST(&drain->plans))->survey;
    struct kept kept = {.is_known = true};
    FOR_EACH (resident, &remaining->residents) {
        if (!text_equal(resident->pod->node, node) || resident->pod->finished)
            continue;
        struct strings claims = pod_claims(drain->arena, resident->object, true);
        FOR_EACH (claim, &claims) {
            const char *namespace = resident->pod->namespace;
            kept.has_claims = true;
            kept.is_known &=
                !survey_get(read, subject_of(&VOLUME_CLAIMS, namespace, *claim))->failure;
            VEC_ADD(drain->arena, &kept.volumes,
                    text_or(survey_volume_name(read, namespace, *claim), ""));
        }
    }
    return kept;
}

/* The node's own list names volumes in the driver's terms, so it serves only if none may stay. */
static void find_attached(struct watcher *watcher, size_t index, struct findings *findings)
{
    struct arena *arena = watcher->scratch;
    const struct target *target = &watcher->drain->targets.items[index];
    const struct kept *kept = &watcher->kept[index];
    const struct value *listed =
        value_at(live_node(&watcher->live, target->name), "status.volumesAttached");
    struct object_ref node = resource_ref(arena, &NODES, NULL, target->name);
    size_t before = findings->count;

    FOR_EACH (entry, &watcher->attachments->objects) {
        const struct attachment *attachment = entry->value;
        if (!kept->is_known || !text_equal(attachment->node, target->name) ||
            strings_contain(&kept->volumes, attachment->volume))
            continue;
        struct finding *finding =
            finding_add(arena, findings, &VOLUME_ATTACHED, node, "The volume %s is still attached",
                        attachment->volume);
        if (attachment->error)
            VEC_ADD(arena, &finding->details, attachment->error);
        finding->command =
            shell_command(arena, "kubectl describe volumeattachment %s", attachment->name);
    }
    if (findings->count > before || kept->has_claims)
        return;
    FOR_EACH_ITEM (volume, listed)
        finding_add(arena, findings, &VOLUME_ATTACHED, node, "The volume %s is still attached",
                    text_or(value_text(volume, "name"), "?"))
            ->command = shell_command(arena, "kubectl describe node %s", target->name);
}

static void report_blind_spots(struct watcher *watcher)
{
    struct drain *drain = watcher->drain;
    struct findings findings = {0};
    for (size_t i = 0; i < drain->targets.count; i++) {
        const struct target *target = &drain->targets.items[i];
        const struct kept *kept = &watcher->kept[i];
        if (target->is_clear && kept->has_claims &&
            (!kept->is_known || !watcher->attachments->loaded))
            finding_add(drain->arena, &findings, &NOT_CHECKED,
                        resource_ref(drain->arena, &NODES, NULL, target->name),
                        "Not checked: whether volumes have detached. That takes list on "
                        "volumeattachments.storage.k8s.io and get on persistentvolumeclaims.");
    }
    drain_tell(drain, &findings);
}

static void give_up(struct watcher *watcher, struct findings *attached)
{
    FOR_EACH (finding, attached) {
        drain_target(watcher->drain, finding->object.name)->is_clear = false;
        finding->message = text_format(watcher->scratch, "%s, so the machine is not safe to stop.",
                                       finding->message);
        finding->advice = "Look at its CSI driver. Deleting the attachment by hand can corrupt a "
                          "volume that is still mounted.";
    }
    drain_tell(watcher->drain, attached);
}

static bool wait_for_detach(struct watcher *watcher)
{
    struct drain *drain = watcher->drain;
    millis started_at = clock_now();
    millis limit = MIN(drain->client->deadline, started_at + drain_patience(drain));
    for (bool has_looked = false; !signal_received(); arena_reset(watcher->scratch)) {
        bool is_late = clock_now() >= limit;
        enum liveness liveness = is_late ? LIVE_BEHIND : live_check(&watcher->live);
        if (liveness == LIVE_LOST)
            return false;
        const struct watch_cache *watch_cache = watcher->attachments;
        bool is_current =
            liveness == LIVE_CURRENT &&
            (watch_cache->current || (!watch_cache->loaded && watch_cache->status == 403));
        has_looked |= is_current;

        struct findings attached = {0};
        for (size_t i = 0; i < drain->targets.count; i++)
            if (drain->targets.items[i].is_clear)
                find_attached(watcher, i, &attached);
        if (!attached.count && (is_current || (is_late && has_looked)))
            return true;
        if (is_late && !attached.count)
            return run_fail_request(drain->run, watch_cache->status,
                                    text_or(watch_cache->failure.message, "no answer in time"),
                                    "see whether volumes have detached");
        if (is_late) {
            give_up(watcher, &attached);
            return true;
        }
        if (attached.count)
            progress_set("volumes", PROGRESS_WAITING, "waiting for %zu to detach. %s",
                         attached.count, attached.items->message);
        loop_step(MIN(limit, clock_now() + SECOND));
    }
    return false;
}

bool volumes_await_detach(struct drain *drain, const struct survey *remaining)
{
    struct watcher watcher = {drain, .scratch = arena_new()};
    watcher.kept = NEW_ARRAY(drain->arena, struct kept, drain->targets.count);
    for (size_t i = 0; i < drain->targets.count; i++)
        watcher.kept[i] = find_kept(drain, remaining, drain->targets.items[i].name);
    live_start(&watcher.live, drain, NULL);
    watcher.attachments = watch_cache_start(drain->client, &(struct query){&VOLUME_ATTACHMENTS},
                                            keep_attachment, drain);

    bool may_go_on = wait_for_detach(&watcher);
    progress_end();
    if (may_go_on)
        report_blind_spots(&watcher);
    watch_cache_free(watcher.attachments);
    live_stop(&watcher.live);
    arena_free(watcher.scratch);
    return may_go_on;
}
