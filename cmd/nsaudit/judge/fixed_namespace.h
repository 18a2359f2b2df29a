/* The check of a program's code. */
#pragma once

#include "cmd/nsaudit/model/code.h"

/*
 * `object_names` has the names of the install's objects. Code that fixes `install_namespace`, which
 * may be NULL, works there, and gets only a note.
 */
void check_fixed_namespaces(struct arena *arena, const struct code_files *files,
                            const struct map *object_names, const char *install_namespace,
                            struct findings *findings);
