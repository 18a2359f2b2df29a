/* The API server's counters of webhook calls, which show what a reply cannot. */
#pragma once

#include "common/base/map.h"

struct hook_calls {
    int64_t answered, failed;
};

struct counters {
    struct map calls;       /* struct hook_calls by hook_key */
    const char *started_at; /* tells one API server from another; NULL if none could be read */
};

/* From the text of /metrics. */
struct counters counters_parse(struct arena *arena, const char *text);
/* The calls between two readings; none if they are of different servers. */
struct map counters_since(struct arena *arena, const struct counters *before,
                          const struct counters *after);
struct counters counters_copy(struct arena *arena, const struct counters *counters);
