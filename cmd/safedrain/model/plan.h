/*
 * What is to become of each pod. judge/plan.c decides it before any write, and it does not change
 * afterwards: progress.h holds how far the drain has got.
 */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"
#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/options.h"
#include "cmd/safedrain/model/pdb.h"
#include "cmd/safedrain/model/room.h"

enum action {
    ACTION_MOVE,   /* evict the pod, and wait for its replacement */
    ACTION_SURGE,  /* start its replacement, and then evict it */
    ACTION_REMOVE, /* evict it, and wait for no replacement */
    ACTION_WAIT,   /* let it run to its end */
    ACTION_STAY,
    ACTION_SKIP, /* --skip-wait-for-delete-timeout gives up on it */
};

/* The drain waits for a replacement. */
static inline bool action_is_awaited(enum action action)
{
    return action == ACTION_MOVE || action == ACTION_SURGE;
}

static inline bool action_evicts(enum action action)
{
    return action_is_awaited(action) || action == ACTION_REMOVE;
}

/* The drain watches the pod until it has gone or finished. */
static inline bool action_is_followed(enum action action)
{
    return action_evicts(action) || action == ACTION_WAIT;
}

struct pod_plan {
    const struct pod *pod; /* as it was when the plan was made */
    const struct value *object;
    struct workload_plan *workload;

    enum action action;
    const char *why; /* a few words, if the pod is not simply moved */
    bool refused, loses_data;
    bool is_stranded; /* it served until its node went down, so it is awaited though not Ready */
    bool is_helper;   /* it goes after the other pods of its node, which may use it */
    bool awaits_job;  /* its ACTION_WAIT ends in an eviction, by --wait-for-jobs */
    bool stays_down;  /* if it goes, nothing may take its place */
    bool holds_room;  /* its replacement will be placed, and will not start */
    bool could_surge; /* its budget is closed, and --surge would apply */
    bool may_return;  /* the cordon does not keep its replacement off the node */
    bool may_be_replaced; /* it goes under --allow, and a replacement may come all the same */
    bool was_rejected;    /* in our dry run; its controller may fare better */
    bool fills_quota;     /* a quota has no room for the pod and its replacement at once */
    const struct budget *budget;
    struct candidate *candidate; /* NULL without a forecast; see judge/scheduler/candidate.h */

    const struct surge_record *surge; /* set for ACTION_SURGE */
    bool surge_is_open;               /* an earlier run started it */
};

struct pod_plans {
    VEC(struct pod_plan *);
};

struct workload_plans {
    VEC(struct workload_plan *);
};

/* The ordinals from `first` to `last`. */
struct ordinal_range {
    int64_t first, last;
};

/* The pods that stand in for each other. A pod with no such owner is a workload by itself. */
struct workload_plan {
    const char *key; /* as in pod.workload_key */
    struct object_ref ref;
    const char *title;
    enum owner_behavior behavior;
    struct owner owner; /* `ref` is NULL for a pod by itself */

    int64_t desired; /* negative if the owner does not say */
    int64_t ready;   /* when the plan was made */
    int64_t max_down, max_surge, first_ordinal;
    millis min_ready;
    bool stateful, ordered;
    struct {
        VEC(struct ordinal_range);
    } reserved;               /* the ordinals that it leaves out */
    bool counts_by_scale;     /* only its scale subresource says how many pods it wants */
    struct selector selector; /* a custom owner's other pods are no replicas */

    /* The workloads of this plan that recreate its pods. They have no operators themselves. */
    struct workload_plans operators;
    bool is_operator; /* it is among another workload's `operators` */

    const char *webhook; /* a webhook on pod creation that the workload serves, or NULL */
    bool webhook_is_required;
    size_t rank;     /* that of its candidate that is hardest to place, or 0 */
    bool is_crowded; /* easier pods could take the room that it needs */

    struct pod_plans pods; /* in the order in which they go */
};

/* What becomes of a pod for which the user gives a flag. */
enum damage {
    DAMAGE_STAYS_DOWN,
    DAMAGE_DOWN_WITH_NODE,
    DAMAGE_LOST,
    DAMAGE_LOSES_EMPTYDIR,
    DAMAGE_LOSES_CLAIM,
    DAMAGE_FAILS_JOB,
    DAMAGE_GOES_WHILE_SHORT,
};

