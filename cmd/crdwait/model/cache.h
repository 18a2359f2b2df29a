/*
 * What is known of one cluster. Judges do no I/O: they ask for a collection here, and one that is
 * not known yet marks the judgement as incomplete. gather/watch.c then loads what was asked for,
 * and the judges run again. So a run reads only what its answer depends on.
 */
#pragma once

#include "cmd/crdwait/model/crd_diff.h"
#include "cmd/crdwait/model/spec.h"
#include "common/model/api_types.h"
#include "common/model/operator.h"
#include "common/model/snapshot.h"

/* The items of a collection, by its resource. Other resources give structs of common/model. */
struct live_crd { /* CRDS */
    struct crd crd;
    const char *resource_version;
    struct map schemas; /* by version, as JSON text, which is a tenth of the size of a tree */
    struct crd_difference difference; /* from the CRD in the user's file */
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
    millis ready_at;         /* on the wall clock; 0 if it is not ready */
    const char *workload;    /* "deployment/manager"; "pod/NAME" if nothing controls it */
    struct strings programs; /* its images, without their tags */
    struct strings ports;    /* the numbers and names that its containers declare */
};

struct collection {
    struct query query;
    bool is_loading;
    struct read_result read; /* says whether it failed and why, but holds no items */
    struct map objects;      /* empty unless it is known */

    const struct wait_spec *spec;
};

struct cache {
    struct arena *arena;
    const struct wait_spec *spec;
    const char *description; /* of the context and server */
    const char *namespace;   /* -n, or the context's */
    const struct discovery *discovery;
    struct map collections;
    millis wall_time;

    /* Set by the judges. */
    bool incomplete, wants_discovery;
};

const struct collection *cache_get(struct cache *cache, struct query query);
/* The metadata of all CRDs. */
const struct collection *cache_crd_index(struct cache *cache);
const struct collection *cache_crd(struct cache *cache, const char *name);
const struct collection *cache_api_service(struct arena *scratch, struct cache *cache,
                                           const char *group, const char *version);
/* Admission policies, each as a struct webhook. NULL if the server does not offer the type. */
const struct collection *cache_policies(struct cache *cache, const char *plural);
/* The metadata of one namespace, or of all if `name` is NULL. */
const struct collection *cache_namespaces(struct cache *cache, const char *name);

/* Adds the cluster's roles and bindings to `index`. */
void cache_index_rbac(struct arena *arena, struct cache *cache, struct rbac_index *index);

/* The item of a query for one name, or NULL. */
const void *collection_only(const struct collection *collection);
/* It has been read, so an object that it lacks does not exist. */
bool collection_is_known(const struct collection *collection);
/* A watch_cache_convert, whose context is the collection. */
void *collection_convert(struct arena *arena, const struct value *object, void *context);
