/*
 * Nothing links a custom owner to its operator. The operator is taken to be what runs as an account
 * that may both watch the owner's type and create pods. This holds for the whole cluster, so it is
 * worked out once for all plans of a state.
 */
#pragma once

#include "cmd/safedrain/model/plan.h"
#include "common/model/operator.h"

struct deployed {
    VEC(const struct workload *);
};

/* Who may operate one type in one namespace. */
struct suspects {
    const struct label *label; /* of a known operator's pods, or NULL */
    struct deployed labelled;

    struct accounts accounts;
    struct deployed permitted; /* what runs as those accounts */
    bool is_weak_guess;
    struct accounts admins; /* only if there are no `accounts`; any of them might be it */

    const struct read_result *failure; /* NULL if all lists were read */
};

/* For a workload whose custom owner is present. */
const struct suspects *suspects_for(struct cluster_state *state,
                                    const struct workload_plan *workload);
