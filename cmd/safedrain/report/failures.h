/* What to say when a move is slow or fails. Findings go to mover.news. */
#pragma once

#include "cmd/safedrain/act/loop.h"

/* Delays, each told once. */
void setback_blocked(struct errand *errand);
void setback_denied(struct errand *errand);
void setback_reverted(struct errand *errand);
void setback_overdue(struct errand *errand);
/* Says why the move, in whatever stage it is, has not ended well. */
void setback_failed(struct errand *errand);
void setback_returned(struct crew *crew, const struct pod *pod);
/* Why the family is short of pods. `*command` shows more. */
const char *setback_explain_shortage(const struct crew *crew, const char **command);

/* For a pod that --skip-wait-for-delete-timeout gives up on. Returns whether the node may pass. */
bool setback_skipped(struct errand *errand);
struct finding *report_returned(struct arena *arena, struct findings *findings,
                                const struct pod *pod);
