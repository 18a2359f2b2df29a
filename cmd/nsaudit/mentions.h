/* Names of Services and accounts inside free text. */
#pragma once

#include "cmd/nsaudit/site.h"

enum mention_type {
    MENTION_HOST,       /* [pod.]service.namespace.svc[.domain] */
    MENTION_SHORT_HOST, /* [pod-0.]service.namespace, where a host is expected */
    MENTION_ACCOUNT,    /* system:serviceaccount:namespace:name, or /ns/namespace/sa/name */
    MENTION_ACCOUNTS,   /* system:serviceaccounts:namespace, which has no name */
};

struct mention {
    enum mention_type type;
    struct stretch phrase, namespace, name;
};

struct mentions {
    VEC(struct mention);
};

/*
 * Leaves out comments, and names that a variable is a part of. With `is_host`, all of the text may
 * be a short host name; otherwise one must stand in a URL or before a port.
 */
struct mentions mentions_find(struct arena *arena, const char *text, bool is_host);
