/* The turns of a roll, for real or in the forecast. */
#pragma once

#include "cmd/safedrain/act/heartbeat.h"

/* roll_batch.c: takes the nodes as far as it can, or puts a blocked node off. False to stop. */
bool roll_batch(struct drain *drain, struct pulse *pulse, struct roll_nodes nodes);
/* roll_forecast.c: plays every turn, and leaves the roll as it would end. It writes nothing. */
void roll_forecast(struct drain *drain, struct roll *roll);
