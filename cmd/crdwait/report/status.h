/*
 * How one cluster stands, as it is shown to the user. Verdicts point into the cache, which may
 * change at the loop's next step. A status is a copy, so it can still be reported at the timeout.
 */
#pragma once

#include "cmd/crdwait/model/verdict.h"

struct target_status {
    const char *label;
    const struct wanted_type *wanted;
    struct sought sought;
    bool passes, is_missing, awaits_probes;
    const char *summary;    /* what holds, or the first cause and its details, on one line */
    struct strings details; /* a line for each webhook and controller */
    struct findings findings;
    struct value *json;
};

struct wait_status {
    struct arena *arena;
    struct {
        VEC(struct target_status);
    } targets;
    struct strings warnings; /* the server's */
    size_t passing;
};

/* How far a wait has come. */
struct wait_state {
    bool done;
    int64_t passes;             /* in a row */
    struct wait_status *status; /* the last complete one; NULL before the first */
    millis probing_since;       /* 0 unless dry runs are under way */
    /* Set if the wait ended because the server cannot be used. */
    int fatal_status;
    struct error fatal;
};

struct wait_status *wait_status_new(const struct verdicts *verdicts, const struct cache *cache,
                                    const struct map *results_by_target);
/* Accepts NULL. */
void wait_status_free(struct wait_status *status);
