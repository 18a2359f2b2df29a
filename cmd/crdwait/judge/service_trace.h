/* Follows a failure to its end: webhook, Service, endpoints, workload, pod. */
#pragma once

#include "cmd/crdwait/judge/judge.h"
#include "common/model/workload.h"

struct webhook_backend find_backend(struct judge_context *judge,
                                    const struct webhook_address *address);
/* Each item is a struct pod_state. */
const struct collection *selected_pods(struct judge_context *judge, const char *namespace,
                                       const struct selector *selector);
/* What the cluster's objects say of a webhook, without a call. */
struct webhook_health hook_health(struct judge_context *judge, const struct hook *hook);

/* Both add a line to the finding's details for each step, and a command that looks at the last. */
void follow_service(struct judge_context *judge, const struct webhook_address *address,
                    struct finding *finding);
void follow_workload(struct judge_context *judge, const struct workload *workload,
                     struct finding *finding);
