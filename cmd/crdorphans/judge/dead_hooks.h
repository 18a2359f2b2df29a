/* What an admission webhook that is down refuses, and what goes once it no longer does. */
#pragma once

#include "cmd/crdorphans/model/scan.h"
#include "common/model/webhook_health.h"

struct configured_hook {
    const struct webhook_config *config;
    const struct webhook *webhook;
};

struct configured_hooks {
    VEC(struct configured_hook);
};

/* Whether a failed call never left the konnectivity tunnel, which is no fault of the webhook. */
bool says_tunnel_is_broken(const char *message);

/* The hooks that fail closed, and that no API server can call. */
struct configured_hooks scan_dead_hooks(const struct scan *scan);
/* The first that is sure to get this request, or NULL. */
const struct configured_hook *hook_refusing(const struct configured_hooks *hooks,
                                            const struct owner_graph *graph, const char *operation,
                                            const struct object *object);

/*
 * A hook that fails closed may be all that holds back a deletion with data at stake. If so, this
 * puts a warning before the finding's advice, and takes its command away.
 */
void warn_of_held_deletion(struct arena *arena, const struct owner_graph *graph,
                           const struct webhook *hook, struct finding *finding);
const char *fail_open_command(struct arena *arena, struct configured_hook hook);
/* Gives the finding the command that lets the hook fail open, unless that sets off a deletion. */
void suggest_failing_open(struct arena *arena, const struct owner_graph *graph,
                          struct configured_hook hook, struct finding *finding);