/* A flag that the findings offer, with all that it would cost. */
struct offer {
    const char *flag;   /* such as "--allow no-room" */
    const char *damage; /* a clause, such as "kafka-2 and kafka-3 stay down" */
    bool lifts_refusal; /* otherwise the drain goes ahead without it */
    struct strings pods[DAMAGE_GOES_WHILE_SHORT + 1]; /* by enum damage */
};

struct drain_plan {
    struct arena *arena;
    const struct drain_config *config;
    struct cluster_state *state;
    struct map nodes; /* the drained Node objects, by name */
    struct pod_plans pods;
    struct workload_plans workloads;
    struct map by_uid, by_workload;
    struct room *room;    /* the moves that must come first, or NULL */
    struct map offers;    /* struct offer, by the command that has the flag */
    struct map refusals;  /* each pod's first finding that refuses the drain; see plan_refusal */
    struct map unchecked; /* the messages that say what was not checked */
    struct findings findings; /* before --allow and --strict are applied */
};

/* The first finding about the pod that refuses the drain, or NULL. */
const struct finding *plan_refusal(const struct drain_plan *plan, const struct pod_plan *planned);
/* A clause that names no pod, such as "all such pods stay down". */
const char *offer_damage_in_general(struct arena *arena, const struct offer *offer);
/* How many pods `owner`, a fresh copy of the workload's owner, wants. */
int64_t workload_desired(const struct workload_plan *workload, const struct value *owner,
                         int64_t fallback);
/* How many members with a lower ordinal the workload should have. */
int64_t workload_members_below(const struct workload_plan *workload, int64_t ordinal);

/* For the judges. */

void plan_set_action(struct pod_plan *planned, enum action action, const char *why);
/* A finding about a pod. It folds with others that say the same. */
PRINTF_LIKE(4, 5)
struct finding *plan_report(struct drain_plan *plan, const struct pod_plan *planned,
                            const struct finding_type *type, const char *format, ...);
/* Whether --allow accepts that code for the pod, or for its workload. */
bool plan_allows(const struct drain_plan *plan, const struct finding_type *type,
                 const struct pod_plan *planned);
/* "--allow CODE:NAMESPACE/NAME", with a name that outlasts the pod's move. */
const char *plan_allow_flag(struct arena *arena, const struct finding_type *type,
                            const struct pod_plan *planned);
/* For a pod that returns only with its node, and is meant to. */
void plan_leave_to_node(struct drain_plan *plan, struct pod_plan *planned);
/* Has the finding say that `flag` accepts this damage to the pod. */
void plan_offer(struct drain_plan *plan, const struct pod_plan *planned, struct finding *finding,
                const char *flag, enum damage damage);
/* The same for --allow with the finding's code. */
void plan_offer_allow(struct drain_plan *plan, const struct pod_plan *planned,
                      struct finding *finding, enum damage damage);
/* A flag accepts more than one finding's damage, so this names all of it in each finding. */
void plan_total_offers(struct drain_plan *plan);
/*
 * Offers --allow for a finding that no replacement can come, and applies it if it was given.
 * `finding` is no longer valid afterwards.
 */
void plan_offer_to_go_without(struct drain_plan *plan, struct pod_plan *planned,
                              struct finding *finding, enum damage damage);
/* No replacement is awaited. But if one does come, it must be up before the next replica goes. */
void plan_mark_may_be_replaced(struct pod_plan *planned);
/* For what the user has accepted by a flag, and --strict must not refuse. */
enum severity plan_accepted_severity(const struct drain_plan *plan);
/* Says "Not checked: WHAT", and why the read failed. Each message is given once. */
void plan_report_unchecked(struct drain_plan *plan, const struct read_result *result,
                           const char *what);
/* The same as a note, for a check that the permissions of earlier releases do not cover. */
void plan_note_unchecked(struct drain_plan *plan, const struct read_result *result,
                         const char *what);
