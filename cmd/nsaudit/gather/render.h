/* Manifests from Helm and Kustomize. */
#pragma once

#include "cmd/nsaudit/model/root.h"
#include "common/data/renderer.h"

/*
 * The command that renders a chart or a kustomization, ready to run. A root that names no release
 * gets one named for its chart, as hard-coded names usually assume.
 */
struct process root_renderer(struct arena *arena, const struct root *root);
/* Sets the root's documents from a renderer that has run. */
bool root_take_output(struct arena *arena, struct root *root, const struct process *renderer,
                      struct error *err);
/* Whether Helm would take it. */
bool is_release_name(struct arena *arena, const char *name);

/* Its Chart.yaml or its kustomization file, or NULL. */
const char *root_file(struct arena *arena, const struct root *root);
