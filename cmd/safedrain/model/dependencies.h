/* The objects without which a new pod cannot start. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"

struct dependency {
    const struct resource *resource; /* ConfigMaps, Secrets or claims */
    const char *namespace, *name;
    const char *key;   /* NULL if the object alone will do */
    bool is_recreated; /* a StatefulSet makes this claim again if it is absent */
};

struct dependencies {
    VEC(struct dependency);
    bool are_guessed; /* they are the old pod's, and its owner may give the new pod others */
};

/* What the replacement of `old` requires. `object` is what `old` was made from. */
struct dependencies dependencies_of(struct arena *arena, const struct cluster_state *state,
                                    const struct pod *old, const struct value *object);
/* Where the snapshot keeps it. */
struct read_key dependency_key(const struct dependency *dependency);
/* What the snapshot keeps of a ConfigMap or Secret: the names of its keys, and no value. */
struct value *dependency_summary(struct arena *arena, const struct value *object);
bool dependency_has_key(const struct value *summary, const char *key);
