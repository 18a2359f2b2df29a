/*
 * Where the replacements can go, with all drained nodes closed. "No room" takes proof: that a pod
 * fits nowhere however the moves fall, or that several together need more than is open to them.
 * The rest are then packed one by one, in the best order and in the worst, and a packing that
 * fails is only a doubt.
 */
#pragma once

#include "cmd/safedrain/judge/scheduler/filters.h"

enum prospect {
    PROSPECT_FITS,
    PROSPECT_PREEMPTS,
    PROSPECT_CROWDED, /* it fits, unless others come first */
    PROSPECT_DOUBTFUL,
    PROSPECT_UNKNOWN,
    PROSPECT_NO_ROOM,
    PROSPECT_PINNED,
};

struct candidate {
    struct needs needs;
    const void *workload;        /* as in occupant.leaves_with */
    const void *origin;          /* candidates with the same one differ only in their volumes */
    const struct occupant *kept; /* as in outlook.kept */

    enum prospect prospect;
    const char *reason; /* unless it fits */
    struct strings details;
    const char *destination; /* one node that it could take */
    struct hosts open;       /* all that it could hope for */
    size_t rank;             /* from 1, the hardest to place; 0 if it was not packed */
};

struct candidates {
    VEC(struct candidate *);
};

/* Fills in each candidate's results. `rivals` are not awaited, but take their room first. */
void forecast(struct arena *arena, struct fleet *fleet, const struct candidates *candidates,
              const struct candidates *rivals);
struct outlook candidate_best_case(const struct fleet *fleet, const struct candidate *candidate);
