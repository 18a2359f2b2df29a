#include "cmd/safedrain/gather/reply.h"

struct awaited_reply {
    struct arena *arena;
    reply_keeper *keep;
    struct read_result *result;
};

static void on_reply(void *context, const struct kube_reply *reply)
{
    const struct awaited_reply *awaited = context;
    awaited->result->status = reply->status;
    if (kube_ok(reply))
        awaited->result->object = awaited->keep(awaited->arena, reply->body);
    else if (!kube_says_absent(reply))
        awaited->result->failure = text_copy(awaited->arena, reply->message);
}

void load_reply(const struct loader *loader, const struct kube_request *request, reply_keeper *keep,
                struct read_result *result)
{
    struct arena *arena = loader->snapshot->arena;
    struct awaited_reply *awaited = NEW(arena, struct awaited_reply);
    *awaited = (struct awaited_reply){.arena = arena, .keep = keep, .result = result};
    kube_send(loader->client, request, on_reply, awaited);
}
