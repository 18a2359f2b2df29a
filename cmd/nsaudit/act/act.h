/* The writes of --fix. Both report their own failures, and stop at a signal. */
#pragma once

#include "cmd/nsaudit/judge/fix_patches.h"
#include "cmd/nsaudit/judge/fix_text.h"
#include "common/cli/run.h"

/* patch.c: sends each patch in turn, and sets its `applied`. It is safe to repeat. */
void apply_patches(struct run *run, struct client *client, struct patches *patches);

/* files.c: replaces each file of `before` whose counterpart in `after` is another source. */
bool replace_files(struct run *run, const struct sources *before, const struct sources *after);
