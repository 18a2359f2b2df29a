/* Following a failure to its end: webhook, Service, endpoints, workload, pod. */
#pragma once

#include "cmd/crdwait/judge/readiness.h"
#include "common/model/workload.h"

/* What the cluster's objects say of a webhook, without a call. */
struct outlook {
    const struct finding_type *fault; /* it cannot work, and this is why */
    const char *unknown;              /* why nothing can be said */
    bool may_change;                  /* unknown only for lack of a right */
};

struct outlook address_outlook(struct judge_context *judge, const struct webhook_address *address);

/* Add the links of the chain to the finding's details, and the command that looks at the last. */
void follow_service(struct judge_context *judge, const struct webhook_address *address,
                    struct finding *finding);
void follow_workload(struct judge_context *judge, const struct workload *workload,
                     struct finding *finding);

/* The kind of fault behind the server's error for a call. `hook` is NULL if it is not known. */
const struct finding_type *call_fault(struct judge_context *judge, const struct hook *hook,
                                      const char *error);
/* Adds one finding for each Service and fault. `error` is the server's, or NULL. */
void report_hook_down(struct judge_context *judge, struct verdict *verdict, const struct hook *hook,
                      const struct finding_type *fault, const char *error);
