/* What a new pod asks of a node, and the tests that depend on the node alone. */
#pragma once

#include "cmd/safedrain/model/nodes.h"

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

struct pod_constraints {
    struct pod_info pod;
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

struct pod_constraints constraints_from(struct arena *arena, const struct value *pod);
/* constraints_from adds only the hard spreads. */
void constraints_add_spreads(struct arena *arena, struct pod_constraints *constraints,
                             const struct value *pod, const char *when_unsatisfiable);
void constraints_add_volume(struct arena *arena, struct pod_constraints *constraints,
                            const struct value *volume);

bool constraints_select(const struct pod_constraints *constraints, const struct node_info *node);
/* The first volume that `node` cannot reach, or NULL. */
const char *constraints_unreachable_volume(const struct pod_constraints *constraints,
                                           const struct node_info *node);
/* The first taint that keeps it away, or NULL. */
const struct taint *constraints_untolerated(const struct pod_constraints *constraints,
                                            const struct node_info *node);
/* It passes the three tests above, but for a cordon. */
bool constraints_suit(const struct pod_constraints *constraints, const struct node_info *node);
bool constraints_tolerate_cordon(const struct pod_constraints *constraints);
/* Whether it asks for particular machines, so that no new node could serve. */
bool constraints_name_a_machine(const struct pod_constraints *constraints);
