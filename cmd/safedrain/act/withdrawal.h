/*
 * Taking a pod out of its Services before its eviction. A kubelet stops a pod while proxies still
 * send it requests, so the pod is first marked as not Ready, and evicted once they have heard:
 *
 *   a dry run of the eviction -> Ready=False -> its EndpointSlices agree -> --endpoint-wait
 */
#pragma once

#include "cmd/safedrain/act/loop.h"

/* For a pod that pacing lets go: whether it must wait all the same. */
bool withdrawal_delays(struct drain_loop *loop, const struct pod_task *task);
/* Sends the dry run. Returns false for a pod that is simply to be evicted. */
bool withdrawal_start(struct drain_loop *loop, struct pod_task *task);

enum withdrawal_state {
    WITHDRAWAL_UNDER_WAY,
    WITHDRAWAL_COMPLETE,
    WITHDRAWAL_CALLED_OFF,
};

enum withdrawal_state withdrawal_advance(struct drain_loop *loop, struct pod_task *task);

/* Makes each withdrawn pod that is not being evicted Ready again. It steps the event loop. */
void withdrawal_restore_idle(struct drain_loop *loop);
/* The same for all that are left when the loop ends, also after a signal or the --timeout. */
void withdrawal_restore_all(struct drain_loop *loop);
