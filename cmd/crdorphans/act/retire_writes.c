/* The write of each step. Each holds only for the very object that the round has judged. */
#include "cmd/crdorphans/act/retire.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "common/base/signals.h"
#include "common/model/patch.h"

enum {
    MOST_CONFLICTS = 10
};

struct write {
    const struct retire_run *retire;
    const struct retire_step *step;
    struct arena *scratch;
    struct object_id id;
    struct failure failure; /* has no message if the round has a finding instead */
};

static struct value *change(struct arena *arena, const struct value *live, void *context)
{
    const struct write *write = context;
    const struct retire_step *step = write->step;
    const char *mark = write->retire->retirement->mark;
    switch (step->action) {
    case RETIRE_MARK:
        if (text_equal(object_annotation(live, RETIRE_ANNOTATION), mark))
            return NULL;
        struct value *patch = value_new(arena, VALUE_OBJECT);
        patch_annotation(arena, patch, RETIRE_ANNOTATION, mark);
        return patch;
    case RETIRE_RETAIN:
        return text_equal(value_text(live, RECLAIM_POLICY), "Retain") ? NULL : retain_patch(arena);
    case RETIRE_STRIP:
    case RETIRE_STRIP_CRD:
        return object_is_terminating(live) ? without_finalizers(arena, live, &step->names) : NULL;
    default:
        return without_owners(arena, live, step);
    }
}

static bool apply_change(struct write *write)
{
    struct edit edit = rescue_edit(&write->id, change, write);
    edit.suffix = AS_PLUGIN;
    edit.metadata_only = write->step->action != RETIRE_RETAIN;
    edit.must_hold = step_protects(write->step);
    return edit_apply(write->retire->client, &edit, &write->failure);
}

/* A conflict means that the object has changed, which the next round sees. */
static bool check_reply(struct write *write, const struct kube_reply *reply)
{
    if (kube_ok(reply) || kube_says_absent(reply) || reply->status == 409)
        return true;
    return failure_from(&write->failure, reply);
}

static struct kube_reply send_write(const struct write *write, const char *method,
                                    const struct value *body)
{
    const struct object_id *id = &write->id;
    bool is_patch = text_equal(method, "PATCH");
    struct kube_request request = {
        .method = method,
        .path = object_path(write->scratch, &id->type, id->namespace, id->name,
                            is_patch ? AS_PLUGIN : NULL),
        .body = body,
        .content_type = is_patch ? MERGE_PATCH : NULL,
        .keep_warnings = true,
    };
    return kube_fetch(write->scratch, write->retire->client, &request);
}

/* As the garbage collector does: a policy would replace the finalizer that stands for another. */
static struct kube_reply delete_unchanged(const struct write *write, const struct value *live)
{
    struct arena *arena = write->scratch;
    struct value *options = delete_options(arena, write->id.uid, false);
    value_put_text(arena, value_ensure(arena, options, "preconditions"), "resourceVersion",
                   value_text(live, "metadata.resourceVersion"));
    const struct value *finalizers = value_at(live, "metadata.finalizers");
    if (!value_has_string(finalizers, "orphan") &&
        !value_has_string(finalizers, "foregroundDeletion"))
        value_put_text(arena, options, "propagationPolicy", "Background");
    return send_write(write, "DELETE", options);
}

/* Whether what decides the consequences of its deletion is still as the round saw it. */
static bool is_as_judged(const struct write *write, const struct value *live)
{
    const struct object *object = write->step->object;
    if (!text_equal(value_text(live, "metadata.uid"), object->uid) || object_is_terminating(live))
        return false;
    const struct value *finalizers = value_at(live, "metadata.finalizers");
    FOR_EACH_ITEM (finalizer, finalizers)
        if (!strings_contain(&object->finalizers, finalizer->text))
            return false;
    if (write->step->action == RETIRE_SWEEP) {
        const struct value *owners = value_at(live, "metadata.ownerReferences");
        FOR_EACH_ITEM (owner, owners)
            if (!strings_contain(&write->step->names, value_text(owner, "uid")))
                return false;
        return value_count(owners) > 0;
    }
    return value_count(finalizers) == object->finalizers.count;
}

