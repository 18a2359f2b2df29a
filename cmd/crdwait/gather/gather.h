/* The files of gather/ that export a single function. */
#pragma once

#include "cmd/crdwait/judge/stored_objects.h"
#include "common/kube/request.h"

/* Returns at once; the check is complete after kube_wait. NULL if there is nothing to check.
 */
struct stored_check *stored_check_start(struct arena *arena, struct client *client,
                                        struct cache *cache, const struct target *target);
