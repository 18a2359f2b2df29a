#include "cmd/safedrain/model/codes.h"

#define CODE DEFINE_CODE
#include "cmd/safedrain/model/codes.def"
#undef CODE

const struct finding_type *const finding_types[] = {
#define CODE LIST_CODE
#include "cmd/safedrain/model/codes.def"
#undef CODE
    NULL,
};
