/* The flags that every command takes. */
#pragma once

#include "common/cli/options.h"
#include "common/config/connection.h"

struct general_flags {
    const char *output;
    struct strings allow;
    bool strict, quiet, help, version;
    int64_t verbosity;
};

extern const struct option general_options[];    /* into struct general_flags */
extern const struct option connection_options[]; /* into struct connection_flags */

/*
 * Adds the user's connection flags to each kubectl and helm in a suggested command, so that it
 * reaches the same cluster when it is pasted. `context` may be NULL. Secrets are never added.
 * A command that names a context of its own gets only the kubeconfig.
 */
const char *carry_flags(struct arena *arena, const char *command,
                        const struct connection_flags *flags, const char *context);
