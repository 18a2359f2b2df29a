/* Reading a workload's owner again during a wait, since it may have been scaled or deleted. */
#pragma once

#include "cmd/safedrain/model/progress.h"
#include "common/kube/request.h"

#define OWNER_POLL_PAUSE (2 * SECOND)

struct owner_poll {
    struct arena *arena;
    struct workload_progress *workload; /* each reply updates it */
    struct kube_call *call;
    millis next_at; /* 0 before the first poll */
};

/* Does nothing while a read is under way, or if the owner could not be read at the start. */
void owner_poll_send(struct client *client, struct owner_poll *poll, millis next_at);
void owner_poll_cancel(struct owner_poll *poll);
