/* Reference text from a plugin's tables, for the build to install or put in docs/. */
#pragma once

#include "common/cli/plugin.h"

/* The manual page, in roff. */
void manual_print(const struct plugin *plugin);
/*
 * A line of tab-separated fields for each finding code: the plugin's name or "shared", the code,
 * the severity, "unchecked" or "-", "cannot be allowed" or "-", the meaning and the remedy.
 */
void codes_print(const struct plugin *plugin);
