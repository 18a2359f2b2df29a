/*
 * Carrying out a plan on cordoned nodes. Each turn of the loop takes a census and advances every
 * move that pacing.h clears; replies only record what happened.
 *
 *   WAITING -> [RELEASING -> SURGING] -> EVICTING <-> BLOCKED
 *                                           '-> LEAVING -> REPLACING -> DONE
 */
#pragma once

#include "cmd/safedrain/gather/watch.h"
#include "cmd/safedrain/judge/pacing.h"

/* Returns false if the whole drain must stop. A move that fails is reported, and does not. */
bool move_pods(struct drain *drain, struct plan *plan);

/* The rest is shared with errands.c, setbacks.c, status.c, timeout.c and arrears.c. */

#define TICK (SECOND / 10)
#define RECHECK_PAUSE (2 * SECOND)

/* A move, and the requests that serve it. */
struct errand {
    struct crew *crew;
    struct move *move;
    const struct target *target;
    struct kube_call *call;
    struct listing *events;
    millis retry_at, overdue_since;
    unsigned failures;
    uint64_t budget_changes; /* as of the last attempt */
    bool announced, refused, told_denied, told_overdue, must_revert;
    bool saw_surge; /* the watch has shown it open */
    enum clearance clearance;
    const char *answer, *budget; /* from the last eviction that did not pass */
    const char *last_event;
};

/* The errands of one family. */
struct crew {
    struct mover *mover;
    struct family *family;
    struct {
        VEC(struct errand);
    } errands;
    struct kube_call *recheck;
    millis recheck_at;
    const char *creation_failure;
    bool has_given_up; /* its Job has failed */
};

struct mover {
    struct drain *drain;
    struct plan *plan;
    struct live live;
    struct {
        VEC(struct crew *);
    } crews;
    struct arena *scratch; /* for one turn */
    struct findings news;  /* in `scratch` */
    millis now, shown_at;
};
