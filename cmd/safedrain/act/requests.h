/* The requests that serve one pod. Their replies change that pod's progress, and nothing else. */
#pragma once

#include "cmd/safedrain/act/loop.h"

void send_eviction(struct drain_loop *loop, struct pod_task *task);
/* A dry run of the eviction. If that passes, the pod goes back to waiting for its review. */
void send_budget_probe(struct drain_loop *loop, struct pod_task *task);
/* The first two steps of withdrawal.h. */
void send_dry_eviction(struct drain_loop *loop, struct pod_task *task);
void send_withdrawal(struct drain_loop *loop, struct pod_task *task);
void start_surge(struct drain_loop *loop, struct pod_task *task);
/* Fetches the pod's last_warning, once. */
void read_warnings(struct drain_loop *loop, struct pod_task *task);
void cancel_requests(struct pod_task *task);
