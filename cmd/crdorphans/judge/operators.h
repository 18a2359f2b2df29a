/*
 * Who would answer a CRD's finalizers. The API has no link from a finalizer to a controller, so
 * this is an inference: an operator is whatever runs under an account that may update the
 * resources.
 */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/installers.h"
#include "common/model/rbac.h"
#include "common/model/selector.h"

/* A workload, or a pod that belongs to none. */
struct runner {
    struct object_ref ref;
    const char *uid, *account;
    struct selector selector;
    int64_t desired;
    size_t pods;            /* that have not ended; a terminating one can still act */
    const char *reconciler; /* a tool that may start it again, or NULL */
    const char *lease_holder;
    millis lease_renewed_at; /* wall time, or 0 if it holds no lease */
};

struct runners {
    VEC(struct runner *);
};

struct workforce {
    struct arena *arena;
    struct rbac rbac;
    struct rbac broad; /* the roles for people, admin and edit, into which CRDs are aggregated */
    struct runners runners;
    bool is_whole; /* everything could be listed */
};

/* Adds a finding for what it could not list. */
struct workforce *workforce_load(struct cluster *cluster, const struct resources *types);
/* Give it roles and bindings, then workloads, then pods, then leases. */
void workforce_add(struct workforce *workforce, const struct resource *resource,
                   const struct value *object);

/* Those whose role names the type, in one of `namespaces` unless that is NULL. */
struct accounts workforce_accounts(const struct workforce *workforce, const struct resource *type,
                                   const struct strings *namespaces);

/* What the resources say about their operator. A zeroed one is empty. */
struct finalized {
    struct strings namespaces; /* an operator of other namespaces is no concern of theirs */
    struct strings managers;   /* the field managers that wrote their finalizers */
};

void finalized_add(struct arena *arena, struct finalized *finalized, const char *namespace,
                   const struct value *managed_fields);

struct operators {
    struct runners named;    /* a role names the group, or it has written a finalizer */
    struct runners possible; /* they run, with a wildcard role or one that is meant for people */
    struct accounts accounts;
};

/*
 * What `operands` reaches is what the operator runs, and not the operator, though it may have
 * rights on its own resource.
 */
struct operators operators_of(const struct workforce *workforce, const struct resource *type,
                              const struct finalized *finalized, const struct forecast *operands);
bool runner_is_up(const struct runner *runner);
const char *runner_stop_command(struct arena *arena, const struct runner *runner);
/* A line for each piece of evidence. */
void operators_describe(struct arena *arena, const struct operators *operators, millis now,
                        struct strings *lines);
