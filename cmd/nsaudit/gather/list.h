/* Reading a cluster into an inventory. */
#pragma once

#include "cmd/nsaudit/model/index.h"
#include "common/cli/run.h"

struct scope {
    const char *namespace; /* NULL for the whole cluster */
    const char *release;   /* NULL for all that is in the namespace */
};

/*
 * The objects in scope, whatever may point at them, and the targets of both. What could not be
 * listed is added to `gaps`. It reports a failure that leaves nothing to judge, and gives NULL.
 */
struct inventory *survey_cluster(struct run *run, struct client *client, struct scope scope,
                                 struct findings *gaps);
