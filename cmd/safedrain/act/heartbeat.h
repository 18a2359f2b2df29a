/* Keeps a roll's heartbeat fresh, from the event loop, so that a second run knows to stay away. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/model/roll.h"
#include "common/net/timer.h"

/* It must not move once it has started. */
struct pulse {
    struct drain *drain;
    struct roll *roll;
    struct heartbeat heartbeat;
    bool is_lost; /* another run has taken over, so nothing more may be written */
    struct timer timer;
    struct kube_call *call;
};

/* Each reports its own failure. This one fails if another run has come since the roll was read. */
bool pulse_start(struct pulse *pulse, struct drain *drain, struct roll *roll, const char *user);
/*
 * Call it before each step that does harm: it fails if another run has taken over. It also moves
 * the heartbeat off the nodes of `batch`, which the command may delete.
 */
bool pulse_renew(struct pulse *pulse, const struct roll_nodes *batch);
/* Writes nothing. */
void pulse_pause(struct pulse *pulse);
/* Lets the next run in at once. */
void pulse_stop(struct pulse *pulse);
