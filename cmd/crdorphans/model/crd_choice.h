/* --group and -l, which choose CRDs wherever their names do. */
#pragma once

#include "cmd/crdorphans/model/crds.h"

struct crd_choice {
    struct strings groups;
    const char *selector;
    bool may_be_none; /* labels that no CRD has are no mistake */
};

bool crd_choice_is_empty(const struct crd_choice *choice);

/*
 * Adds to `names`, which holds what the user typed, the CRDs that are in one of the groups and have
 * the labels. A group without a CRD is an error, but labels that no CRD has are not.
 */
bool crd_choice_expand(const struct crd_choice *choice, const struct crd_list *crd_list,
                       struct strings *names, struct error *err);
