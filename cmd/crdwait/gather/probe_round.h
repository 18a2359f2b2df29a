/* One round of dry runs: it reads the counters, runs all probes at once, and reads them again. */
#pragma once

#include "cmd/crdwait/gather/probe.h"
#include "cmd/crdwait/model/metrics.h"
#include "cmd/crdwait/model/verdict.h"

struct probe_round {
    bool done;
    bool lacks_metrics;           /* they were wanted, but cannot be read */
    struct map results_by_target; /* by label; the caller takes them when it is done */
    struct counters counters;     /* the last reading, which spares the next round its first */
    millis started_at, finished_at;

    struct arena *arena;
    struct client *client;
    struct {
        VEC(struct probe_run *);
    } runs;
    size_t open_runs;
    bool metered;
    struct counters before;
    struct kube_call *call;
};

struct probe_round *probe_round_new(struct client *client);
/* `earlier` holds the target's last results, or is NULL. */
void probe_round_add(struct probe_round *round, const struct verdict *verdict,
                     const struct probe_results *earlier);
/* `previous` is the round before, or NULL. */
void probe_round_start(struct probe_round *round, const struct probe_round *previous);
/* Accepts NULL, and a round that is still running. */
void probe_round_free(struct probe_round *round);
