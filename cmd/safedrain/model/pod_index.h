/*
 * Finds the few pods that a selector may match, among the many of a cluster. A label is indexed
 * when it is first asked for. Each answer may hold pods that do not match, so test them.
 */
#pragma once

#include "cmd/safedrain/model/nodes.h"

struct pod_index *pod_index_new(struct arena *arena);
/* Add a pod once. It is left out of answers while it has no node. */
void pod_index_add(struct pod_index *index, struct pod_info *pod);

/* Both append to `found`. `namespaces` is NULL for all. */
void pod_index_find_selected(struct arena *arena, struct pod_index *index,
                             const struct selector *selector, const struct strings *namespaces,
                             struct pod_infos *found);
/* The pods whose anti-affinity may select `pod`. One may come more than once. */
void pod_index_find_repelling(struct arena *arena, struct pod_index *index,
                              const struct pod_info *pod, struct pod_infos *found);

/* The namespaces to which the term is limited, or NULL if it has a namespaceSelector. */
const struct strings *term_namespaces(const struct pod_term *term);
