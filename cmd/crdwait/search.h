/* --search-contexts: looking for a missing CRD in the kubeconfig's other contexts. */
#pragma once

#include "cmd/crdwait/wishes.h"
#include "common/cli/run.h"
#include "common/kube/discovery.h"

struct searched_context {
    const char *name;
    struct discovery *discovery; /* NULL if the context cannot be used */
    const char *failure;
};

struct search {
    VEC(struct searched_context);
    const struct wishes *wishes; /* NULL until it has started */
};

/* Asks every context at once, each for at most a few seconds, and not past `deadline`. */
void search_start(struct search *search, struct run *run, const struct wishes *wishes,
                  const struct strings *awaited, millis deadline);
bool search_is_running(const struct search *search);
/* The contexts that serve the type, other than `own`. With no name, any type of --group. */
struct strings search_find(struct arena *arena, const struct search *search, const char *name,
                           const char *own);
/* Rewords a crd-missing finding with what was found. */
void search_explain(struct arena *arena, const struct search *search, const char *own,
                    struct finding *finding);
