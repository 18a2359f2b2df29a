/* --group and -l, which choose CRDs wherever their names do. */
#pragma once

#include "cmd/crdorphans/model/crds.h"
#include "common/model/selector.h"

struct crd_choice {
    struct strings groups;
    const char *selector;
    bool may_be_none; /* labels that no CRD has are no mistake */
};

bool crd_choice_is_empty(const struct crd_choice *choice);

struct strings crd_choice_absent_groups(const struct crd_choice *choice,
                                        const struct crd_list *crd_list);

/* Fails on the mistakes that are mistakes in any cluster. */
bool crd_choice_parse(struct arena *arena, const struct crd_choice *choice, bool has_names,
                      struct selector *selector, struct error *err);

/*
 * Adds to `names`, which holds what the user typed, the CRDs that are in one of the groups and have
 * the labels. Labels that no CRD has are no error. A group without a CRD is one, but the CRDs of
 * the other groups are added even then.
 */
bool crd_choice_expand(const struct crd_choice *choice, const struct crd_list *crd_list,
                       struct strings *names, struct error *err);