static struct kube_reply list_one(const struct write *write, const struct kind *kind)
{
    struct kube_request request = {
        .path = collection_path(write->scratch, &kind->resource, NULL, "?limit=1"),
        .keep_warnings = true,
    };
    return kube_fetch(write->scratch, write->retire->client, &request);
}

/* Except in a sweep, the backup gets the very version that is deleted. */
static bool delete_as_judged(struct write *write)
{
    bool backs_up = write->step->action != RETIRE_SWEEP;
    const struct kind *defined =
        owner_graph_kind_defined_by(write->retire->round->graph, write->step->object);
    for (unsigned conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
        struct kube_reply live = get_by_id(write->scratch, write->retire->client, &write->id,
                                           backs_up ? NULL : ACCEPT_METADATA);
        if (!kube_ok(&live))
            return check_reply(write, &live);
        if (!is_as_judged(write, live.body))
            return true;
        if (backs_up && !retire_save_object(write->retire, write->id.type, live.body))
            return false;
        /* No precondition can say "while it has no resources", so look at the last moment. */
        if (defined && write->step->action == RETIRE_DELETE_CRD) {
            struct kube_reply list = list_one(write, defined);
            if (!kube_ok(&list))
                return failure_from(&write->failure, &list);
            if (value_count(value_get(list.body, "items")))
                return true;
        }
        struct kube_reply reply = delete_unchanged(write, live.body);
        if (reply.status != 409)
            return check_reply(write, &reply);
    }
    return true;
}

static bool remove_dangling(struct write *write)
{
    const struct retire_step *step = write->step;
    struct arena *arena = write->scratch;
    if (!step->hooks_left) {
        struct kube_reply reply = delete_unchanged(write, step->live);
        return check_reply(write, &reply);
    }
    struct value *patch =
        metadata_patch(arena, "resourceVersion", value_at(step->live, "metadata.resourceVersion"));
    value_put_copy(arena, patch, "webhooks", step->hooks_left);
    struct kube_reply reply = send_write(write, "PATCH", patch);
    return check_reply(write, &reply);
}

static bool write_step(struct write *write)
{
    const struct retire_step *step = write->step;
    switch (step->action) {
    case RETIRE_DELETE:
    case RETIRE_DELETE_CRD:
        return delete_as_judged(write);
    case RETIRE_SWEEP:
        return step->names.count == step->object->owners.count ? delete_as_judged(write)
                                                               : apply_change(write);
    case RETIRE_REMOVE_DEAD_RULES:
    case RETIRE_REMOVE_RULES:
    case RETIRE_DELETE_API:
        return remove_dangling(write);
    default:
        return apply_change(write);
    }
}

/* A dead hook that has only now come to light is no fault of the step, and costs it no attempt. */
static bool may_try_again(const struct write *write)
{
    struct retirement *retirement = write->retire->retirement;
    if (signal_received() || text_is_empty(write->failure.err.message))
        return false;
    size_t dead_hooks = retirement->dead_hooks.count;
    if (!judge_refusal(write->retire->round, write->step, write->failure.status,
                       write->failure.err.message))
        return false;
    if (retirement->dead_hooks.count > dead_hooks)
        return true;
    /* The server takes a moment to see that a rule has gone. */
    retirement_count_attempt(retirement, write->step);
    loop_sleep(clock_now() + SECOND);
    return true;
}

enum step_outcome retire_take_step(const struct retire_run *retire, const struct retire_step *step)
{
    struct write write = {
        .retire = retire,
        .step = step,
        .scratch = arena_new(),
        .id = object_id_in_graph(step->object),
    };
    bool is_taken = write_step(&write);
    arena_free(write.scratch);
    if (!is_taken)
        return may_try_again(&write) ? STEP_PUT_OFF : STEP_FAILED;
    retirement_count_attempt(retire->retirement, step);
    return STEP_TAKEN;
}
