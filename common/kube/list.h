/* Paged lists. Start as many as you like, call kube_wait, and then look at how each one ended. */
#pragma once

#include "common/kube/request.h"
#include "common/model/query.h"

/* The item is gone when the callback returns, so copy what you keep. */
typedef void item_callback(void *context, const struct value *item);

struct listing {
    struct query query;
    bool done;
    int status;          /* of the last reply */
    const char *failure; /* NULL if every object was delivered */
    bool is_transient;
    bool is_unserved; /* as in kube_says_unserved */
    size_t count;
    const char *resource_version;

    /* Optional; set them straight after list_start. */
    void (*on_done)(void *context, struct listing *listing);
    /* The list expired and starts again. Without this, objects already delivered are left out. */
    void (*on_restart)(void *context);
};

struct listing *list_start(struct arena *arena, struct client *client, const struct query *query,
                           item_callback *on_item, void *context);
/* For a list that may still be running when its arena goes. Accepts NULL. */
void list_cancel(struct listing *listing);

/* The collection's path with the query's selectors, and then `parameters`. */
const char *query_path(struct arena *arena, const struct query *query, const char *parameters);
const char *const *query_skip(const struct query *query);
/* The token of the next page, or NULL. It does not parse the items. */
const char *list_peek_token(struct arena *arena, const char *body);
