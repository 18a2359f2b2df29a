/* Which command a command line names, and with which flags. Running and completing share it. */
#pragma once

#include "common/cli/plugin.h"

struct invocation {
    const struct command *named;   /* NULL if no subcommand was given */
    const struct command *command; /* the named one, or the plugin's first */
    struct command_line line;
    bool valid;
    struct error mistake;
};

/* Fills in the run's options, flags and arguments as far as it can, even after a mistake. */
struct invocation invocation_parse(struct run *run, const struct plugin *plugin,
                                   const struct strings *words);

/* What -o takes. */
struct strings command_formats(struct arena *arena, const struct command *command);
/* All that the flag takes; none if it takes any text. */
struct strings option_values(struct arena *arena, const struct command *command,
                             const struct option *option);
