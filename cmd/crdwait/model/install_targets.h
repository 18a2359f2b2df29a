/* What a file holds besides CRDs and custom resources: built-in objects, webhooks and APIServices.
 */
#pragma once

#include "cmd/crdwait/model/webhooks.h"

/* Appends to the targets of targets_resolve. The cache must have discovery. */
void add_install_targets(struct arena *arena, struct cache *cache,
                         const struct live_configs *configs, struct targets *targets);
