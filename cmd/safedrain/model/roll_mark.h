/*
 * How a roll stores itself on its nodes. Each node has a mark with its own progress. One node also
 * has the heartbeat, so that a roll of hundreds of nodes does not keep writing to all of them.
 */
#pragma once

#include "cmd/safedrain/model/cordon_mark.h"

#define ROLL_MARK "safedrain.roll"
#define ROLL_HEARTBEAT "safedrain.roll-heartbeat"
/* A run whose heartbeat is older has ended. */
#define HEARTBEAT_LIFE MINUTE

/* In order, so that steps can be compared. */
enum roll_step {
    STEP_PENDING,
    STEP_RUNNING,      /* the command may have started, and is not known to have succeeded */
    STEP_DISCONNECTED, /* it exited as ssh does when a machine reboots, which is yet to be seen */
    STEP_RETURNING,
    STEP_DONE,
};

struct roll_mark {
    const char *id;       /* the same on all nodes of a roll */
    const char *selector; /* NULL if the nodes were named */
    const char *names;    /* then a digest of the names, which may be hundreds */
    const char *by;
    bool has_command;  /* it was begun with --exec */
    millis started_at; /* wall time */

    enum roll_step step;
    struct baseline baseline; /* from STEP_RUNNING on */
    const char *replaces;     /* the node of the roll that was deleted in favour of this node */
};

/* `id` is NULL if the node has no mark, or has a mark that we cannot read. */
struct roll_mark roll_mark_from(struct arena *arena, const struct value *node);
const char *roll_mark_format(struct arena *arena, const struct roll_mark *mark);

struct heartbeat {
    const char *roll;   /* its ID */
    const char *holder; /* identifies the run; NULL once that has stopped */
    const char *by;
    millis at;              /* wall time */
    struct strings working; /* the nodes that may be deleted, and their marks with them */
};

/* `roll` is NULL if the node has no heartbeat. */
struct heartbeat heartbeat_from(struct arena *arena, const struct value *node);
const char *heartbeat_format(struct arena *arena, const struct heartbeat *heartbeat);
bool heartbeat_is_alive(const struct heartbeat *heartbeat, millis wall);
