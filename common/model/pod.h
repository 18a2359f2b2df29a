/* Whether a pod serves, and why not. */
#pragma once

#include "common/data/value.h"

/* Ready, and not terminating. */
bool pod_is_ready(const struct value *pod);
/* Succeeded or Failed. */
bool pod_is_finished(const struct value *pod);
/* What to put after the pod's name, as in "is in ImagePullBackOff: ..."; NULL if it is ready. */
const char *pod_problem(struct arena *arena, const struct value *pod);
/* Whether its logs, more than its events, would explain the problem. */
bool pod_has_crashed(const struct value *pod);
