/* What the steps of a rescue share: saving the backup, editing an object, and stopping. */
#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/signals.h"

static bool fail_to_save(const struct rescue_run *rescue, const struct error *err)
{
    finding_add(rescue->arena, rescue->findings, &BAD_INPUT, (struct object_ref){0},
                "no step is taken without a backup: %s", err->message);
    return false;
}

bool rescue_save(const struct rescue_run *rescue)
{
    if (!rescue->backup->has_unsaved_changes)
        return true;
    struct error err;
    const char *written = backup_save(rescue->backup, rescue->path, &err);
    if (!written)
        return fail_to_save(rescue, &err);
    struct report *report = rescue->report;
    value_put_text(report->arena, report->fields, "backup", rescue->path);
    if (!report->flags->quiet)
        print_line(stderr, PLAIN, "backup: %s", written);
    return true;
}

bool rescue_save_object(const struct rescue_run *rescue, const struct owner_graph *graph,
                        struct resource type, const struct value *live)
{
    if (!rescue_save(rescue))
        return false;
    struct saved_object *saved = record_object(rescue->backup, &type, live, graph);
    if (!rescue->backup->has_unsaved_changes)
        return true;
    struct error err;
    if (!backup_save_change(rescue->backup, saved, rescue->path, &err))
        return fail_to_save(rescue, &err);
    return true;
}

bool rescue_stop(const struct rescue_run *rescue, const char *verb, const struct object_id *id,
                 const struct failure *failure)
{
    if (signal_received())
        return false;
    const struct finding_type *type = failure->status ? &WRITE_REFUSED : &NO_CONNECTION;
    finding_add(rescue->arena, rescue->findings, type, object_id_ref(rescue->arena, id),
                "Could not %s this object: %s", verb, failure->err.message);
    return false;
}

struct edit rescue_edit(const struct object_id *id, edit_change *change, void *context)
{
    return (struct edit){
        .resource = &id->type,
        .namespace = id->namespace,
        .name = id->name,
        .uid = id->uid,
        .suffix = AS_RESCUE,
        .change = change,
        .context = context,
    };
}

bool rescue_apply(const struct rescue_run *rescue, const char *verb, struct edit *edit)
{
    struct failure failure;
    if (edit_apply(rescue->client, edit, &failure))
        return true;
    struct object_id id = {
        .type = *edit->resource, .namespace = edit->namespace, .name = edit->name};
    return rescue_stop(rescue, verb, &id, &failure);
}
