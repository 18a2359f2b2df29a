/* --apply: stores a bundle in an order that works, and then waits for it. */
#pragma once

#include "cmd/crdwait/model/bundle.h"
#include "common/cli/run.h"

/* `spec` holds what the flags and names ask for. The bundle is added to it for the last wait. */
void apply_bundle(struct run *run, struct wait_spec *spec, const struct apply_flags *flags,
                  const struct documents *input);
