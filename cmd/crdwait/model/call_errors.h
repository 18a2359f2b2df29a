/* How the API server words a failed call to a webhook, or a failed conversion. */
#pragma once

#include "cmd/crdwait/model/codes.h"
#include "common/model/admission.h"
#include "common/model/webhook_health.h"

const struct finding_type *fault_in_error(const char *error);
/* The same for a fault that the cluster's objects show. */
const struct finding_type *code_of_fault(enum webhook_fault fault);
/* Whether a webhook got the request and gave no proper answer, which the object may have caused. */
bool is_webhook_crash(const struct admission *admission);

/* The version that an object is stored in, if the server says that its CRD lacks that; or NULL. */
const char *dropped_version_in_error(struct arena *arena, const char *error);
/* Words the finding as stored-version-dropped. */
void describe_dropped_version(struct arena *arena, const char *version, struct finding *finding);
