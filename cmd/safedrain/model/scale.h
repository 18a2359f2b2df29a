/* How many pods a custom owner keeps, by its scale subresource or by the usual fields. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"

struct scale {
    bool is_known; /* otherwise the rest is unset */
    int64_t replicas;
    bool is_subresource;
    bool is_in_spec; /* spec.replicas holds that number */
    bool has_selector;
    struct selector selector; /* matches every pod unless `has_selector` */
};

/* Where the snapshot keeps an owner's scale subresource. */
struct read_key scale_key(const struct owner_ref *owner, const char *namespace);
struct scale scale_of(struct arena *arena, const struct cluster_state *state, struct owner owner,
                      const char *namespace);
