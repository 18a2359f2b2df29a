/* What main.c calls once it has read the command line. */
#pragma once

#include "cmd/crdwait/model/spec.h"
#include "common/cli/run.h"

/* Connects to each context, waits in all of them under one deadline, and reports. */
void wait_in_contexts(struct run *run, const struct wait_spec *spec);
/* The same in one cluster, for a caller that has connected already. */
void wait_with_client(struct run *run, const struct wait_spec *spec, struct client *client);
