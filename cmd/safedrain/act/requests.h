/* The requests of a move. Their replies change its stage, and nothing else. */
#pragma once

#include "cmd/safedrain/act/loop.h"

void errand_enter(struct errand *errand, enum stage stage);
void errand_evict(struct errand *errand);
/* Starts a surge. */
void errand_release(struct errand *errand);
/* Fetches the pod's latest warning into last_event. */
void errand_read_events(struct errand *errand);
void errand_cancel(struct errand *errand);
/* Reads the workload again, since it may have been scaled, deleted or finished. */
void crew_recheck(struct crew *crew);
