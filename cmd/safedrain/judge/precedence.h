/* Which workloads move before which: webhooks, operators and crowded pods first, helpers last. */
#pragma once

#include "cmd/safedrain/model/progress.h"

/* Why the pod must wait for other workloads, or WAIT_NONE. */
enum wait_reason pacing_among_workloads(const struct drain_progress *progress,
                                        const struct pod_progress *pod, millis now);
