/* The tools that install CRDs: how each one marks what is its own, and how to make it let go. */
#pragma once

#include "common/model/helm.h"

/*
 * The field manager of the changes that are to last. Flux takes over the fields of every manager
 * whose name starts with "kubectl", as that of the first release did, and drops those that Git
 * lacks.
 */
#define PLUGIN_MANAGER "crdorphans"
#define FIRST_PLUGIN_MANAGER "kubectl-crdorphans"
#define AS_PLUGIN "?fieldManager=" PLUGIN_MANAGER

#define FLUX_PRUNE_ANNOTATION "kustomize.toolkit.fluxcd.io/prune"

#define FLUX_KEEP_ADVICE                                                                           \
    "Give each CRD the annotation \"" HELM_RESOURCE_POLICY_ANNOTATION                              \
    ": keep\", through the chart's values or the HelmRelease's postRenderers."

/* An annotation that stops a tool from deleting the object that carries it. */
struct opt_out {
    const char *tool, *key, *value;
    bool is_list; /* of options with commas between them, which others add to as well */
};

extern const struct opt_out HELM_OPT_OUT, FLUX_OPT_OUT, ARGO_OPT_OUT, KAPP_OPT_OUT;

struct installer {
    const char *name;              /* "Flux Kustomization flux-system/apps" */
    const struct opt_out *opt_out; /* NULL if it has none */
    bool reconciles;               /* it undoes changes by itself */
};

struct installers {
    VEC(struct installer);
};

/* Those that the object's labels, annotations and field managers show. */
struct installers installers_of(struct arena *arena, const struct value *object);
/* Argo CD puts no mark on a CRD, but an Application lists it. */
struct installer installer_of_application(struct arena *arena, const struct value *application);
/* Adds a line for each to the details of a finding. */
void installers_describe(struct arena *arena, const struct installers *installers,
                         struct strings *lines);
