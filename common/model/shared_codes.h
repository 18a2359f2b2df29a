/* The finding types that every plugin has, from the rows of shared_codes.def. */
#pragma once

#include "common/base/finding_table.h"

#define CODE DECLARE_CODE
#include "common/model/shared_codes.def"
#undef CODE

extern const struct finding_type *const shared_finding_types[]; /* ends with NULL */
