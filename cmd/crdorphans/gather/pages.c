#include "cmd/crdorphans/gather/pages.h"

#include "common/base/escape.h"

struct pages pages_open(struct client *client, struct query query)
{
    return (struct pages){.client = client, .query = query, .arena = arena_new()};
}

static struct kube_reply fetch_page(struct arena *arena, const struct pages *pages,
                                    const char *token)
{
    struct buf parameters = buf_new(arena);
    buf_add(&parameters, "limit=250");
    if (token) {
        buf_add(&parameters, "&continue=");
        buf_add_url_part(&parameters, token);
    }
    struct kube_request request = {
        .path = query_path(arena, &pages->query, buf_text(&parameters)),
        .skip = query_skip(&pages->query),
        .keep_warnings = true,
    };
    return kube_fetch(arena, pages->client, &request);
}

static const char *token_in(const struct kube_reply *reply)
{
    return text_or(value_text(reply->body, "metadata.continue"), NULL);
}

bool pages_next(struct pages *pages)
{
    if (pages->is_at_end)
        return false;
    struct arena *arena = arena_new();
    struct kube_reply reply = fetch_page(arena, pages, pages->token);
    /* A token expires after a few minutes, and the server offers one that goes on from there. */
    if (reply.status == 410 && token_in(&reply))
        reply = fetch_page(arena, pages, token_in(&reply));
    arena_free(pages->arena);
    pages->arena = arena;
    pages->items = value_get(reply.body, "items");
    pages->token = token_in(&reply);
    if (kube_ok(&reply) && !value_is(pages->items, VALUE_ARRAY))
        reply.message = "the reply is not a list";
    pages->has_failed = !kube_ok(&reply);
    pages->is_at_end = pages->has_failed || !pages->token;
    if (pages->has_failed)
        return failure_from(&pages->failure, &reply);
    return true;
}

void pages_close(struct pages *pages)
{
    arena_free(pages->arena);
    pages->arena = NULL;
}
