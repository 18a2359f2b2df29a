/* Fixes live objects with JSON patches that test what they replace. */
#include "cmd/nsaudit/act/act.h"
#include "cmd/nsaudit/model/codes.h"
#include "common/base/signals.h"

/* Whether the object has the value of each operation with that verb. */
static bool holds_all(struct arena *arena, const struct value *object,
                      const struct value *operations, const char *verb)
{
    FOR_EACH_ITEM (operation, operations) {
        if (!text_equal(value_text(operation, "op"), verb))
            continue;
        const struct value *found = pointer_follow(arena, object, value_text(operation, "path"));
        if (!text_equal(value_scalar(found), value_text(operation, "value")))
            return false;
    }
    return true;
}

/* Returns NULL if the object is patched, and otherwise why not. */
static const char *send_patch(struct arena *arena, struct client *client, const struct patch *patch)
{
    const struct object *object = patch->object;
    const struct value *operations = patch_operations(arena, patch);
    const char *path =
        object_path(arena, object->live.resource, object->id.namespace, object->id.name, NULL);
    struct kube_request write = {
        .method = "PATCH",
        .path = path,
        .body = operations,
        .content_type = JSON_PATCH,
        .skip = UNREAD_FIELDS,
    };
    struct kube_reply reply = kube_fetch(arena, client, &write);
    if (kube_ok(&reply))
        return NULL;

    /* If a reply was lost, the patch that was sent again fails its own test. */
    struct kube_request read = {.path = path, .skip = UNREAD_FIELDS};
    struct kube_reply current = kube_fetch(arena, client, &read);
    if (kube_ok(&current)) {
        if (holds_all(arena, current.body, operations, "replace"))
            return NULL;
        if (!holds_all(arena, current.body, operations, "test"))
            return "It changed after it was read, so it was left alone.";
    } else if (!reply.status || reply.repeated) {
        return text_format(arena, "It is unknown whether the patch arrived: %s.", reply.message);
    }
    return text_format(arena, "The patch was refused: %s.", reply.message);
}

void apply_patches(struct run *run, struct client *client, struct patches *patches)
{
    struct arena *arena = run->arena;
    size_t applied = 0;
    FOR_EACH (patch, patches) {
        if (signal_received())
            break;
        struct object_ref id = patch->object->id;
        const char *failure = send_patch(arena, client, patch);
        if (failure) {
            struct finding *finding =
                finding_add(arena, &run->report.findings, &FIX_FAILED, id, "%s", failure);
            finding->advice = "Run the command again; it patches only what is still wrong.";
            continue;
        }
        patch->applied = true;
        applied++;
        report_say(&run->report, GREEN, "patched %s", object_ref_format(arena, id));
    }
    if (signal_received())
        run_fail(run, &INTERRUPTED,
                 "stopped by %s after %zu of %zu patches; run it again for the rest",
                 signal_name(signal_received()), applied, patches->count);
}
