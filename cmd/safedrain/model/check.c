#include "cmd/safedrain/model/check.h"

const char *node_verdict_name(enum node_verdict verdict)
{
    static const char *const names[] = {
        [NODE_OK] = "ok",
        [NODE_NEEDS_FLAGS] = "needs-flags",
        [NODE_BLOCKED] = "blocked",
    };
    return names[verdict];
}
