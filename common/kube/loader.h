/*
 * Fills a snapshot. Each function starts its reads and returns at once, so start all that you can
 * and then call kube_wait. What the snapshot holds already is not read again.
 */
#pragma once

#include "common/kube/list.h"
#include "common/model/snapshot.h"
#include "common/model/webhook.h"

struct loader {
    struct client *client;
    struct snapshot *snapshot;
    int64_t page_size; /* for a query that sets none */
};

/* Gets the object that the query names. */
const struct read_result *load_object(const struct loader *loader, struct query query);
/* Lists, and keeps the items. If the query has a name, its item is also the result's object. */
const struct read_result *load_list(const struct loader *loader, struct query query);
/* Lists, and hands each item to `on_item` in place of keeping it. */
const struct read_result *load_each(const struct loader *loader, struct query query,
                                    item_callback *on_item, void *context);

/* For webhook_configs_in. */
void load_webhooks(const struct loader *loader);
/* For webhook_backend_in. It lists the Service and its EndpointSlices; a url takes no read. */
void load_webhook_backend(const struct loader *loader, const struct webhook_address *address);

/* The same reads into a result of the caller's, for what is read more than once. */
void read_object(struct arena *arena, struct client *client, struct query query,
                 struct read_result *result);
/* `on_item` may be NULL, to keep the items. */
void read_list(struct arena *arena, struct client *client, struct query query,
               item_callback *on_item, void *context, struct read_result *result);
