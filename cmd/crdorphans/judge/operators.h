/*
 * Who would remove a CRD's finalizers. The API has no link from a finalizer to a controller, so
 * this is an inference: an operator is whatever runs under an account that may update the
 * resources.
 */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/operators.h"

void finalizer_evidence_add(struct arena *arena, struct finalizer_evidence *evidence,
                            const char *namespace, const struct value *managed_fields);

struct operators {
    struct operator_workloads named; /* a role names the group, or it has written a finalizer */
    struct operator_workloads
        possible; /* they run, with a wildcard role or one that is meant for people */
    struct accounts accounts;
};

/*
 * What `operands` reaches is what the operator runs, and not the operator, though it may have
 * permissions on its own resource.
 */
struct operators operators_of(const struct operator_index *index, const struct resource *type,
                              const struct finalizer_evidence *evidence,
                              const struct cascade *operands);
const char *operator_workload_stop_command(struct arena *arena,
                                           const struct operator_workload *workload);
/* For an operator that runs, and for one that is stopped. `task` is "rescue" or "restore". */
void advise_stopping(struct arena *arena, const struct operator_workload *workload,
                     const char *task, struct finding *finding);
void check_operator_stays_stopped(struct arena *arena, const struct operator_workload *workload,
                                  const char *task, struct findings *findings);
/* A line for each piece of evidence. */
void operators_describe(struct arena *arena, const struct operators *operators, millis now,
                        struct strings *lines);
