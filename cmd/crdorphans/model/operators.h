/* The cluster's roles, and the workloads that could be an operator. judge/operators.h picks. */
#pragma once

#include "common/model/operator.h"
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
    struct rbac_index rbac;
    struct operator_workloads workloads;
    bool is_whole; /* everything could be listed */
};

/* Give it roles and bindings, then workloads, then pods, then leases. */
void operator_index_add(struct operator_index *index, const struct resource *resource,
                        const struct value *object);

/*
 * The accounts that may update the type, in one of `namespaces` unless that is NULL. The first
 * gives those whose role names its group. The second gives those with a wildcard role, or with a
 * role that is meant for people.
 */
struct accounts operator_index_accounts(const struct operator_index *index,
                                        const struct resource *type,
                                        const struct strings *namespaces);
struct accounts operator_index_broad_accounts(const struct operator_index *index,
                                              const struct resource *type,
                                              const struct strings *namespaces);

bool operator_workload_is_up(const struct operator_workload *workload);
