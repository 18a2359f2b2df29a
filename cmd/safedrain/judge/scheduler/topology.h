/* The scheduler's rules that depend on where other pods are: affinity and spread. */
#pragma once

#include "cmd/safedrain/judge/scheduler/constraints.h"

/* The cluster that one new pod would meet. Pods that the drain moves are taken as gone. */
struct outlook {
    const struct fleet *fleet;
    const struct needs *needs;
    const void *workload;        /* as in occupant.leaves_with */
    const struct occupant *kept; /* in a surge, the old pod is still there */
    bool preempts;               /* pods of a lower priority give way */
    /*
     * Terminating pods are gone, and other moves may help, in whatever order they come. What fails
     * even so cannot succeed.
     */
    bool hopeful;
};

bool outlook_counts(const struct outlook *outlook, const struct occupant *occupant);

struct topology;

struct topology *topology_new(struct arena *arena, const struct outlook *outlook);
/* The rule that closes `host`, in words; or NULL. */
const char *topology_objection(const struct topology *topology, const struct host *host);

struct hosts {
    VEC(struct host *);
};

/* At most so many such pods fit on `open`, by the rule that it names; INT64_MAX if none limits. */
int64_t topology_capacity(const struct topology *topology, const struct hosts *open,
                          const char **rule);
