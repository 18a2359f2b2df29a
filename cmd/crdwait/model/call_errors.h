/* How the API server words a failed call to a webhook. */
#pragma once

#include "cmd/crdwait/model/codes.h"
#include "common/model/admission.h"

const struct finding_type *fault_in_error(const char *error);
/* Whether a webhook got the request and gave no proper answer, which the object may have caused. */
bool is_webhook_crash(const struct admission *admission);
