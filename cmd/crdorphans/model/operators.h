/* The cluster's roles, and the workloads that could be an operator. judge/operators.h picks. */
#pragma once

#include "cmd/crdorphans/model/known_tools.h"
#include "common/model/operator.h"
#include "common/model/selector.h"

extern const struct resource CRON_JOBS;

/* A workload, or a pod that belongs to none. */
struct operator_workload {
    struct object_ref ref;
    const char *uid, *account;
    struct selector selector;
    int64_t desired;
    size_t pods;                          /* that have not ended; a terminating one can still act */
    const char *reconciler;               /* a tool that may start it again, or NULL */
    const char *owner_group, *owner_kind; /* of its first owner, or NULL */
    const struct general_tool *tool;      /* or NULL */
    const char *lease_holder;
    millis lease_renewed_at; /* wall time, or 0 if it holds no lease */
};

struct operator_workloads {
    VEC(struct operator_workload *);
};

/* What the resources say about their operator. A zeroed one is empty. */
struct finalizer_evidence {
    struct strings namespaces; /* an operator of other namespaces is no concern of theirs */
    struct strings managers;   /* the field managers that wrote their finalizers */
    const char *status_writer; /* the controller that last wrote a status, or NULL */
    millis status_written_at;  /* wall time */
};

struct operator_index {
    struct arena *arena;
    struct rbac_index rbac;
    struct rbac narrow_roles;     /* without those that give people a view of everything */
    struct rbac roles_by_name;    /* only the rules for single objects, which `rbac` lacks */
    struct rbac outside_bindings; /* to users and groups, as accounts without a namespace */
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

/* All who have to do with a type. A role of `writers` or `readers` names its group. */
struct type_users {
    struct accounts writers; /* of the resources, or only of their status */
    struct accounts readers;
    struct accounts broad_writers;
    struct accounts by_name;   /* with a role for single resources, such as a singleton */
    struct accounts outsiders; /* users and groups with what only a controller needs */
};

struct type_users operator_index_users(const struct operator_index *index,
                                       const struct resource *type,
                                       const struct strings *namespaces);

bool operator_workload_runs_as(const struct operator_workload *workload,
                               const struct accounts *accounts);
bool operator_workload_is_up(const struct operator_workload *workload);
