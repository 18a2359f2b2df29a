/*
 * Each entry of metadata.managedFields names the version that its manager wrote in. An entry in a
 * version that the CRD no longer has makes every server-side apply of the object fail.
 */
#pragma once

#include "common/model/crd.h"

/* What kubectl's client-side apply has recorded on the object, or NULL. */
const struct value *last_applied_of(struct arena *arena, const struct value *object);

const char *managed_entry_version(const struct value *entry);
/* "helm (v1alpha1)", for each entry in a version that `crd` lacks. */
struct strings stale_managers(struct arena *arena, const struct crd *crd,
                              const struct value *object);
