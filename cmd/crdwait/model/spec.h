/* What the user is waiting for, from arguments, flags and files. It is the same in every cluster.
 */
#pragma once

#include "common/data/manifest.h"
#include "common/model/crd.h"

/* Each includes those before it, but for the last. */
enum stage {
    STAGE_ESTABLISHED,
    STAGE_SERVED,
    STAGE_ADMITTED,
    STAGE_READY,
    STAGE_DELETED
};
extern const char *const stage_names[];

/* A custom resource from -f or --expect-denied. */
struct user_object {
    const struct value *object;
    struct location location;
    const char *version, *namespace; /* the namespace is NULL if the object has none */
    bool must_be_denied;
};

/* One type, as it was asked for: by a typed name, by its CRD in a file, or by a sample's kind. */
struct wanted_type {
    const char *typed;
    const char *group, *kind; /* from a file */
    const struct document *crd_document;
    const char *crd_name; /* of `definition` */
    const char *apply;    /* a command that applies its file, or NULL if there is none */
    struct {
        VEC(struct user_object);
    } user_objects;
};

struct named_workload {
    const struct resource *resource;
    const char *namespace; /* NULL to look for it */
    const char *name;
};

struct manifest_config {
    struct webhook_config config;
    struct location location;
};

struct wait_spec {
    VEC(struct wanted_type);
    enum stage stage;

    /* Whichever CRDs match these are wanted too. */
    bool selects_crds;
    struct selector selector;
    struct strings groups;

    const char *given_namespace;      /* -n, or NULL */
    struct strings required_webhooks; /* "" stands for any */
    struct {
        VEC(struct named_workload);
    } controllers;
    struct {
        VEC(struct manifest_config);
    } configs;                /* the webhook configurations of -f */
    struct documents install; /* its other built-in objects */
    struct strings allowed;   /* --allow */
};

/* Sorts the documents into CRDs, samples and the rest of an install. Keeps pointers to them. */
bool spec_add_documents(struct arena *arena, struct wait_spec *spec,
                        const struct documents *documents, bool must_be_denied, struct error *err);
/* "widgets.example.com", "crd/widgets.example.com", "Widget", ... */
bool spec_add_name(struct arena *arena, struct wait_spec *spec, const char *typed,
                   struct error *err);
/* "KIND/NAME" or "NAMESPACE/KIND/NAME". */
bool spec_add_controller(struct arena *arena, struct wait_spec *spec, const char *typed,
                         struct error *err);

bool is_builtin_group(const char *group);
bool document_is(const struct document *document, const struct resource *resource);
