/*
 * A list that is read one page at a time, for a caller that sends a request for each item. A list
 * that streams would fill the queue with those requests faster than the server answers them.
 *
 *     struct pages pages = pages_open(client, query);
 *     while (pages_next(&pages))
 *         FOR_EACH_ITEM (item, pages.items) ...
 *     pages_close(&pages);
 */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"

struct pages {
    struct client *client;
    struct query query;
    struct arena *arena; /* holds the page, and serves as scratch space until the next one */
    const struct value *items;
    const char *token;
    bool is_at_end, has_failed;
    struct failure failure;
};

struct pages pages_open(struct client *client, struct query query);
/* False at the end, and on failure. It steps the loop. */
bool pages_next(struct pages *pages);
void pages_close(struct pages *pages);
