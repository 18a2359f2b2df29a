/*
 * The many small reads of a plan. For a few nodes, each is a request. For a whole cluster they are
 * collected, so that one list answers all of a type, and what is forbidden is not asked again.
 */
#pragma once

#include "cmd/safedrain/gather/reply.h"

/* Set the first two fields, and leave the rest zeroed. */
struct batch {
    struct loader loader;
    bool collects;
    struct arena *arena; /* NULL while nothing is collected */
    struct map groups;
};

struct batch_read {
    struct query query;         /* of one object, or of all in one namespace */
    reply_keeper *keep;         /* for one object; NULL keeps all of it */
    bool is_never_listed;       /* a list would fetch data that we have no need to see */
    const struct value *create; /* makes it a dry run, which creates this object */
};

/* `result` is new in the loader's snapshot, and is filled in by the end of batch_finish. */
void batch_add(struct batch *batch, const struct batch_read *read, struct read_result *result);
/* The same for a plain query, unless the snapshot has it already. */
void batch_load(struct batch *batch, struct query query);
/* Sends what was collected, and waits for every request of the client. */
void batch_finish(struct batch *batch);
