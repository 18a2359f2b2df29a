/* The wait in one cluster: gather, judge, probe, and round again, until there is an answer. */
#pragma once

#include "cmd/crdwait/cluster.h"
#include "cmd/crdwait/round.h"
#include "cmd/crdwait/standing.h"

struct wait {
    struct cluster cluster;
    bool once;             /* --timeout=0 */
    int64_t passes_wanted; /* --stable */
    /* Runs with the verdicts of the last pass, while they are valid. Optional. */
    void (*on_passed)(void *context, struct wait *wait, const struct verdicts *verdicts);
    void *context;

    bool done;
    int64_t passes;
    struct standing *standing; /* the last complete one; NULL before the first */

    struct arena *proof_arena;
    struct map proofs;
    struct round *round, *last_round;
    bool lacks_metrics, must_judge;
    millis next_round_at, last_round_ended_at, next_pass_at;
};

/* Set the fields after `cluster` afterwards. */
void wait_init(struct wait *wait, struct client *client, const struct wishes *wishes);
/* Call after each step of the loop. Returns when it next has something to do. */
millis wait_advance(struct wait *wait);
/* Stops all its requests. The standing stays. */
void wait_stop(struct wait *wait);
