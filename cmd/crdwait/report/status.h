/*
 * How one cluster stands, as it is shown to the user. Verdicts point into facts that may change at
 * the loop's next step; a standing is a copy, so it can still be reported at the timeout.
 */
#pragma once

#include "cmd/crdwait/gather/other_contexts.h"
#include "cmd/crdwait/judge/readiness.h"
#include "common/cli/report.h"

struct target_standing {
    const char *label;
    struct sought sought;
    bool passes, is_missing, awaits_proof;
    const char *summary;    /* what holds, or the first cause and its chain, on one line */
    struct strings details; /* a line for each webhook and controller */
    struct findings findings;
    struct value *json;
};

struct standing {
    struct arena *arena;
    struct {
        VEC(struct target_standing);
    } targets;
    struct strings warnings; /* the server's */
    size_t passing;
};

struct standing *standing_new(const struct verdicts *verdicts, const struct facts *facts,
                              const struct map *proofs);
/* Accepts NULL. */
void standing_free(struct standing *standing);
