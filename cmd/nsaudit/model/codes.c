#include "cmd/nsaudit/model/codes.h"

#define CODE DEFINE_CODE
#include "cmd/nsaudit/model/codes.def"
#undef CODE

const struct finding_type *const finding_types[] = {
#define CODE LIST_CODE
#include "cmd/nsaudit/model/codes.def"
#undef CODE
    NULL,
};
