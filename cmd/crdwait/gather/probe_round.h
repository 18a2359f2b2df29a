/* One round of dry runs in one cluster: the counters, all probes side by side, the counters again.
 */
#pragma once

#include "cmd/crdwait/gather/probe.h"
#include "cmd/crdwait/judge/readiness.h"
#include "cmd/crdwait/model/metrics.h"

struct round {
    bool done;
    bool lacks_metrics;       /* they were wanted, and cannot be read */
    struct map proofs;        /* by target label; the caller takes them out when it is done */
    struct counters counters; /* the last reading, which spares the next round its first */
    millis started_at;

    struct arena *arena;
    struct client *client;
    struct {
        VEC(struct trial *);
    } trials;
    size_t open_trials;
    bool metered;
    struct counters before;
    struct kube_call *call;
};

struct round *round_new(struct client *client);
/* `earlier` is the target's last proof, or NULL. */
void round_add(struct round *round, const struct verdict *verdict, const struct proof *earlier);
/* `previous` is the round before, or NULL. */
void round_start(struct round *round, const struct round *previous);
/* Accepts NULL, and a round that is still running. */
void round_free(struct round *round);
