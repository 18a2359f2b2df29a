/* What the user asked for. */
#pragma once

#include "common/base/text.h"

struct audit_options {
    struct strings files, charts, kustomizations, repositories, sources, excludes;
    const char *release, *ignore_file;
    bool recursive, all_namespaces, fix, in_place, yes, dry_run, notes;
};

/* The part of a cluster that is audited. */
struct audit_scope {
    const char *namespace; /* NULL for the whole cluster */
    const char *release;   /* NULL for all that is in the namespace */
};
