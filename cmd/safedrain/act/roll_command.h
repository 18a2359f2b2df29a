/* Running the command of --exec. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/model/roll.h"
#include "common/base/process.h"

struct node_command {
    struct roll_node *node;
    struct process process;
    struct child *child; /* NULL once it has exited */
    bool is_handled;
};

struct node_commands {
    struct arena *arena;
    VEC(struct node_command *);
    millis signalled_at;
};

void command_start(const struct drain *drain, struct node_commands *commands,
                   struct roll_node *node);
/*
 * Shows what the commands print, and steps the event loop, until one has ended. NULL once each has
 * been returned. A signal is passed on to them, and one that does not end soon is left running.
 */
const struct node_command *commands_next_ended(const struct drain *drain,
                                               struct node_commands *commands);
