/*
 * What is known of one cluster. Judges do no I/O: they ask for a collection here, and one that is
 * not known yet marks the judgement as incomplete. cluster.c then loads what was asked for, and
 * has them judge again. So a run reads only what its answer depends on.
 */
#pragma once

#include "cmd/crdwait/model/spec.h"
#include "common/kube/discovery.h"
#include "common/kube/watch_cache.h"

/* The items of a collection, by its resource. Others are as in common/kube. */
struct live_crd { /* CRDS */
    struct crd crd;
    const char *resource_version;
    struct map schemas;     /* JSON text by version, which is a tenth of the size of the tree */
    const char *difference; /* the first path at which it is not the CRD in the user's file */
};

struct metadata { /* any query that is metadata_only */
    const char *namespace, *name, *resource_version;
    struct labels labels;
    struct strings finalizers;
    bool terminating;
};

struct live_config { /* MUTATING_WEBHOOKS and VALIDATING_WEBHOOKS */
    struct webhook_config config;
    const char *resource_version;
};

struct api_service {                /* API_SERVICES */
    struct webhook_address address; /* no Service if the API server itself serves it */
    bool available;
    const char *reason, *message;
};

struct pod_state { /* PODS */
    const char *name, *problem;
    bool crashed, leaving;
};

struct collection {
    struct query query;
    enum {
        COLLECTION_LOADING,
        COLLECTION_KNOWN,
        COLLECTION_UNREADABLE
    } state;
    int status; /* these two say why it is unreadable */
    const char *failure;
    struct map objects; /* empty unless it is known */

    const struct wait_spec *spec;
    struct watch_cache *watch_cache;
    const char *loaded_at_version; /* see cluster.c */
};

struct cache {
    struct arena *arena;
    const struct wait_spec *spec;
    const char *description; /* of the context and server */
    const char *namespace;   /* -n, or the context's */
    const struct discovery *discovery;
    struct map collections;
    millis wall_time;

    /* Set while judging. */
    bool incomplete, wants_discovery;
};

const struct collection *cache_get(struct cache *cache, struct query query);
/* The item of a query for one name, or NULL. */
const void *collection_only(const struct collection *collection);
/* "you may not list pods in namespace shop", or the server's message. */
const char *collection_problem(struct arena *arena, const struct collection *collection);
/* A watch_cache_convert, whose context is the collection. */
void *collection_convert(struct arena *arena, const struct value *object, void *context);

static inline const struct collection *cache_crd_index(struct cache *cache)
{
    return cache_get(cache, (struct query){&CRDS, .metadata_only = true});
}
