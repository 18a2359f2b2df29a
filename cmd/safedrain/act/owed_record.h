/* Keeping each node's record of debts. --like-kubectl keeps none. Each reports its own failure. */
#pragma once

#include "cmd/safedrain/model/drain.h"

/* Takes over what earlier runs still owe, and says so among the plan's findings. */
void ledger_open(struct drain *drain, struct plan *plan);
/* After the first census and before any eviction. Steps the loop. False if the drain must stop. */
bool ledger_write(struct drain *drain, const struct plan *plan);
/* Removes the record, if the node has one. */
void ledger_close(struct drain *drain, struct target *target);
