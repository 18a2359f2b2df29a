/* The steps of a drain that write or wait. Each reports its own failure. */
#pragma once

#include "cmd/safedrain/gather/watch.h"

/* How often a loop looks at the clock while nothing happens. */
#define TICK (SECOND / 10)

/* cordon.c: stops at the first node that fails. */
bool cordon_all(struct drain *drain);
/* Only if the cordon is our own. A roll lifts only the cordons that it has set. */
bool cordon_lift(struct drain *drain, struct drain_node *node);
/* Lifts the cordons that cordon_all has just set. Stops at the first node that fails. */
bool cordon_take_back(struct drain *drain);
/* cordon_event.c: the drain goes on if that is not permitted. */
void cordon_event_post(struct drain *drain, const struct drain_node *node,
                       const struct cordon_mark *mark);

/* dry_run.c: the end of a --dry-run that was not refused. */
void dry_run(struct drain *drain, const struct drain_plan *plan);

/* loop.c: returns false if the whole drain must stop, which a pod that fails does not cause. */
bool move_pods(struct drain *drain, struct drain_progress *progress);
/* For a pass that has ended a while ago: waits again for each replacement that is lost since. */
bool confirm_replacements(struct drain *drain, struct drain_progress *progress);

/* owed_record.c: takes over what earlier runs still owe, and says so among the plan's findings. */
void owed_record_read(struct drain *drain, struct drain_plan *plan);
/* After replicas_update and before any eviction. It steps the event loop. False to stop. */
bool owed_record_write(struct drain *drain, const struct drain_progress *progress);
/* Does nothing if the node has no record. */
void owed_record_remove(struct drain *drain, const struct drain_node *node);

/* owed_wait.c: sets `is_still_owed` on each node whose replacements do not come. False to stop. */
bool owed_wait(struct drain *drain);

/* verify.c: marks the nodes whose pods all ended well. */
void verify_mark_clear(struct drain *drain);
/* After the wait for volumes: a node is no longer clear if a replacement is lost. False to stop. */
bool verify_replacements(struct drain *drain, millis waited_since);
/* Lists the nodes' pods anew. NULL to stop, also if no node is clear. */
struct cluster_state *verify_list_again(struct drain *drain);
/* Whether `state` has pods that no plan covers. Pods that came back are reported. */
bool verify_has_unplanned_pods(struct drain *drain, const struct cluster_state *state,
                               bool is_last_pass);
/* Prints "drained" for each node that is still clear. */
void verify_finish(struct drain *drain);

/*
 * volumes.c: waits until the nodes that are clear hold only the volumes of the pods in `remaining`.
 * A node that keeps another volume is reported, and is no longer clear. False to stop.
 */
bool volumes_await_detach(struct drain *drain, const struct cluster_state *remaining);

/* undo.c: reverts the open surges on the nodes, and lifts our own cordons. */
void undo_all(struct drain *drain);
/* The rest of --undo --wait. Each wait has its own deadline, so the client must have none. */
void bring_all_back(struct drain *drain);
/* Hands the pod back to its ReplicaSet if that is safe, and otherwise reports why not. */
bool undo_surge(struct drain *drain, const struct pod *pod, const struct surge_record *record);

enum watch_state {
    WATCH_CURRENT,
    WATCH_BEHIND, /* for now, so nothing may be decided */
    WATCH_LOST,   /* for good, or a node was uncordoned; this has been reported */
};

/* watch_check.c: call it before each decision on what the watches show. */
enum watch_state watch_check(struct drain *drain, struct watches *watches);
