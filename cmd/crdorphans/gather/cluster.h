/* What every command starts from: a connection, the server's types, and the report. */
#pragma once

#include "common/cli/run.h"
#include "common/kube/discovery.h"
#include "common/kube/list.h"

struct cluster {
    struct run *run;
    struct arena *arena;
    struct client *client;
    const struct discovery *discovery;
    struct findings findings; /* not yet reported */
};

/* Connects, runs `command`, and reports the findings that it has left. */
void cluster_run(struct run *run, void (*command)(struct cluster *cluster));
/* Reads the server's types anew. Reports its own failure. */
bool cluster_discover(struct cluster *cluster);

/* Prints the findings so far. False if any finding of the run is an error, or after a signal. */
bool cluster_report(struct cluster *cluster);
/* Whether a list that has ended is whole. If not, adds a finding that says what is unknown. */
bool cluster_listed(struct cluster *cluster, const struct listing *listing);

struct kube_reply cluster_get(struct arena *arena, struct cluster *cluster,
                              const struct resource *resource, const char *namespace,
                              const char *name, const char *accept);
/* As kube_fetch_later. */
const struct kube_reply *cluster_get_later(struct arena *arena, struct cluster *cluster,
                                           const struct resource *resource, const char *namespace,
                                           const char *name, const char *accept);
/* A 404 that names the object, and so is not about its type. */
bool reply_says_absent(const struct kube_reply *reply);
