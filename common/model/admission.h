/* What the reply to a write, real or dry, says about how far it got. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

enum admission_outcome {
    ADMISSION_NO_ANSWER,
    ADMISSION_PASSED,         /* 2xx, or 409 because the name is taken, which is checked last */
    ADMISSION_DENIED,         /* by the webhook `name` */
    ADMISSION_WEBHOOK_FAILED, /* the webhook `name` could not be called */
    ADMISSION_CONVERSION_FAILED,
    ADMISSION_POLICY_DENIED,   /* by the admission policy `name` */
    ADMISSION_QUOTA_EXCEEDED,  /* the quota `name` */
    ADMISSION_NO_DRY_RUN,      /* the webhook `name` has side effects */
    ADMISSION_CONDITION_ERROR, /* a webhook's matchConditions failed on this object */
    ADMISSION_FORBIDDEN,       /* by RBAC */
    ADMISSION_REFUSED,         /* by another admission plugin, such as Pod Security */
    ADMISSION_NAMESPACE_MISSING,
    ADMISSION_NAMESPACE_TERMINATING,
    ADMISSION_CRD_TERMINATING,
    ADMISSION_UNDECODABLE, /* an unknown field, or one of the wrong type in an apply */
    ADMISSION_INVALID,     /* by the schema or its rules */
    ADMISSION_NOT_SERVED,
    ADMISSION_API_UNAVAILABLE,
    ADMISSION_OTHER,
};

struct admission {
    enum admission_outcome outcome;
    const char *name;   /* see above; otherwise NULL */
    const char *detail; /* the webhook's own words, or why it failed; otherwise the whole message */
    bool is_mutating; /* the policy that denied is a mutating one, which runs before any webhook */
};

/* Takes a kube_reply's status and message. */
struct admission admission_classify(struct arena *arena, int status, const char *message);
/* The message without the whole objects that the server quotes in it, which may hold secrets. */
const char *without_quoted_objects(struct arena *arena, const char *message);
