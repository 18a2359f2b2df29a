/* Where an object keeps its pod, and what that pod uses. A Pod is its own template. */
#pragma once

#include "common/data/value.h"

/* "spec.template", or "" for a Pod; NULL if the object runs no pods. */
const char *pod_template_path(const char *kind, const struct value *object);
/* The value at that path, or NULL. */
const struct value *pod_template_of(const char *kind, const struct value *object);

/* The rest take a Pod or a template. The result lives as long as `pod`. */
const char *pod_service_account(const struct value *pod);
/* The names of the claims that it mounts; `with_ephemeral` adds those that go with the pod. */
struct strings pod_claims(struct arena *arena, const struct value *pod, bool with_ephemeral);
