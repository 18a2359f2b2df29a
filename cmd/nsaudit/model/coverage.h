/* What an audit of files looked at, and what it left out. The last line is made from this. */
#pragma once

#include "common/base/map.h"
#include "common/base/text.h"

struct coverage {
    size_t objects, roots;
    struct strings install_namespaces;
    bool namespace_is_inferred;
    struct map namespaces;        /* those that hold an object */
    struct strings skipped_files; /* they hold no Kubernetes object */
};
