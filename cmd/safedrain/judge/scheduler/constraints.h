/* What a new pod asks of a node, and the tests that depend on the node alone. */
#pragma once

#include "cmd/safedrain/model/nodes.h"

#define CORDON_TAINT "node.kubernetes.io/unschedulable"

struct node_term {
    struct selector labels, fields;
};

/* One of its terms must hold, if it has any. */
struct node_rule {
    VEC(struct node_term);
    const char *volume; /* the PersistentVolume that it comes from, or NULL */
    bool is_local_disk;
};

struct toleration {
    const char *key, *operation, *value, *effect;
};

struct spread {
    const char *topology_key;
    struct selector selector;
    int64_t max_skew, min_domains;
    bool honours_affinity, honours_taints;
};

struct needs {
    struct occupant pod;
    const char *node_name;
    struct selector node_selector;
    struct node_rule node_affinity;
    struct {
        VEC(struct node_rule);
    } volumes;
    struct {
        VEC(struct toleration);
    } tolerations;
    struct pod_terms affinity;
    struct {
        VEC(struct spread);
    } spreads;
    bool may_preempt;
    const char *unknown; /* why the default scheduler's rules do not settle it, or NULL */
};

struct needs needs_from(struct arena *arena, const struct value *pod);
void needs_add_volume(struct arena *arena, struct needs *needs, const struct value *volume);

bool needs_select(const struct needs *needs, const struct host *host);
/* The first volume that `host` cannot reach, or NULL. */
const char *needs_unreachable_volume(const struct needs *needs, const struct host *host);
/* The first taint that keeps it away, or NULL. */
const struct taint *needs_untolerated(const struct needs *needs, const struct host *host);
bool needs_tolerate_cordon(const struct needs *needs);
/* Whether it asks for particular machines, so that no new node could serve. */
bool needs_name_a_machine(const struct needs *needs);
