#include "cmd/crdwait/act/write.h"

#include "cmd/crdwait/judge/apply/apply.h"
#include "common/base/escape.h"

struct write {
    struct arena *arena;
    const struct writer *writer;
    struct step *step;
};

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct write *write = context;
    const struct writer *writer = write->writer;
    struct write_reply answer = {
        .status = reply->status, .message = reply->message, .body = reply->body};
    take_write_reply(write->step, &answer, writer->flags);
    if (write->step->progress.stage == STEP_APPLIED)
        writer->bundle->last_stored_at = clock_now();
    writer->on_reply(writer->context, write->step);
    arena_free(write->arena);
}

static const char *parameters(struct arena *arena, const struct apply_flags *flags)
{
    struct buf query = buf_new(arena);
    buf_add(&query, "?fieldManager=");
    buf_add_url_part(&query, flags->field_manager);
    buf_format(&query, "&fieldValidation=Strict&force=%s",
               flags->forces_conflicts ? "true" : "false");
    return buf_text(&query);
}

void write_step(const struct writer *writer, struct step *step)
{
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, SKIP_SCHEMAS, NULL};
    struct arena *arena = arena_new();
    struct write *write = NEW(arena, struct write);
    *write = (struct write){.arena = arena, .writer = writer, .step = step};
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(arena, &step->resource, step->ref.namespace, step->ref.name,
                            parameters(arena, writer->flags)),
        .body = step->document->object,
        .content_type = APPLY_PATCH,
        .skip = skip,
    };
    step->progress.stage = STEP_WRITING;
    step->progress.tried_at = clock_now();
    kube_send(writer->client, &request, on_reply, write);
}
