/* Names of Services and accounts inside free text. */
#pragma once

#include "cmd/nsaudit/model/field_location.h"

enum mention_type {
    MENTION_HOST,       /* [pod.]service.namespace.svc[.domain] */
    MENTION_SHORT_HOST, /* [pod-0.]service.namespace, where a host is expected */
    MENTION_ACCOUNT,    /* system:serviceaccount:namespace:name, or /ns/namespace/sa/name */
    MENTION_ACCOUNTS,   /* system:serviceaccounts:namespace, which has no name */
    MENTION_PATH,       /* namespace/name, at the start of the text or as the value of a key */
    MENTION_QUERY,      /* {job="name", namespace="namespace"}, in Prometheus' language */
};

struct mention {
    enum mention_type type;
    struct range phrase, namespace, name;
    struct range key; /* of a path; empty if that starts the text */
    const char *kind; /* of what a query names */
};

struct mentions {
    VEC(struct mention);
};

/*
 * Leaves out comments, and names that a variable is a part of. A short host name must stand in a
 * URL, before a port, or after a key that takes one. `is_host` says that the text's own key does.
 */
struct mentions mentions_find(struct arena *arena, const char *text, bool is_host);
/* query_scan.c: appends the selectors of metrics that name both an object and a namespace. */
void find_queries(struct arena *arena, const char *text, struct mentions *mentions);
/* Whether the value of a key, flag or variable of that name is a host, or a list of them. */
bool key_takes_host(const char *key, size_t length);
