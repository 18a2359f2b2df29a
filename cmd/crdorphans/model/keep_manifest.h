/*
 * helm.sh/resource-policy in a stored manifest, which is where `helm uninstall` looks for it. An
 * edit only inserts text, signed with a comment, so that removing it restores every byte.
 */
#pragma once

#include "common/data/manifest.h"

/* Any value counts. For an item of a List, Helm reads the List's annotation and not the item's. */
bool keep_is_stored(const struct document *document);
/* It is stored, and we put it there. */
bool keep_is_ours(const struct document *document);

/* Marks the CRDs with these names. One that cannot be marked safely is added to `unmarked`. */
const char *keep_add(struct arena *arena, const char *manifest, const struct strings *crds,
                     struct strings *unmarked, struct error *err);
const char *keep_remove(struct arena *arena, const char *manifest, const struct strings *crds,
                        struct error *err);
