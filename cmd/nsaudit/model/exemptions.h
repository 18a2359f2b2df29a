/* Admission webhooks, and the namespaces that their selectors leave alone. */
#pragma once

#include "cmd/nsaudit/model/field_location.h"
#include "common/model/webhook.h"

/* A name in a namespaceSelector that keeps namespaces out. */
struct exemption {
    struct field_location field; /* its text is the name */
    bool is_key;                 /* the name is a label's key, and not a namespace */
};

struct admission_hook {
    const struct webhook *webhook;
    struct {
        VEC(struct exemption);
    } exemptions;
};

struct admission_hooks {
    VEC(struct admission_hook);
};

/* `root` is a webhook configuration. */
struct admission_hooks admission_hooks_of(struct arena *arena, const struct step *root);
