/* The top level of the plugin: its flags, and the things that it does. */
#pragma once

#include "cmd/safedrain/model/drain.h"
#include "common/cli/run.h"

/* The flags as they were parsed. */
struct drain_flags {
    /* kubectl's */
    bool force, ignore_daemonsets, delete_emptydir_data, disable_eviction;
    int64_t grace_period, skip_wait_seconds, chunk_size;
    millis timeout;
    const char *selector, *pod_selector, *dry_run;

    bool surge, like_kubectl, undo;
    bool make_room;
    bool check;
    const char *group_by;
    struct strings allowed_owners;
    millis replacement_timeout, endpoint_wait;
    const char *reason, *wait_for_jobs;
    int64_t max_moves;

    bool rolling, wait, wait_reboot, no_reboot;
    const char *exec;
    int64_t max_nodes;
    millis stop_after;
};

extern const struct option drain_option_table[];

/* options.c: checks the flags and the run's arguments. Reports its own failure. */
bool drain_flags_check(struct run *run, const struct drain_flags *flags,
                       struct drain_config *config, struct node_selection *nodes);

/* check.c: fills in the report. `group_label` may be NULL. */
void check_nodes(struct run *run, struct client *client, const struct drain_config *config,
                 const struct node_selection *nodes, const char *group_label);

/*
 * drain.c: each reads the nodes afresh, and gives its findings to the run's report as they arise.
 * It leaves no request or watch open, and keeps all else in the result, so it can be called again
 * and again. Free the result with drain_result_free.
 */
struct drain_result *drain_nodes(struct run *run, struct client *client,
                                 const struct drain_config *config,
                                 const struct node_selection *nodes);
struct drain_result *undo_drain(struct run *run, struct client *client,
                                const struct drain_config *config,
                                const struct node_selection *nodes);

/* roll.c: both fill in the report themselves. */
void roll_nodes(struct run *run, struct client *client, const struct drain_config *config,
                const struct node_selection *nodes);
void forget_roll(struct run *run, struct client *client, const struct drain_config *config,
                 const struct node_selection *nodes);
