/* What an audit looked at, and what it left out. The last line is made from this. */
#pragma once

#include "common/base/map.h"
#include "common/base/text.h"

struct coverage {
    size_t objects, roots;
    struct strings install_namespaces;
    bool namespace_is_inferred;
    struct map namespaces; /* those that hold an object */
    struct map object_names;
    struct strings skipped_files; /* they hold no Kubernetes object */
    size_t code_files;

    bool is_of_repository;
    size_t failed_roots, unopened_charts, unopened_roots, paths_left_out;
};
