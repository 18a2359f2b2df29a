/* A CustomResourceDefinition, without its schemas. */
#pragma once

#include "common/model/webhook.h"

struct crd_version {
    const char *name;
    bool served, storage, has_status;
};

struct crd_condition {
    bool holds;
    const char *reason, *message; /* NULL until the server has set the condition */
};

struct crd {
    const char *name, *uid;
    /* Its names; the version is the storage version if that is served, else the first that is. */
    struct resource resource;
    const char *list_kind;
    struct {
        VEC(struct crd_version);
    } versions;
    const char *storage_version;
    struct strings served_versions, stored_versions, finalizers;
    struct crd_condition names_accepted, established, cleanup;
    millis deleted_at; /* wall time; 0 unless it is terminating */
    bool converts;     /* through a webhook, at `conversion` */
    struct webhook_address conversion;
    const char *injector; /* see ca_injector */
};

/* Takes a live CRD or one from a file, whose defaults it fills in. */
struct crd crd_from(struct arena *arena, const struct value *object);
/* The same type at another version. */
struct resource crd_resource(const struct crd *crd, const char *version);
/* Served or not. */
bool crd_has_version(const struct crd *crd, const char *version);
bool crd_serves(const struct crd *crd, const char *version);
/* Whether this version has the status subresource. */
bool crd_has_status(const struct crd *crd, const char *version_name);
