/* What the user waits for, from arguments, flags and files. It is the same in every cluster. */
#pragma once

#include "common/model/built_in.h"
#include "common/model/crd.h"

/* Each stage includes those before it, except for STAGE_DELETED. */
enum stage {
    STAGE_ESTABLISHED,
    STAGE_SERVED,
    STAGE_ADMITTED,
    STAGE_READY,
    STAGE_DELETED
};
extern const char *const stage_names[];

static inline bool stage_has_dry_runs(enum stage stage)
{
    return stage == STAGE_ADMITTED || stage == STAGE_READY;
}

/* An object from -f or --expect-denied. */
struct user_object {
    const struct value *object;
    struct location location;
    const char *version, *namespace; /* the namespace is NULL if the object has none */
    bool must_be_denied;
    bool is_from_chart;
};

/* One type, as it was asked for: by a typed name, by its CRD in a file, or by an object's kind. */
struct wanted_type {
    const char *typed;
    const char *group, *kind; /* from a file */
    const struct document *crd_document;
    const char *crd_name; /* of `crd_document` */
    bool is_built_in;     /* and from -f: only objects that admission would see are tried */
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

struct wanted_api_service {
    const char *name;
    const struct document *document; /* NULL if the name was typed */
};

struct wait_spec {
    VEC(struct wanted_type);
    enum stage stage;
    millis timeout;             /* 0 checks once */
    int64_t passes_wanted;      /* --stable */
    bool checks_stored_objects; /* --existing */
    bool is_strict;             /* --strict */
    bool follows_apply;         /* --apply has just stored the objects of the files */
    bool searches_contexts;     /* --search-contexts */
    /* The webhooks and APIServices of the install count only where a wanted object meets them. */
    bool awaits_objects_only;
    struct strings excused_services; /* by object_key; the webhooks that they serve do not count */
    millis started_at;               /* when --timeout began to run; 0 is at the wait's start */
    const char *controller_context;  /* --controller-context, or NULL */

    /* -l, --group or --all: whichever CRDs match are wanted too. */
    bool selects_crds;
    struct selector selector;
    struct strings groups;

    const char *given_namespace;      /* -n, or NULL */
    struct strings required_webhooks; /* "" stands for any */
    struct {
        VEC(struct named_workload);
    } controllers;
    struct {
        VEC(struct wanted_api_service);
    } api_services;
    struct {
        VEC(struct manifest_config);
    } configs;                /* the webhook configurations of -f */
    struct documents install; /* its other built-in objects */
    struct strings allowed;   /* --allow */
};

/* A single check still needs a bound: a webhook may take 30 s to fail. */
static inline millis spec_time_limit(const struct wait_spec *spec)
{
    return spec->timeout ? spec->timeout : MINUTE;
}

/* Sorts documents into CRDs, user objects and the rest of an install. Keeps pointers to them. */
bool spec_add_documents(struct arena *arena, struct wait_spec *spec,
                        const struct documents *documents, bool must_be_denied, struct error *err);
/* Adds an object that is to be tried, whatever its kind, and takes nothing else from it. */
void spec_add_object(struct arena *arena, struct wait_spec *spec, const struct document *document);

/* Whether it asks for more than the built-in objects of its files. */
bool spec_names_types(const struct wait_spec *spec);
bool spec_has_crd_document(const struct wait_spec *spec);
/* "widgets.example.com", "crd/widgets.example.com", "Widget", "apiservice/v1.example.com", ... */
bool spec_add_name(struct arena *arena, struct wait_spec *spec, const char *typed,
                   struct error *err);
/* "KIND/NAME" or "NAMESPACE/KIND/NAME". */
bool spec_add_controller(struct arena *arena, struct wait_spec *spec, const char *typed,
                         struct error *err);
