#include "cmd/safedrain/gather/reply.h"

struct awaited_reply {
    struct arena *arena;
    reply_keeper *keep;
    bool may_be_absent;
    struct read_result *result;
};

static void on_reply(void *context, const struct kube_reply *reply)
{
    const struct awaited_reply *awaited = context;
    awaited->result->status = reply->status;
    if (kube_ok(reply))
        awaited->result->object = awaited->keep(awaited->arena, reply->body);
    else if (!awaited->may_be_absent || !kube_says_absent(reply))
        awaited->result->failure = text_copy(awaited->arena, reply->message);
}

static void send_for(const struct loader *loader, const struct kube_request *request,
                     struct awaited_reply awaited)
{
    awaited.arena = loader->snapshot->arena;
    struct awaited_reply *kept = NEW(awaited.arena, struct awaited_reply);
    *kept = awaited;
    kube_send(loader->client, request, on_reply, kept);
}

void load_reply(const struct loader *loader, const struct kube_request *request, reply_keeper *keep,
                struct read_result *result)
{
    send_for(loader, request,
             (struct awaited_reply){.keep = keep, .may_be_absent = true, .result = result});
}

void load_dry_run(const struct loader *loader, const struct kube_request *request,
                  struct read_result *result)
{
    send_for(loader, request, (struct awaited_reply){.keep = value_copy, .result = result});
}
