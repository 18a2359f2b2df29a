#include "common/kube/list.h"

#include "common/base/escape.h"
#include "common/base/map.h"
#include "common/data/json.h"

#define ACCEPT_METADATA_LIST                                                                       \
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

enum {
    DEFAULT_PAGE_SIZE = 500,
    MAX_RESTARTS = 5,
    LONGEST_HEAD = 4096
};

/* The listing comes first, so that a pointer to it is also one to its pager. */
struct pager {
    struct listing listing;
    struct arena *arena;
    struct client *client;
    item_callback *on_item;
    void *context;
    struct kube_call *call, *next_call;
    struct arena *seen_arena; /* NULL until there is a second page */
    struct map seen;          /* UIDs, so that a restart delivers no object twice */
    unsigned restarts;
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
    struct buf fields = buf_new(arena);
    buf_add(&fields, text_or(query->fields, ""));
    if (query->name) {
        buf_separate(&fields, ",");
        buf_add(&fields, "metadata.name=");
        for (const char *c = query->name; *c; c++)
            buf_format(&fields, "%s%c", strchr(",=\\", *c) ? "\\" : "", *c);
    }
    struct buf all = buf_new(arena);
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

static const char *token_in(struct arena *arena, const char *json)
{
    return text_or(value_text(json_or_null(arena, json), "metadata.continue"), NULL);
}

/* It cuts the items off. If they are not the list's own, what is left does not parse. */
const char *list_peek_token(struct arena *arena, const char *body)
{
    const char *head = text_copy_bytes(arena, body, strnlen(body, LONGEST_HEAD));
    const char *before_items = text_before(arena, head, ",\"items\":");
    const char *token = token_in(arena, text_format(arena, "%s}", before_items));
    /* A list of custom resources has its keys in alphabetical order. */
    const char *after_items = text_after(strrchr(body, ']'), "],");
    if (token || !after_items)
        return token;
    return token_in(arena, text_format(arena, "{%s", after_items));
}

static void on_page(void *context, const struct kube_reply *reply);
static void ask_ahead(void *context, const struct http_reply *reply);

static struct kube_call *request_page(struct pager *pager, const char *token)
{
    const struct query *query = &pager->listing.query;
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
    struct kube_call *call = kube_send(pager->client, &request, on_page, pager);
    arena_free(scratch);
    return call;
}

/* So that the server writes the next page while we read this one. */
static void ask_ahead(void *context, const struct http_reply *reply)
{
    struct pager *pager = context;
    if (reply->status != 200)
        return;
    const char *token = list_peek_token(reply->arena, reply->body);
    if (!token)
        return;
    pager->next_call = request_page(pager, token);
    kube_hurry(pager->next_call);
}

void list_cancel(struct listing *listing)
{
    if (!listing)
        return;
    struct pager *pager = (struct pager *)listing;
    kube_cancel(pager->call);
    arena_free(pager->seen_arena);
    pager->call = NULL;
    pager->seen_arena = NULL;
}

static void end(struct pager *pager, const struct kube_reply *reply, const char *failure)
{
    struct listing *listing = &pager->listing;
    list_cancel(listing);
    listing->done = true;
    listing->status = reply->status;
    listing->is_transient = reply->is_transient;
    listing->is_unserved = kube_says_unserved(reply);
    listing->failure = text_copy(pager->arena, failure);
    listing->resource_version =
        value_text_copy(pager->arena, reply->body, "metadata.resourceVersion");
    if (listing->on_done)
        listing->on_done(pager->context, listing);
}

static bool is_new(struct pager *pager, const struct value *item)
{
    const char *uid = value_text(item, "metadata.uid");
    if (!pager->seen_arena || !uid)
        return true;
    return map_add_key(pager->seen_arena, &pager->seen, uid);
}

/* An empty list may have null for its items, and a CRD may give its list any kind. */
static bool is_list(const struct value *body)
{
    return value_is(value_get(body, "items"), VALUE_ARRAY) ||
           text_ends_with(value_text(body, "kind"), "List");
}

static void on_page(void *context, const struct kube_reply *reply)
{
    struct pager *pager = context;
    struct listing *listing = &pager->listing;
    pager->call = pager->next_call;
    pager->next_call = NULL;
    if (reply->status == 410 && pager->restarts < MAX_RESTARTS) {
        pager->restarts++;
        if (listing->on_restart)
            listing->on_restart(pager->context);
        pager->call = request_page(pager, NULL);
        return;
    }
    if (!kube_ok(reply) || !is_list(reply->body)) {
        end(pager, reply, text_or(reply->message, "the reply is not a list"));
        return;
    }
    const char *token = text_or(value_text(reply->body, "metadata.continue"), NULL);
    if (token && !listing->on_restart && !pager->seen_arena)
        pager->seen_arena = arena_new();
    if (token && !pager->call)
        pager->call = request_page(pager, token);
    FOR_EACH_ITEM (item, value_get(reply->body, "items")) {
        if (is_new(pager, item)) {
            listing->count++;
            pager->on_item(pager->context, item);
        }
    }
    if (!token)
        end(pager, reply, NULL);
}

struct listing *list_start(struct arena *arena, struct client *client, const struct query *query,
                           item_callback *on_item, void *context)
{
    struct pager *pager = NEW(arena, struct pager);
    pager->arena = arena;
    pager->client = client;
    pager->listing.query = *query;
    pager->on_item = on_item;
    pager->context = context;
    pager->call = request_page(pager, NULL);
    return &pager->listing;
}
