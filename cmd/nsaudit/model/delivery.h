/* What a Flux or Argo CD object asks to have installed, and where. */
#pragma once

#include "cmd/nsaudit/model/tree.h"
#include "common/data/manifest.h"

enum delivery_tool {
    FLUX_KUSTOMIZATION,
    FLUX_HELM_RELEASE,
    ARGO_APPLICATION
};

/* What Helm is given besides the chart. */
struct helm_inputs {
    const char *release;
    struct strings value_files; /* from the top of the repository */
    bool ignores_missing_files;
    struct strings values; /* YAML, each over the one before */
    struct strings flags;
};

/* The ${VARIABLES} that Flux fills in. */
struct variables {
    struct map values;
    bool is_used;
    bool is_partial; /* some are in a Secret, or in a ConfigMap that was not found */
};

struct delivery {
    enum delivery_tool tool;
    struct object_ref by;
    const char *source;    /* the name or URL of its repository */
    const char *path;      /* in that repository; NULL if it has none, as a packaged chart */
    const char *chart;     /* the name of such a chart */
    const char *cluster;   /* NULL for the cluster that `by` is in; "" for Argo CD's own */
    const char *namespace; /* NULL if it gives none */
    const char *doubt;     /* why the tool may install something else than what we render */

    struct value *overlay; /* the fields that it adds to the kustomization */
    struct variables variables;
    struct helm_inputs helm;
    /* Which plain files Argo CD takes. The two globs may be NULL. */
    bool recurses;
    const char *include, *exclude;
};

struct deliveries {
    VEC(struct delivery);
};

/* Where to look for what a delivery's object refers to. */
struct surroundings {
    struct arena *arena;
    const struct tree *tree;
    const struct documents *beside;     /* the objects of the same root */
    const struct documents *everywhere; /* those of every file, as they are written */
    const char *namespace;              /* for an object without one; may be NULL */
};

/* delivery.c */

/* Most objects have none. */
void deliveries_read(const struct surroundings *around, const struct value *object,
                     struct deliveries *deliveries);

/* flux.c */

struct delivery flux_kustomization_read(const struct surroundings *around,
                                        const struct value *object);
struct delivery flux_helm_release_read(const struct surroundings *around,
                                       const struct value *object);

/* flux_variables.c: an unknown variable stays as it is written. NULL past the limit of input. */
const char *variables_fill(struct arena *arena, const struct variables *variables,
                           const char *text);

/* argo.c: one delivery for each source. */
void argo_application_read(struct arena *arena, const struct value *application,
                           struct deliveries *deliveries);

/* application_set.c: an array of Applications. What no known generator gives stays as "{{x}}". */
struct value *application_set_expand(struct arena *arena, const struct tree *tree,
                                     const struct value *set);

/* overlay.c: the members of `settings` that Flux and Argo CD both hand to Kustomize. */
struct value *overlay_from(struct arena *arena, const struct value *settings,
                           const char *namespace);
