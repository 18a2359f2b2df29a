/* A drain while it runs. What is left of it afterwards is its result. */
#pragma once

#include "cmd/safedrain/model/drain.h"
#include "common/cli/run.h"

struct drain {
    struct run *run; /* only to report to */
    struct client *client;
    const struct drain_config *config;
    const struct node_selection *selection;

    struct drain_result *result;
    struct arena *arena;        /* the result's */
    struct values node_objects; /* as they were first read */
    millis deadline;
    bool awaits_return; /* undo_all has left the cordons to bring_all_back */

    size_t first_finding; /* in the report; those before it are not this drain's */
    struct map told;      /* the findings that must not be repeated */
};
