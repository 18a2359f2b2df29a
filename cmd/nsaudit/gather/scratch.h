/* A private temporary directory for what a renderer has to read. A zeroed one is not made yet. */
#pragma once

#include "common/base/error.h"

struct scratch {
    const char *directory; /* its real path */
};

/* Makes it, unless it is there. */
bool scratch_make(struct arena *arena, struct scratch *scratch, struct error *err);
/* Writes a file, with the directories that `name` needs. Returns its path, or NULL. */
const char *scratch_write(struct arena *arena, struct scratch *scratch, const char *name,
                          const char *bytes, size_t length, struct error *err);
/* Removes it with all that it holds. */
void scratch_remove(struct scratch *scratch);
