/* A plugin is a table of commands and a table of finding codes. plugin_main does the rest. */
#pragma once

#include "common/cli/run.h"

struct example {
    const char *purpose, *command; /* the command in full, from "kubectl" */
};

/* Every list here ends with a zeroed row or NULL. */
struct command {
    const char *name; /* NULL in a plugin without subcommands */
    const char *summary;
    const char *const *usage; /* forms of what follows "kubectl PLUGIN COMMAND" */
    const struct example *examples;
    const struct option *options;
    size_t options_size;        /* of the struct behind run->options */
    const char *const *formats; /* for -o, beside text and json */
    enum completion arguments;
    const char *passes_on; /* the program that the words after "--" are for, if any */
    void (*run)(struct run *run);
};

struct plugin {
    const char *name, *summary;
    const struct command *const *commands; /* the first runs when none is named */
    const struct finding_type *const *finding_types;
    const char *exit_codes[3]; /* what 0, 1 and 2 mean, in a few words each */
};

int plugin_main(const struct plugin *plugin, int argc, char **argv);
