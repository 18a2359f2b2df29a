#include "cmd/safedrain/gather/owner_poll.h"

#include "cmd/safedrain/judge/replicas.h"

static void on_owner(void *context, const struct kube_reply *reply)
{
    struct owner_poll *poll = context;
    poll->call = NULL;
    if (kube_ok(reply))
        replicas_update_owner(poll->arena, poll->workload, reply->body);
    else if (kube_says_absent(reply))
        replicas_update_owner(poll->arena, poll->workload, NULL);
}

void owner_poll_send(struct client *client, struct owner_poll *poll, millis next_at)
{
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, "spec.template", NULL};
    const struct workload_plan *workload = poll->workload->plan;
    poll->next_at = next_at;
    if (!workload->owner.object || poll->call)
        return;
    const struct resource *resource = workload->owner.result->permission.resource;
    struct arena *scratch = arena_new();
    struct kube_request request = {
        .path = object_path(scratch, resource, workload->ref.namespace, workload->ref.name, NULL),
        .skip = skip,
    };
    poll->call = kube_send(client, &request, on_owner, poll);
    arena_free(scratch);
}

void owner_poll_cancel(struct owner_poll *poll)
{
    kube_cancel(poll->call);
    poll->call = NULL;
}
