/* From files, a release and names to a spec. Each function that returns false has reported why. */
#pragma once

#include "cmd/crdwait/model/spec.h"
#include "common/cli/run.h"

/* -f and -k. */
bool read_files(struct run *run, struct documents *documents);
/* --release: its manifest, and its chart's crds/. */
bool read_release(struct run *run, struct client *client, struct documents *documents);

/* --expect-denied, --controller and the arguments. */
bool add_denied_and_names(struct run *run, struct wait_spec *spec);
/* The documents and all of the above. It fails if that leaves nothing to wait for. */
bool add_wanted(struct run *run, struct wait_spec *spec, const struct documents *documents);
