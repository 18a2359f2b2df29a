/* Manifests from Helm and Kustomize. Their own errors go to stderr. */
#pragma once

#include "common/base/text.h"
#include "common/data/source.h"

/* No chart would hard-code this namespace. */
#define MADE_UP_NAMESPACE "nsaudit-anywhere"

/* Without `release`, the release is named for the chart, as hard-coded names usually assume. */
struct source *render_chart(struct arena *arena, const char *chart, const char *release,
                            const char *namespace, const struct strings *helm_arguments,
                            struct error *err);
struct source *render_kustomization(struct arena *arena, const char *directory, struct error *err);
/* The file that makes the directory a kustomization, or NULL. */
const char *kustomization_file(struct arena *arena, const char *directory);
