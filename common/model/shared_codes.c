#include "common/model/shared_codes.h"

#define CODE DEFINE_CODE
#include "common/model/shared_codes.def"
#undef CODE

const struct finding_type *const shared_finding_types[] = {
#define CODE LIST_CODE
#include "common/model/shared_codes.def"
#undef CODE
    NULL,
};
