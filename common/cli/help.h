/* --help and --version, from a plugin's tables. */
#pragma once

#include "common/cli/plugin.h"

/* `command` is NULL for the plugin as a whole. */
void help_print(const struct plugin *plugin, const struct command *command);
void version_print(const struct plugin *plugin);
