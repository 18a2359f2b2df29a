/* How to drain: the flags once they are checked. */
#pragma once

#include "common/base/allowance.h"
#include "common/base/clock.h"
#include "common/model/selector.h"

/* The nodes to drain: those that are named, or else those that the label selector matches. */
struct node_selection {
    struct strings names;
    const char *labels;
    struct selector selector; /* `labels`, parsed */
};

bool node_selection_has(const struct node_selection *selection, const struct value *node);
/* "kubectl safedrain NODE...", or the same with -l. */
const char *node_selection_command(struct arena *arena, const struct node_selection *selection);

struct drain_config {
    struct selector pod_selector;
    bool surge, like_kubectl, disable_eviction;
    bool is_dry, is_server_dry; /* the second implies the first */
    bool is_unattended;         /* nobody will open a budget, so one that stays closed refuses */

    /* What the user accepts. */
    bool force, delete_emptydir_data, strict;
    struct strings allowed_owners, allowed_codes;

    millis timeout; /* for each node; 0 is never */
    millis replacement_timeout;
    millis endpoint_wait; /* between leaving its Services and the eviction; 0 skips that step */
    millis job_wait;      /* for running Jobs to finish; 0 for not at all, and NEVER for no limit */
    size_t max_moves;     /* workloads at once; 0 for no limit */
    int64_t grace_period; /* in seconds; negative for each pod's own */
    int64_t skip_wait_seconds;
    int64_t page_size; /* as a query takes it */

    const char *reason; /* for the cordon mark; or NULL */
    bool waits_for_return, waits_for_reboot;

    bool makes_room;
    /* Of the drain that moves pods out of the way; see judge/room.h. */
    struct strings room_for; /* the nodes whose pods need the room; empty in any other drain */
    const struct room *room;

    /* Of a roll. */
    const char *exec; /* or NULL */
    size_t max_nodes;
    millis stop_after;       /* 0 is never */
    const char *roll_id;     /* set in each of its drains */
    const char *roll_user;   /* likewise; who runs it, or NULL if the server does not say */
    bool hands_back_refusal; /* as the result's `blockers`, and does not report it */

    const char *bare_command; /* "kubectl safedrain NODE" */
    const char *command;      /* the same with this run's flags, but for --dry-run */
};

/* A dry run that sends no writes, not even with dryRun=All. */
bool drain_is_client_dry(const struct drain_config *config);
/* How long to wait for what only --timeout limits, such as a stuck pod. */
millis drain_wait_limit(const struct drain_config *config);
/* How long a node may take to return, and then its pods. */
millis return_wait_limit(const struct drain_config *config);
/* How long a request is tried meanwhile, since the API server may run on a node that reboots. */
millis return_retry_limit(const struct drain_config *config);

/* This run's command, with more flags. `flags` must be quoted already. */
const char *drain_command_with(struct arena *arena, const struct drain_config *config,
                               const char *flags);
/* Makes that command the finding's repair. */
void drain_suggest_flags(struct arena *arena, const struct drain_config *config,
                         struct finding *finding, const char *flags);
/* That command as the way to accept `damage`. */
struct acceptance drain_acceptance(struct arena *arena, const struct drain_config *config,
                                   const char *flags, const char *damage);
/* " (dry run)", " (server dry run)" or "", for kubectl's lines. */
const char *drain_line_suffix(const struct drain_config *config);
