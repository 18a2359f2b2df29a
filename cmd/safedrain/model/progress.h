/*
 * How far a plan has been carried out. Each pod goes through these stages, and may fail in any:
 *
 *   WAITING -> [STARTING_SURGE -> SURGING] -> [WITHDRAWING] -> EVICTING <-> BLOCKED
 *                                                                '-> LEAVING -> REPLACING -> DONE
 */
#pragma once

#include "cmd/safedrain/model/plan.h"

/* In order, so that stages can be compared. */
enum stage {
    STAGE_WAITING,        /* for its turn */
    STAGE_STARTING_SURGE, /* the patch that starts the surge may be on its way */
    STAGE_SURGING,
    STAGE_BLOCKED,     /* by a budget */
    STAGE_WITHDRAWING, /* from its Services; a dry run of its eviction comes first */
    STAGE_EVICTING,    /* the pod may go down at any moment */
    STAGE_LEAVING,
    STAGE_REPLACING, /* the pod is gone, or skipped */
    STAGE_DONE,
    STAGE_FAILED,
};

enum wait_reason {
    WAIT_NONE,
    WAIT_FOR_TURN,     /* other pods of this drain come first, and each has its own time limit */
    WAIT_FOR_SIBLINGS, /* its workload is short of pods, and not by our doing */
    WAIT_FOR_ORDER,    /* its StatefulSet would not recreate it yet */
    WAIT_FOR_WEBHOOK,  /* a webhook that we moved is down */
    WAIT_FOR_OPERATOR, /* the operator that recreates it was moved, and is down */
    WAIT_FOR_USERS,    /* it is a helper, and pods that may use it have failed to leave */
    WAIT_FOR_REVIEW,   /* a plan that was made now would refuse it; see `refusal` */
};

struct pod_progress {
    const struct pod_plan *plan;
    /* These start as planned, and change with a review, or if the pod finishes or is skipped. */
    enum action action;
    const char *why;
    bool may_be_replaced;
    const struct budget *budget;

    /* Before each eviction the pod is reviewed: the plan's judges run again on current facts. */
    bool is_due;                   /* it goes if the next review agrees; for one turn */
    const struct finding *refusal; /* from the last review, or NULL */
    struct strings noted_codes;    /* of what reviews have found and not refused */

    enum stage stage;
    millis since;           /* when it entered the stage */
    const struct pod *live; /* as it is now, until the event loop steps; NULL once it is gone */
    bool surge_is_open;     /* or may be */
    bool is_withdrawn;      /* we have cleared its Ready condition, or may have */
    bool gone;
    bool skipped; /* it lingers, and only its replacement is still awaited */
    millis down_at;

    enum wait_reason wait_reason; /* as it was last judged */
    millis held_since;            /* 0 unless it waits for more than its turn */

    /* What the server last said to our requests. */
    bool eviction_was_sent;
    bool denied;                 /* by a webhook, which may yet relent */
    bool refused;                /* for good */
    const char *answer;          /* NULL if the request passed */
    const char *blocking_budget; /* its name, if the server gave it */
    const char *last_warning;    /* among the pod's events */

    /* A workload can be whole again with no new pod, so `replaced_at` may be set without a name. */
    millis replaced_at;
    const char *replacement_name, *replacement_uid, *replacement_node;
    unsigned replacements_lost; /* they were available, and then were not */
};

struct pod_progresses {
    VEC(struct pod_progress *);
};

/* A pod of a workload, on any node. */
struct member {
    const struct pod *pod;
    const struct pod_progress *progress; /* NULL unless the plan covers the pod */
};

/* The owner that says how many pods a workload wants. */
struct followed_owner {
    const struct resource *resource; /* NULL if it could not be read */
    const char *name, *uid;
};

struct workload_progress {
    const struct workload_plan *plan;
    struct pod_progresses pods; /* in the order in which they go */
    struct {
        VEC(struct member);
    } members; /* as they are now, until the event loop steps */

    struct followed_owner owner; /* it changes if another adopts the pods */
    bool is_orphaned;            /* that owner has gone, and its pods may run on */
    int64_t max_down;
    int64_t desired;              /* as of now */
    bool is_guessed;              /* `desired` is only a count of the pods that were there */
    const char *creation_failure; /* why the owner makes no pod, if it says */
    bool job_has_failed;
    int64_t serving; /* members that were Ready at the last turn */

    bool counted; /* the next two are set */
    int64_t ready_at_start;
    struct map known; /* the UIDs of pods that were there at the start, or replace a pod already */

    bool stopped;       /* no more of its pods are evicted */
    millis whole_since; /* 0 while a pod is down */
    millis outage;      /* the time with no pod serving */
    millis counted_at;
    bool was_out; /* at `counted_at` */
};

struct drain_progress {
    struct arena *arena;
    const struct drain_plan *plan;
    struct pod_progresses pods; /* in the order of plan->pods */
    struct {
        VEC(struct workload_progress *);
    } workloads;
    struct map by_uid, by_workload; /* a workload has a key for each owner that it has had */
    struct map
        followed; /* by UID: the workload of each pod that is planned, or has been a member */
};

/* Nothing has begun. It lives in the plan's arena. */
struct drain_progress *drain_progress_new(const struct drain_plan *plan);
struct followed_owner followed_owner_of(struct owner owner);
/* The workload that the plan puts a pod in. */
struct workload_progress *planned_workload(const struct drain_progress *progress,
                                           const struct pod_progress *pod);
/* The workload that any pod of the cluster is a member of, or NULL. */
struct workload_progress *member_workload(const struct drain_progress *progress,
                                          const struct pod *pod);

void pod_enter_stage(struct pod_progress *pod, enum stage stage, millis now);

static inline bool pod_has_left(const struct pod_progress *pod)
{
    return pod->gone || pod->skipped;
}

/* The drain waits for a replacement, and none is available. */
static inline bool pod_lacks_replacement(const struct pod_progress *pod)
{
    return action_is_awaited(pod->action) && !pod->replaced_at;
}

/* It is Ready, or would be had we not taken it out of its Services. */
static inline bool pod_is_healthy(const struct pod_progress *pod)
{
    return pod->live->ready || pod->live->withdrawn || pod->is_withdrawn;
}
