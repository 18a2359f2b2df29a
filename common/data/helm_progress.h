/* Helm writes its progress to stdout, before the manifests, when it has to fetch a chart. */
#pragma once

#include "common/data/source.h"

/* Where the progress lines start that end the text from `start` to `end`; `end` if it has none. */
size_t helm_progress_start(const char *text, size_t start, size_t end);
/* The source with those lines emptied in each YAML document, so that other lines keep their number.
 */
const struct source *helm_progress_remove(struct arena *arena, const struct source *source,
                                          struct error *err);
