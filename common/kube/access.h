/* Asking the server what we may do. A SelfSubjectAccessReview needs no role, and stores nothing. */
#pragma once

#include "common/kube/request.h"

struct access {
    const char *verb;
    const struct resource *resource;
    const char *subresource, *namespace, *name; /* each may be NULL */

    enum {
        ACCESS_UNKNOWN,
        ACCESS_ALLOWED,
        ACCESS_DENIED
    } answer;
};

/* Sets `answer` when the reply comes; see kube_wait. It stays unknown if the review fails. */
void access_review(struct client *client, struct access *access);
/* The right, in words: "create on pods/eviction in namespace shop". */
const char *access_describe(struct arena *arena, const struct access *access);
