/* A roll: each node of a fixed set is drained, worked on, and brought back, one after another. */
#pragma once

#include "cmd/safedrain/model/roll_mark.h"

/* What this run has made of a node that is not done. */
enum roll_turn {
    TURN_TO_COME,
    TURN_PUT_OFF, /* it was blocked, and is tried again last */
    TURN_SKIPPED, /* it was blocked again */
    TURN_FAILED,
};

struct roll_node {
    const char *name, *uid, *zone;
    const char *stored_mark; /* the annotation as it was first read, or NULL */
    enum roll_step step;
    struct baseline baseline;
    const char *replaces; /* as in roll_mark */
    bool has_our_cordon;  /* this roll set it, in this run or in an earlier run */
    bool is_cordoned, is_deleted;

    enum roll_turn turn;
    struct findings blockers;
};

struct roll_nodes {
    VEC(struct roll_node *);
};

struct roll {
    struct arena *arena;
    struct roll_mark mark; /* what all its marks share; `id` is NULL until a new roll is named */
    struct roll_nodes nodes;
    bool is_resumed;
    bool was_finished;         /* by an earlier run, which was killed while it removed the marks */
    struct strings latecomers; /* selected nodes that came after its start */

    struct heartbeat heartbeat;   /* as it was first read; zeroed if there was none */
    const char *keeper;           /* the node that has it, or NULL */
    const char *stored_heartbeat; /* the annotation there, as it was first read */
};

struct roll_node *roll_add_node(struct roll *roll, const struct value *object);
/* Takes in the name, the UID, the zone and the cordon. */
void roll_node_update(const struct roll *roll, struct roll_node *node, const struct value *object);
struct roll_mark roll_mark_of(const struct roll *roll, const struct roll_node *node);

/* For a node whose drain is refused: the first time it is put off, and the second time skipped. */
void roll_put_off(const struct roll *roll, struct roll_node *node, const struct findings *blockers);

/* The roll has touched it, and it is not done. */
bool roll_node_is_under_way(const struct roll_node *node);
/* Some node is under way or done, so a later run needs the marks. */
bool roll_has_progress(const struct roll *roll);
size_t roll_count_done(const struct roll *roll);
struct strings roll_node_names(struct arena *arena, const struct roll_nodes *nodes);
