/*
 * Who would answer a CRD's finalizers. The API has no link from a finalizer to a controller, so
 * this is an inference: an operator is whatever runs under an account that may update the
 * resources.
 */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/installers.h"
#include "common/model/rbac.h"
#include "common/model/selector.h"

/* A workload, or a pod that belongs to none. */
struct operator_workload {
    struct object_ref ref;
    const char *uid, *account;
    struct selector selector;
    int64_t desired;
    size_t pods;            /* that have not ended; a terminating one can still act */
    const char *reconciler; /* a tool that may start it again, or NULL */
    const char *lease_holder;
    millis lease_renewed_at; /* wall time, or 0 if it holds no lease */
};

struct operator_workloads {
    VEC(struct operator_workload *);
};

struct operator_index {
    struct arena *arena;
    struct rbac rbac;
    struct rbac broad; /* the roles for people, admin and edit, into which CRDs are aggregated */
    struct operator_workloads workloads;
    bool is_whole; /* everything could be listed */
};

/* Give it roles and bindings, then workloads, then pods, then leases. */
void operator_index_add(struct operator_index *operator_index, const struct resource *resource,
                        const struct value *object);

/* Those whose role names the type, in one of `namespaces` unless that is NULL. */
struct accounts operator_accounts(const struct operator_index *operator_index,
                                  const struct resource *type, const struct strings *namespaces);

/* The same for wildcard roles, and for the roles that are meant for people. */
struct accounts broad_accounts(const struct operator_index *operator_index,
                               const struct resource *type, const struct strings *namespaces);

/* What the resources say about their operator. A zeroed one is empty. */
struct finalizer_evidence {
    struct strings namespaces; /* an operator of other namespaces is no concern of theirs */
    struct strings managers;   /* the field managers that wrote their finalizers */
};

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
 * rights on its own resource.
 */
struct operators operators_of(const struct operator_index *operator_index,
                              const struct resource *type,
                              const struct finalizer_evidence *evidence,
                              const struct cascade *operands);
bool operator_workload_is_up(const struct operator_workload *workload);
const char *operator_workload_stop_command(struct arena *arena,
                                           const struct operator_workload *workload);
/* A line for each piece of evidence. */
void operators_describe(struct arena *arena, const struct operators *operators, millis now,
                        struct strings *lines);
