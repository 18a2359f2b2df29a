/*
 * How one cluster stands, as it is shown to the user. Verdicts point into facts that may change at
 * the loop's next step; a standing is a copy, so it can still be reported at the timeout.
 */
#pragma once

#include "cmd/crdwait/gather/other_contexts.h"
#include "cmd/crdwait/judge/readiness.h"
#include "common/cli/report.h"

struct target_status {
    const char *label;
    struct sought sought;
    bool passes, is_missing, awaits_probes;
    const char *summary;    /* what holds, or the first cause and its chain, on one line */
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

struct wait_status *wait_status_new(const struct verdicts *verdicts, const struct cache *cache,
                                    const struct map *results_by_target);
/* Accepts NULL. */
void wait_status_free(struct wait_status *status);
