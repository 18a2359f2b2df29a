/* Who recreates a pod, and the workload that it belongs to. Owners are looked up by UID. */
#pragma once

#include "cmd/safedrain/judge/plan.h"

/* Whether it is the pod of a DaemonSet that exists, or may. */
bool ownership_keeps_in_place(struct plan *plan, const struct move *move);
/* Sets move->family. */
void ownership_join_family(struct plan *plan, struct move *move);
/* Reports a pod that nothing recreates, or lets it go if the user has agreed. */
void ownership_judge(struct plan *plan, struct move *move);
