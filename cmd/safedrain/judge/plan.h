/* What becomes of each pod, decided from a survey before any write; and how far that has got. */
#pragma once

#include "cmd/safedrain/judge/scheduler/forecast.h"
#include "cmd/safedrain/model/cluster_state.h"
#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/pdb.h"
#include "cmd/safedrain/options.h"

enum fate {
    FATE_MOVE,    /* evict it, and wait for its replacement */
    FATE_SURGE,   /* start its replacement, and then evict it */
    FATE_REMOVE,  /* evict it, and wait for no replacement */
    FATE_OUTWAIT, /* let it run to its end */
    FATE_STAY,
    FATE_SKIP, /* --skip-wait-for-delete-timeout gives up on it */
};

enum stage {
    STAGE_WAITING,   /* for its turn */
    STAGE_RELEASING, /* the patch that starts a surge may be on its way */
    STAGE_SURGING,
    STAGE_BLOCKED,  /* by a budget */
    STAGE_EVICTING, /* it may go down at any moment */
    STAGE_LEAVING,
    STAGE_REPLACING, /* it is gone, or skipped */
    STAGE_DONE,
    STAGE_FAILED,
};

struct move {
    struct resident resident;
    struct family *family;
    enum fate fate;
    const char *why; /* it is not simply moved; a few words */
    bool refused, loses_data;
    bool may_return;
    bool may_be_replaced; /* after all, though it goes under --allow */
    bool was_rejected;    /* in our dry run; its controller may fare better */
    const struct budget *budget;
    struct candidate *candidate;      /* NULL without a forecast */
    bool fills_quota;                 /* a quota has no room for it and its replacement at once */
    const struct surge_record *surge; /* set for FATE_SURGE */

    enum stage stage;
    millis since;           /* it entered the stage */
    const struct pod *live; /* as it is now, until the loop steps; NULL once it is gone */
    bool released;          /* a surge of it is open, or may be */
    bool denied;            /* a webhook refused the last eviction */
    bool gone;
    bool skipped; /* it lingers, and only its replacement is still awaited */
    millis down_at, replaced_at, held_since; /* 0 until then */
    const char *successor, *successor_uid, *destination;
    unsigned relapses;
};

struct moves {
    VEC(struct move *);
};

/* A workload: the pods that stand in for each other. A pod without one is a family of its own. */
struct family {
    const char *key;
    struct object_ref ref;
    const char *title;
    enum habit habit;
    struct owner owner;
    int64_t desired; /* negative until it is known */
    int64_t max_down, max_surge, first_ordinal;
    millis min_ready;
    bool stateful, ordered;
    const char *webhook; /* one on pod creation that it serves, or NULL */
    bool webhook_is_required;
    size_t rank;        /* that of its candidate that is hardest to place, or 0 */
    bool is_crowded;    /* easier pods could take the room that it needs */
    struct moves moves; /* in the order in which they go */

    struct pods members; /* as they are now, until the loop steps */
    struct map known;    /* the UIDs of pods that are nobody's replacement, or are taken */
    int64_t served;      /* the pods that were Ready at the start */
    bool counted, stopped;
    bool is_guessed;           /* `desired` is only a head count */
    millis counted_at, outage; /* the time with no pod serving */
    bool was_out;
    millis whole_since; /* 0 while a pod is down */
};

struct plan {
    struct arena *arena;
    const struct drain_options *options;
    struct survey *survey;
    struct moves moves;
    struct map by_uid, nodes;
    struct {
        VEC(struct family *);
    } families;
    struct map by_family;
    struct findings findings; /* not yet weighed */
};

struct plan *plan_drain(struct arena *arena, const struct drain_options *options,
                        struct survey *survey);

static inline bool move_evicts(const struct move *move)
{
    return move->fate <= FATE_REMOVE;
}

static inline bool move_is_awaited(const struct move *move)
{
    return move->fate <= FATE_SURGE;
}

static inline bool move_has_left(const struct move *move)
{
    return move->gone || move->skipped;
}

/* For the judges. A finding about a move folds with others that say the same. */
PRINTF_LIKE(4, 5)
struct finding *plan_report(struct plan *plan, struct move *move, const struct finding_type *type,
                            const char *format, ...);
bool plan_allows(const struct plan *plan, const struct finding_type *type);
/* Suggests --allow for a finding that no replacement can come, and applies it if it was given. */
void plan_offer_to_go_without(struct plan *plan, struct move *move, struct finding *finding,
                              const char *advice);
/* For what the user has accepted by a flag, and --strict must not refuse. */
enum severity plan_accepted_severity(const struct plan *plan);
/* `what` is the subject of "... not checked". Each is said once. */
void plan_report_unchecked(struct plan *plan, const struct reading *reading, const char *what);
