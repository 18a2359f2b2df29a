/* One turn of a loop that waits on the cluster: its time, what it sees, and what it has to say. */
#pragma once

#include "cmd/safedrain/gather/watch.h"

struct turn {
    millis now;
    struct watches *watches;
    struct arena *scratch; /* is reset after each turn */
    struct findings news;  /* in `scratch` */
};

/* progress.c: a line for each workload, under the overall count. */
void show_progress(const struct turn *turn, const struct drain_progress *progress,
                   millis started_at);
