/* One command that gets past many findings, each of which has suggested a flag of its own. */
#pragma once

#include "common/base/finding.h"

struct remedy {
    struct strings repairs;     /* flags that do no harm, such as "--surge" */
    struct strings acceptances; /* flags that accept damage, such as "--allow no-room" */
    struct strings damages;     /* what those accept, a clause each */
    size_t unsolved;            /* findings that no flag gets past */
};

void remedy_add(struct arena *arena, struct remedy *remedy, const struct finding *finding);
/* All its flags, or "". */
const char *remedy_flags(struct arena *arena, const struct remedy *remedy);
