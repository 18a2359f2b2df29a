/* The wait in one cluster: gather, judge, probe, and round again, until there is an answer. */
#pragma once

#include "cmd/crdwait/gather/probe_round.h"
#include "cmd/crdwait/gather/watch.h"
#include "cmd/crdwait/report/status.h"

struct wait {
    struct watcher watcher;
    bool once;             /* --timeout=0 */
    int64_t passes_wanted; /* --stable */
    /*
     * Optional. Runs at the last pass, and once before if the dry runs pass while something else
     * holds the wait. The verdicts are valid only during the call.
     */
    void (*on_admitted)(void *context, struct wait *wait, const struct verdicts *verdicts);
    void *context;

    bool done;
    int64_t passes;
    struct wait_status *status; /* the last complete one; NULL before the first */

    struct arena *proof_arena;
    struct map results_by_target;
    struct probe_round *round, *last_round;
    bool lacks_metrics, was_admitted, fix_is_watched, must_judge;
    millis changed_at, next_round_at, next_pass_at;
};

/* Set the fields after `cluster` afterwards. */
void wait_init(struct wait *wait, struct client *client, const struct wait_spec *spec);
/* Call after each step of the loop. Returns when it next has something to do. */
millis wait_advance(struct wait *wait);
/* Stops all its requests. The standing stays. */
void wait_stop(struct wait *wait);
