/* Whether a pod may go now. It works on a plan that census.h has brought up to date. */
#pragma once

#include "cmd/safedrain/judge/replicas.h"

enum clearance {
    CLEAR,
    WAIT_FOR_TURN,     /* other moves of this drain come first, and each has its own time limit */
    WAIT_FOR_SIBLINGS, /* its workload is short of pods, and not by our doing */
    WAIT_FOR_ORDER,    /* its StatefulSet would not recreate it yet */
    WAIT_FOR_WEBHOOK,  /* a webhook that we moved is down */
};

enum clearance pacing_may_evict(const struct plan *plan, const struct move *move, millis now);
enum clearance pacing_may_surge(const struct plan *plan, const struct move *move, millis now);
