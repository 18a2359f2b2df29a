/* Manifests that another program prints: Kustomize or Helm. */
#pragma once

#include "common/base/process.h"
#include "common/data/source.h"

/* The file that makes the directory a kustomization, or NULL. */
const char *kustomization_file(struct arena *arena, const char *directory);
/* `kubectl kustomize`, ready to run. Its own errors go to stderr. */
struct process kustomize_process(struct arena *arena, const char *directory,
                                 const struct strings *flags);

/* What a renderer printed, as a source called `name`; NULL if it failed. */
struct source *renderer_output(struct arena *arena, const struct process *renderer,
                               const char *name, struct error *err);
/* Runs the renderer first. */
struct source *renderer_run(struct arena *arena, struct process *renderer, const char *name,
                            struct error *err);
