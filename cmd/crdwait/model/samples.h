/* Objects of built-in kinds that pass the API server's own checks, to call a webhook with. */
#pragma once

#include "common/model/resource.h"

enum {
    NO_SAMPLE = 100
};

/* Lower for a type that is the better choice where a webhook guards several; or NO_SAMPLE. */
size_t sample_rank(const struct resource *resource);
/* For a type with no sample, it has only its metadata. It has no namespace. */
struct value *sample_object(struct arena *arena, const struct resource *resource, const char *name);
