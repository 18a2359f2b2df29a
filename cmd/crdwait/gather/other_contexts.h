/* --search-contexts: looking for a missing CRD in the kubeconfig's other contexts. */
#pragma once

#include "common/cli/run.h"
#include "common/kube/discovery.h"

struct searched_context {
    const char *name;
    struct discovery *discovery; /* NULL if the context cannot be used */
    const char *failure;
};

struct search {
    VEC(struct searched_context);
    bool started;
};

/* One type, or any of a group. Neither for -l and --all, which discovery cannot answer. */
struct sought {
    const char *name, *group;
};

/* Asks every context at once, each for at most a few seconds, and not past `deadline`. */
void search_start(struct search *search, struct run *run, const struct strings *awaited,
                  millis deadline);
bool search_is_running(const struct search *search);
/* The contexts that serve it, other than `own`. */
struct strings search_find(struct arena *arena, const struct search *search, struct sought sought,
                           const char *own);
/* Rewords a crd-missing finding with what was found. */
void search_explain(struct arena *arena, const struct search *search, struct sought sought,
                    const char *own, struct finding *finding);
