/* PodDisruptionBudgets: which pods they cover, and what would open one that is closed. */
#pragma once

#include "cmd/safedrain/model/pod.h"

struct budget {
    const char *namespace, *name;
    struct selector selector;
    int64_t allowed, healthy, needed, expected;
    bool frees_unready;       /* unhealthyPodEvictionPolicy: AlwaysAllow */
    bool needs_scale;         /* it is a percentage, or a maxUnavailable */
    bool is_current;          /* its status has caught up with its spec */
    bool is_operated;         /* an operator keeps it, and may open it once the node is cordoned */
    const char *sync_failure; /* why its controller cannot work it out, or NULL */
};

struct budgets {
    VEC(const struct budget *);
};

struct budget *budget_from(struct arena *arena, const struct value *object);
struct object_ref budget_ref(const struct budget *budget);
/* Whether the server would consult it to evict this pod. */
bool budget_covers(const struct budget *budget, const struct pod *pod);
/* Whether the budget would now let a pod that it covers go. */
bool budget_admits(const struct budget *budget, const struct pod *pod);
/* Accepts NULL. A budget that is lax, or that other workloads can meet, guards no last pod. */
bool budget_guards(const struct budget *budget, bool is_last, int64_t replicas);
/* Adds a finding with its numbers and the fix. */
struct finding *budget_report(struct arena *arena, struct findings *findings,
                              const struct finding_type *type, const struct budget *budget,
                              const struct pod *pod);
