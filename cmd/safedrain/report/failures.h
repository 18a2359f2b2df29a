/* What to say when a pod is slow to move, or fails to. Findings go to turn->news. */
#pragma once

#include "cmd/safedrain/report/turn.h"

/* Delays. */
void report_blocked(struct turn *turn, const struct pod_progress *pod);
void report_denied(struct turn *turn, const struct pod_progress *pod);
void report_overdue(struct turn *turn, const struct pod_progress *pod);
/* For a pod that its review holds, for up to `limit`. */
void report_refusal_holds(struct turn *turn, const struct pod_progress *pod, millis limit);

/* Why pods do not leave their Services first. A drain says each of these once. */
void report_slices_unread(struct turn *turn, const struct watch_cache *slices);
void report_not_withdrawn(struct turn *turn, const struct kube_reply *reply);

/* For a pod that --skip-wait-for-delete-timeout gives up on: one of these two. */
void report_skipped(struct turn *turn, const struct pod_progress *pod);
void report_name_held(struct turn *turn, const struct pod_progress *pod, const struct value *node);

void report_surge_reverted(struct turn *turn, const struct pod_progress *pod);
/* Says why the pod, in whatever stage it is, has not ended well. */
void report_failed(struct turn *turn, const struct drain_progress *progress,
                   const struct pod_progress *pod);

/* For a new pod on a drained node. */
struct finding *report_returned(struct arena *arena, struct findings *findings,
                                const struct pod *pod);
/* The same where it stops a workload. */
void report_member_returned(struct turn *turn, const struct workload_progress *workload,
                            const struct pod *pod);

/* Why a workload is short of pods. */
struct shortage {
    const char *reason;
    const char *command; /* that shows more */
};

struct shortage explain_shortage(const struct turn *turn, const struct workload_progress *workload);
