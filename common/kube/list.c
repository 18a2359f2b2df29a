#include "common/kube/list.h"

#include "common/base/escape.h"
#include "common/data/json.h"

#define ACCEPT_METADATA_LIST                                                                       \
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

enum {
    DEFAULT_PAGE_SIZE = 500,
    MAX_RESTARTS = 5,
    LONGEST_HEAD = 4096
};

static void add_parameter(struct buf *parameters, const char *name, const char *value)
{
    if (text_is_empty(value))
        return;
    buf_separate(parameters, "&");
    buf_format(parameters, "%s=", name);
    buf_add_url_part(parameters, value);
}

const char *query_path(struct arena *arena, const struct query *query, const char *parameters)
{
    struct buf fields = buf_new(arena), all = buf_new(arena);
    buf_add(&fields, text_or(query->fields, ""));
    if (query->name) {
        buf_separate(&fields, ",");
        buf_add(&fields, "metadata.name=");
        for (const char *c = query->name; *c; c++)
            buf_format(&fields, "%s%c", strchr(",=\\", *c) ? "\\" : "", *c);
    }
    buf_add(&all, parameters);
    add_parameter(&all, "labelSelector", query->labels);
    add_parameter(&all, "fieldSelector", buf_text(&fields));
    return collection_path(arena, query->resource, query->namespace,
                           all.length ? text_format(arena, "?%s", buf_text(&all)) : NULL);
}

const char *const *query_skip(const struct query *query)
{
    static const char *const usual[] = {SKIP_MANAGED_FIELDS, NULL};
    return query->skip ? query->skip : usual;
}

const char *list_leading_token(struct arena *arena, const char *body)
{
    const char *head = text_copy_bytes(arena, body, strnlen(body, LONGEST_HEAD));
    /* If these items are not the list's own, what is left does not parse. */
    const char *closed = text_format(arena, "%s}", text_before(arena, head, ",\"items\":"));
    struct error ignored;
    const struct value *list = json_parse(arena, closed, strlen(closed), NULL, &ignored);
    return text_or(value_text(list, "metadata.continue"), NULL);
}

static void on_page(void *context, const struct kube_reply *reply);
static void ask_ahead(void *context, const struct http_reply *reply);

static struct kube_call *request_page(struct listing *listing, const char *token)
{
    const struct query *query = &listing->query;
    struct arena *scratch = arena_new();
    struct buf parameters = buf_new(scratch);
    if (query->page_size >= 0)
        buf_format(&parameters, "limit=%lld",
                   (long long)(query->page_size ? query->page_size : DEFAULT_PAGE_SIZE));
    add_parameter(&parameters, "continue", token);
    struct kube_request request = {
        .path = query_path(scratch, query, buf_text(&parameters)),
        .accept = query->metadata_only ? ACCEPT_METADATA_LIST : NULL,
        .skip = query_skip(query),
        /* Listing a deprecated type is our choice, and nothing that the user can act on. */
        .keep_warnings = true,
        .on_arrival = ask_ahead,
    };
    struct kube_call *call = kube_send(listing->client, &request, on_page, listing);
    arena_free(scratch);
    return call;
}

/* So that the server writes the next page while we read this one. */
static void ask_ahead(void *context, const struct http_reply *reply)
{
    struct listing *listing = context;
    const char *token = reply->status == 200 ? list_leading_token(reply->arena, reply->body) : NULL;
    if (!token)
        return;
    listing->next_call = request_page(listing, token);
    kube_hurry(listing->next_call);
}

void list_cancel(struct listing *listing)
{
    if (!listing)
        return;
    kube_cancel(listing->call);
    arena_free(listing->seen_arena);
    listing->call = NULL;
    listing->seen_arena = NULL;
}

static void end(struct listing *listing, const struct kube_reply *reply, const char *failure)
{
    list_cancel(listing);
    listing->done = true;
    listing->status = reply->status;
    listing->is_transient = reply->is_transient;
    listing->failure = text_copy(listing->arena, failure);
    listing->resource_version =
        value_text_copy(listing->arena, reply->body, "metadata.resourceVersion");
    if (listing->on_done)
        listing->on_done(listing->context, listing);
}

static bool is_new(struct listing *listing, const struct value *item)
{
    const char *uid = value_text(item, "metadata.uid");
    return !listing->seen_arena || !uid || map_add_key(listing->seen_arena, &listing->seen, uid);
}

/* An empty list may have null for its items, and a CRD may give its list any kind. */
static bool is_list(const struct value *body)
{
    return value_is(value_get(body, "items"), VALUE_ARRAY) ||
           text_ends_with(value_text(body, "kind"), "List");
}

static void on_page(void *context, const struct kube_reply *reply)
{
    struct listing *listing = context;
    listing->call = listing->next_call;
    listing->next_call = NULL;
    if (reply->status == 410 && listing->restarts++ < MAX_RESTARTS) {
        if (listing->on_restart)
            listing->on_restart(listing->context);
        listing->call = request_page(listing, NULL);
        return;
    }
    if (!kube_ok(reply) || !is_list(reply->body)) {
        end(listing, reply, text_or(reply->message, "the reply is not a list"));
        return;
    }
    const char *token = text_or(value_text(reply->body, "metadata.continue"), NULL);
    if (token && !listing->on_restart && !listing->seen_arena)
        listing->seen_arena = arena_new();
    if (token && !listing->call)
        listing->call = request_page(listing, token);
    FOR_EACH_ITEM (item, value_get(reply->body, "items")) {
        if (is_new(listing, item)) {
            listing->count++;
            listing->on_item(listing->context, item);
        }
    }
    if (!token)
        end(listing, reply, NULL);
}

struct listing *list_start(struct arena *arena, struct client *client, const struct query *query,
                           item_callback *on_item, void *context)
{
    struct listing *listing = NEW(arena, struct listing);
    listing->arena = arena;
    listing->client = client;
    listing->query = *query;
    listing->on_item = on_item;
    listing->context = context;
    listing->call = request_page(listing, NULL);
    return listing;
}
