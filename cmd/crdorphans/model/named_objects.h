/* The arguments of impact: CRDs as everywhere, and objects as kubectl delete takes them. */
#pragma once

#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/owner_graph.h"

struct named_object {
    const struct resource *type;
    const char *name;
};

struct named_objects {
    VEC(struct named_object);
};

/*
 * Sorts "CRD...", "TYPE/NAME..." or "TYPE NAME..." into the names of CRDs and other objects. Words
 * that can all be read as CRDs are CRDs.
 */
bool arguments_sort(const struct crd_list *crd_list, const struct strings *arguments,
                    struct strings *crds, struct named_objects *objects, struct error *err);

/* Fails if the graph shows that the object does not exist. `namespace` is the run's. */
bool named_object_check(const struct owner_graph *graph, const struct named_object *named,
                        const char *namespace, struct error *err);
