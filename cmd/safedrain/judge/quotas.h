/* Whether a ResourceQuota lets a replacement in, once the old pod no longer counts. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"

struct quota_verdict {
    const char *quota;     /* one that has no room for both pods at once, or NULL */
    const char *shortfall; /* set if it has none even for the new one alone */
};

/* `refusal` is the server's answer to a dry run, or NULL. It covers the quotas with scopes. */
struct quota_verdict quotas_judge(struct arena *arena, const struct objects *quotas,
                                  const char *refusal, const struct value *old,
                                  const struct value *new);
