/* The kubeconfig's other contexts, for --search-contexts and --controller-context. */
#pragma once

#include "cmd/crdwait/model/targets.h"
#include "common/cli/run.h"
#include "common/kube/discovery.h"

struct searched_context {
    const char *name;
    struct client *client; /* NULL if the context cannot be used */
    const char *failure;   /* why it cannot */
    struct discovery *discovery;
};

struct search {
    VEC(struct searched_context);
    bool started;
};

/* Asks every context at once, each for at most a few seconds, and not past `deadline`. */
void search_start(struct search *search, struct run *run, const struct strings *awaited,
                  millis deadline);
bool search_is_running(const struct search *search);
/* The contexts that serve the type, other than `own`. */
struct strings search_find(struct arena *arena, const struct search *search, struct sought sought,
                           const char *own);
/* Why the context has not answered, or NULL if it has. */
const char *searched_context_failure(const struct searched_context *context);

/* The client of --controller-context, or NULL without that flag. Call it after run_connect. */
bool connect_to_controller(struct run *run, const struct wait_spec *spec, struct client **client);
