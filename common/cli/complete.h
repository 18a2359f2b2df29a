/* Tab completion from a plugin's tables, in the protocol that kubectl asks of its plugins. */
#pragma once

#include "common/cli/plugin.h"

/*
 * The last of `words` is the one being typed. Prints each candidate on a line, with a tab before
 * any description, and then ":N", which tells the shell whether to offer files. For "--flag=val",
 * a candidate is only the value. It never fails: what cannot be looked up is left out.
 */
void complete(struct run *run, const struct plugin *plugin, const struct strings *words);
