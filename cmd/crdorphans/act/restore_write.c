/* Writes in batches. A request that does not simply succeed is made again alone, with its retries.
 */
#include "cmd/crdorphans/act/restore.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

enum {
    BATCH = 100
};

bool restore_note_failure(const struct restore_run *run, struct restored_object *object,
                          const char *verb, const struct failure *failure)
{
    if (signal_received())
        return false;
    return add_restore_refused(run->restore, object, verb, failure->status, failure->err.message,
                               run->findings);
}

struct task {
    const struct restore_run *run;
    const struct restore_edit *edit; /* NULL to create the object */
    struct restored_object *object;
    const struct kube_reply *reply; /* NULL once nothing is left to do */
};

static void send_creation(struct arena *arena, struct task *task)
{
    if (!is_to_be_created(task->object))
        return;
    struct kube_request request =
        creation_request(arena, &task->object->id, restored_body(arena, task->object));
    task->reply = kube_fetch_later(arena, task->run->client, &request);
}

static bool end_creation(struct arena *arena, const struct task *task)
{
    const struct restore_run *run = task->run;
    if (kube_ok(task->reply) || text_equal(task->reply->reason, "AlreadyExists"))
        return true;
    struct failure failure;
    if (create_patiently(arena, run->client, &task->object->id, restored_body(arena, task->object),
                         clock_now() + run->timeout, &failure))
        return true;
    return restore_note_failure(run, task->object, "create", &failure);
}

static struct value *change(struct arena *arena, const struct value *live, void *context)
{
    const struct task *task = context;
    return task->edit->change(arena, task->run, task->object, live);
}

static struct edit edit_of(struct task *task)
{
    const struct restored_object *object = task->object;
    struct edit edit = rescue_edit(&object->id, change, task);
    /* An object of the backup is whichever has its name. */
    if (object->saved)
        edit.uid = NULL;
    edit.suffix = task->edit->suffix;
    edit.metadata_only = !task->edit->reads_whole || object_id_is(&object->id, &SECRETS);
    edit.replaces = task->edit->replaces;
    edit.must_hold = task->edit->must_hold;
    return edit;
}

static void send_read(struct arena *arena, struct task *task)
{
    struct edit edit = edit_of(task);
    struct kube_request request = edit_read_request(arena, &edit);
    task->reply = kube_fetch_later(arena, task->run->client, &request);
}

static void send_change(struct arena *arena, struct task *task)
{
    const struct kube_reply *read = task->reply;
    if (!kube_ok(read) && !kube_says_absent(read))
        return;
    struct edit edit = edit_of(task);
    const struct value *live = kube_ok(read) ? read->body : NULL;
    if (edit.uid && !text_equal(edit.uid, value_text(live, "metadata.uid")))
        live = NULL;
    struct value *body = change(arena, live, task);
    task->reply = NULL;
    if (!live || !body)
        return;
    struct kube_request request = edit_write_request(arena, &edit, live, body);
    task->reply = kube_fetch_later(arena, task->run->client, &request);
}

static bool end_edit(struct arena *arena, struct task *task)
{
    const struct kube_reply *reply = task->reply;
    if (kube_ok(reply) && (!task->edit->must_hold || !change(arena, reply->body, task)))
        return true;
    struct edit edit = edit_of(task);
    struct failure failure;
    if (edit_apply(task->run->client, &edit, &failure))
        return true;
    if (task->edit->on_failure)
        return task->edit->on_failure(task->run, task->object, &failure);
    return restore_note_failure(task->run, task->object, task->edit->verb, &failure);
}

static bool take_batch(struct arena *arena, const struct restore_run *run,
                       const struct restore_edit *edit, struct restored_object *const *objects,
                       size_t count)
{
    struct task *tasks = NEW_ARRAY(arena, struct task, count);
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (struct task){.run = run, .edit = edit, .object = objects[i]};
        if (edit)
            send_read(arena, &tasks[i]);
        else
            send_creation(arena, &tasks[i]);
    }
    kube_wait(run->client);
    for (size_t i = 0; edit && i < count; i++)
        send_change(arena, &tasks[i]);
    kube_wait(run->client);
    for (size_t i = 0; i < count && !signal_received(); i++) {
        if (!tasks[i].reply)
            continue;
        bool goes_on = edit ? end_edit(arena, &tasks[i]) : end_creation(arena, &tasks[i]);
        if (!goes_on)
            return false;
    }
    return !signal_received();
}

bool restore_edit_all(const struct restore_run *run, const struct restore_edit *edit,
                      const struct restored_objects *objects)
{
    struct arena *scratch = arena_new();
    bool goes_on = true;
    for (size_t done = 0; goes_on && done < objects->count; done += BATCH) {
        progress_headline("%zu of %zu", done, objects->count);
        goes_on = take_batch(scratch, run, edit, objects->items + done,
                             MIN(objects->count - done, BATCH));
        arena_reset(scratch);
    }
    arena_free(scratch);
    return goes_on;
}

bool restore_create_all(const struct restore_run *run, const struct restored_objects *objects)
{
    return restore_edit_all(run, NULL, objects);
}
