/* One run against the cluster: its nodes, its plans, and the two streams that it speaks on. */
#pragma once

#include "cmd/safedrain/judge/owed.h"

struct target {
    const char *name;
    const struct value *node; /* as it was last read, before any write */
    enum cordon_state cordon;
    struct debts debts;
    millis queued_for;  /* the time that its --timeout does not count */
    bool has_record;    /* of debts, even a stale one */
    bool is_in_arrears; /* a replacement that an earlier run owes has not come */
    bool is_clear;      /* nothing is known against it */
    bool drained, deleted;
};

struct drain {
    struct run *run;
    struct arena *arena;
    struct client *client;
    const struct drain_options *options;
    millis started_at, deadline;
    struct objects nodes;
    struct {
        VEC(struct target);
    } targets;
    /* More than one if pods arrived between the first plan and the cordon. */
    struct {
        VEC(struct plan *);
    } plans;
    struct map told;
};

/* Connects, and finds the nodes. Reports its own failure. */
bool drain_open(struct run *run, struct drain *drain);
/* NULL if that node is not being drained. */
struct target *drain_target(const struct drain *drain, const char *name);
/* How long to wait for what only --timeout limits, such as a stuck pod. */
millis drain_patience(const struct drain *drain);
bool drain_has_failed(const struct drain *drain);

/* Neither -o json nor --quiet. */
bool drain_is_talkative(const struct drain *drain);
/* One of kubectl's lines, on stdout. */
PRINTF_LIKE(2, 3) void drain_say(const struct drain *drain, const char *format, ...);
/* Reports findings at once, on stderr, and empties the list. Nothing is said twice. */
void drain_tell(struct drain *drain, struct findings *findings);
/* The same for a delay that may yet end well, which --strict must not make a failure. */
void drain_tell_delay(struct drain *drain, struct findings *findings);
