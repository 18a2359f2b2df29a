/*
 * Whether an operator serves a CRD. People delete what has none, so "none found" is the answer only
 * if all could be read, and nothing that runs or could be started has a claim to the resources.
 */
#pragma once

#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/model/crds.h"

/* In rising order: a set of CRDs has the highest state of its members. */
enum operator_state {
    OPERATOR_IS_NONE_FOUND,
    OPERATOR_IS_UNKNOWN,
    OPERATOR_IS_STOPPED,
    OPERATOR_IS_RUNNING,
};

/* A zeroed one is that of no CRD. */
struct operator_verdict {
    enum operator_state state;
    struct operator_workloads workloads; /* those that run, are stopped, or may be the operator */
    struct strings reasons;              /* a line each */
};

/*
 * `index` is from operator_index_load_wide. `operands` is what the resources own, directly or not,
 * or NULL to go by a workload's own owner.
 */
struct operator_verdict judge_operator(const struct operator_index *index,
                                       const struct resource *type,
                                       const struct finalizer_evidence *evidence,
                                       const struct cascade *operands);
void operator_verdict_add(struct arena *arena, struct operator_verdict *all,
                          const struct operator_verdict *one);
/* Judges one more CRD, by roles alone. */
void operator_verdict_add_crd(const struct operator_index *index, struct operator_verdict *all,
                              const struct crd_entry *crd);
/* "running", "stopped", "none found" or "unknown". */
const char *operator_state_name(enum operator_state state);

/* A controller wrote a status minutes ago. If none is found, it may run outside the cluster. */
bool status_is_fresh(const struct finalizer_evidence *evidence, millis now);
