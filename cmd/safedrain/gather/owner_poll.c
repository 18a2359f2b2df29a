#include "cmd/safedrain/gather/owner_poll.h"

#include "cmd/safedrain/judge/followed_owner.h"

static void on_owner(void *context, const struct kube_reply *reply)
{
    struct owner_poll *poll = context;
    poll->call = NULL;
    if (kube_ok(reply))
        follow_owner_object(poll->arena, poll->workload, reply->body);
    else if (kube_says_absent(reply))
        follow_owner_object(poll->arena, poll->workload, NULL);
}

void owner_poll_send(struct client *client, struct owner_poll *poll, millis next_at)
{
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, "spec.template", NULL};
    const struct followed_owner *owner = &poll->workload->owner;
    const char *namespace = poll->workload->plan->ref.namespace;
    poll->next_at = next_at;
    if (!owner->resource || poll->call)
        return;
    struct arena *scratch = arena_new();
    struct kube_request request = {
        .path = object_path(scratch, owner->resource, namespace, owner->name, NULL),
        .skip = skip,
        .in_background = true,
    };
    poll->call = kube_send(client, &request, on_owner, poll);
    arena_free(scratch);
}

void owner_poll_cancel(struct owner_poll *poll)
{
    kube_cancel(poll->call);
    poll->call = NULL;
}
