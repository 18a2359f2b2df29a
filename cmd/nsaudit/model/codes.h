/* The finding types of nsaudit, from the rows of codes.def. */
#pragma once

#include "common/base/finding_table.h"

#define CODE DECLARE_CODE
#include "cmd/nsaudit/model/codes.def"
#undef CODE

extern const struct finding_type *const finding_types[]; /* ends with NULL */
