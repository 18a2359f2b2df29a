/* A list that failed leaves the answer incomplete. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/model/codes.h"

void add_not_listed(struct arena *arena, const struct resource *type, int status,
                    const char *failure, struct findings *findings)
{
    const char *name = resource_name(arena, type);
    FOR_EACH (earlier, findings)
        if (earlier->type == &NOT_LISTED && text_equal(earlier->object.name, name))
            return;
    struct finding *finding =
        finding_add(arena, findings, &NOT_LISTED, (struct object_ref){.name = name},
                    "This type could not be listed, so the answer is incomplete.");
    VEC_ADD(arena, &finding->details, failure);
    finding->group_key = text_format(arena, "%d", status);
    finding->advice = status == 403 ? "Use an account that may list it in all namespaces."
                                    : "Fix what the message names, and run the command again.";
}

void check_read(struct arena *arena, const struct read_result *read, struct findings *findings)
{
    if (read->failure && read->permission.resource)
        add_not_listed(arena, read->permission.resource, read->status, read->failure, findings);
}

void check_backend_read(struct arena *arena, const struct webhook_backend *backend,
                        struct findings *findings)
{
    if (backend->service_read)
        check_read(arena, backend->service_read, findings);
    if (backend->service && !backend->service->external)
        check_read(arena, backend->slices_read, findings);
}
