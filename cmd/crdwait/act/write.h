/* The only write that crdwait makes for real. A server-side apply is safe to repeat. */
#pragma once

#include "cmd/crdwait/model/bundle.h"
#include "common/kube/request.h"

struct writer {
    struct client *client;
    struct bundle *bundle;
    const struct apply_flags *flags;
    void (*on_reply)(void *context, const struct step *step); /* once its progress is updated */
    void *context;
};

/* Returns at once. The writer must outlive the request. */
void write_step(const struct writer *writer, struct step *step);
