/* Kubeconfig files, merged as kubectl merges them. */
#pragma once

#include "common/base/error.h"
#include "common/base/finding.h"
#include "common/base/map.h"
#include "common/data/value.h"

/* A named cluster, user or context. The first file to define a name gives the whole entry. */
struct kubeconfig_entry {
    const char *name;
    const struct value *fields;
    struct location location;
};

struct kubeconfig {
    struct map clusters, users, contexts; /* of struct kubeconfig_entry */
    const char *current_context;
    struct strings files;    /* those that were read */
    struct strings searched; /* those that were looked for */
};

/* `path` is --kubeconfig, or NULL for $KUBECONFIG or ~/.kube/config. No file at all is fine. */
bool kubeconfig_load(struct arena *arena, const char *path, struct kubeconfig *config,
                     struct error *err);
struct strings kubeconfig_names(struct arena *arena, const struct map *entries);
/* A field that holds a path, resolved against the entry's file; NULL if it is empty. */
const char *kubeconfig_path(struct arena *arena, const struct kubeconfig_entry *entry,
                            const char *field);

/* The first document of a settings file, in YAML or JSON. */
struct value *settings_read(struct arena *arena, const char *path, struct error *err);
