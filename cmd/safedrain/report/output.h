/* The two streams of a drain: kubectl's lines on stdout, and findings on stderr. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/model/remedy.h"

/* Neither -o json nor --quiet. */
bool drain_is_talkative(const struct drain *drain);
/* One of kubectl's lines. */
PRINTF_LIKE(2, 3) void drain_say(const struct drain *drain, const char *format, ...);
/* Reports findings at once, and empties the list. A drain says nothing twice. */
void drain_tell(struct drain *drain, struct findings *findings);
/* The same for a delay that may yet end well, which --strict must not make a failure. */
void drain_tell_delay(struct drain *drain, struct findings *findings);

/* Those of `findings` that would refuse the drain, after --allow and --strict. */
struct findings drain_blockers(const struct drain *drain, const struct findings *findings);

/* These go by what this drain has reported, and not by what the run reported before it. */
struct remedy drain_remedy(const struct drain *drain);
int drain_exit_code(const struct drain *drain);
bool drain_has_failed(const struct drain *drain);
