/* Renders the roots of a repository as Flux or Argo CD would. */
#pragma once

#include "cmd/nsaudit/gather/scratch.h"
#include "cmd/nsaudit/model/repository.h"

struct workshop {
    struct arena *arena;
    const struct tree *tree;
    struct scratch *scratch;
    size_t files_written;
};

/* Renders them side by side. Each gets its documents, or the state ROOT_FAILED. */
void roots_render(struct workshop *workshop, const struct found_roots *roots);
