/* When a wait sends its next dry runs, and how long their results count. */
#pragma once

#include "common/base/clock.h"

struct pacing {
    millis changed_at;                          /* when a watch last had news */
    millis blocked_until;                       /* 0 if nothing has held the wait */
    millis round_started_at, round_finished_at; /* of the last round */
    bool fix_is_watched; /* a watch would report the end of what holds the wait */
    bool upsets_webhook; /* a webhook fails on our own objects */
};

millis pause_after_round(const struct pacing *pacing, millis now);
/* Whether results that came in at that time are too old to end the wait on. */
bool results_are_stale(const struct pacing *pacing, millis finished_at);
