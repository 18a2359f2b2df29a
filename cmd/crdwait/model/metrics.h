/* The API server's counters of webhook calls, which show what a reply cannot. */
#pragma once

#include "cmd/crdwait/judge/probe_plan.h"

struct counters {
    struct map calls;       /* struct hook_calls by hook_key */
    const char *started_at; /* tells one API server from another; NULL if these are no counters */
};

/* From the text of /metrics. */
struct counters counters_parse(struct arena *arena, const char *text);
/* The calls between two readings; none if they are of different servers. */
struct map counters_since(struct arena *arena, const struct counters *before,
                          const struct counters *after);
