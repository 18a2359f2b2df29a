/* Which objects to read. */
#pragma once

#include "common/model/resource.h"

/* What it points to must outlive the read. */
struct query {
    const struct resource *resource;
    const char *namespace; /* NULL for all */
    const char *name;      /* only this object */
    const char *labels, *fields;
    bool metadata_only;
    const char *const *skip; /* as in read_options; NULL skips managedFields */
    int64_t page_size;       /* 0 for 500; negative for a single page */
};

/* Whether a get can answer it, in place of a list. */
static inline bool query_names_one_object(const struct query *query)
{
    if (query->resource->namespaced && !query->namespace)
        return false;
    return query->name != NULL;
}
