/* Looking again before saying "drained". */
#pragma once

#include "cmd/safedrain/model/drain.h"

/* Marks the nodes whose moves all ended well, and lists their pods anew. NULL to stop. */
struct survey *verify_relist(struct drain *drain);
/* Whether `survey` has pods that no plan knows. Those that came back are reported. */
bool verify_has_latecomers(struct drain *drain, const struct survey *survey, bool is_final);
/* Waits for volumes, and prints "drained" for each node that is. */
void verify_finish(struct drain *drain, const struct survey *survey);
