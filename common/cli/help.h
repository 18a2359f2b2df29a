/* --help and --version, from a plugin's tables. */
#pragma once

#include "common/cli/plugin.h"

/* `command` is NULL for the plugin as a whole. */
void help_print(const struct plugin *plugin, const struct command *command);
void version_print(const struct plugin *plugin);

/* For the manual too. "-f, --filename FILE". */
const char *option_synopsis(struct arena *arena, const struct option *option);
/* Its help, its values and its default. */
const char *option_description(struct arena *arena, const struct command *command,
                               const struct option *option);
/* What follows "kubectl": "crdorphans scan", or "crdwait". */
const char *command_title(struct arena *arena, const struct plugin *plugin,
                          const struct command *command);
