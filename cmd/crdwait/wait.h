/*
 * The wait in one cluster: gather, judge and probe, again and again, until there is an answer. It
 * needs only a client and a spec, and prints nothing.
 */
#pragma once

#include "cmd/crdwait/gather/probe_round.h"
#include "cmd/crdwait/gather/watch.h"
#include "cmd/crdwait/judge/pacing.h"
#include "cmd/crdwait/report/status.h"

struct waiter {
    struct wait_state state; /* for the caller to read */
    /*
     * Optional; set both after wait_init. It runs at the last pass, and once before if the dry runs
     * pass while something else holds the wait. Its arguments are valid only during the call.
     */
    void (*on_admitted)(void *context, struct cache *cache, const struct verdicts *verdicts);
    void *context;

    struct client *client;
    const struct wait_spec *spec;
    struct client *controller_client; /* or NULL */
    bool lacks_metrics, was_admitted, must_judge, is_blocked;
    struct pacing pacing;
    millis next_round_at, next_pass_at;

    /* These last for one pass of --stable. */
    struct arena *pass_arena; /* NULL once the wait is stopped */
    struct watcher watcher, controller_watcher;
    struct map results_by_target;
    struct probe_round *round, *last_round;
};

/* Makes the client retry for as long as the spec waits. Its deadline is the caller's to set. */
void wait_init(struct waiter *wait, struct client *client, const struct wait_spec *spec);
/* For --controller-context. Call it straight after wait_init; NULL is the wait's own cluster. */
void wait_seek_controller_in(struct waiter *wait, struct client *client);
/* Makes a wait that has passed look once more, from nothing. */
void wait_again(struct waiter *wait);
bool wait_has_passed(const struct waiter *wait);
/* Call after each step of the loop. Returns when the wait next has something to do. */
millis wait_advance(struct waiter *wait);
/* Cancels all its requests, and keeps its state. It may be called again. */
void wait_stop(struct waiter *wait);
void wait_free(struct waiter *wait);
