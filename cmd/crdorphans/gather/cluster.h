/*
 * What every command starts from: a client, and the types that its server has.
 *
 * Here and in the rest of the plugin, a function that takes a `run` reports its own failure, which
 * ends the run. A function that takes `findings` adds what it could not read, and the run goes on.
 */
#pragma once

#include "common/cli/run.h"
#include "common/kube/discovery.h"
#include "common/kube/edit.h"
#include "common/kube/list.h"

struct cluster {
    struct arena *arena; /* holds what is read */
    struct client *client;
    const struct discovery *discovery;
};

typedef void cluster_command(struct run *run, struct cluster *cluster, struct findings *findings);

/* Connects, runs `command`, and reports the findings that it has not printed. */
void cluster_run(struct run *run, cluster_command *command);
/* Reads the server's types again. */
bool cluster_discover(struct run *run, struct cluster *cluster);
/* Asks the server afresh. False only if it says that it has no such type. */
bool is_discovered(struct arena *arena, struct client *client, const struct resource *type);

/* Whether a list that has ended is whole. If not, adds a finding that says what is unknown. */
bool check_listed(struct arena *arena, const struct listing *listing, struct findings *findings);
