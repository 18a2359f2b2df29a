/* Carries out the plan of --apply: a turn of the judges after each event, and then what they say.
 */
#pragma once

#include "cmd/crdwait/gates.h"
#include "cmd/crdwait/gather/watch.h"

/* Adds to `findings`, in the run's arena, why any step is left over. */
void apply_steps(struct gates *gates, struct watcher *watcher, struct bundle *bundle,
                 const struct apply_flags *flags, struct findings *findings);
