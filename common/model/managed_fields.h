/*
 * Each entry of metadata.managedFields names the version that its manager wrote in. An entry in a
 * version that the CRD no longer has makes every server-side apply of the object fail.
 */
#pragma once

#include "common/model/crd.h"

const char *managed_entry_version(const struct value *entry);
/* "helm (v1alpha1)", for each entry in a version that `crd` lacks. */
struct strings stale_managers(struct arena *arena, const struct crd *crd,
                              const struct value *object);
