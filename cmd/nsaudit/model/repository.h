/* The roots of a repository, and which of them install which. */
#pragma once

#include "cmd/nsaudit/model/delivery.h"
#include "cmd/nsaudit/model/root.h"

enum root_state {
    ROOT_READ,       /* or still to be rendered */
    ROOT_NOT_OPENED, /* it would have to be fetched */
    ROOT_FAILED
};

struct found_root;

struct found_roots {
    VEC(struct found_root *);
};

struct found_root {
    struct root root;
    const char *path;                     /* in the repository; NULL if it is elsewhere */
    struct strings reads;                 /* every file and directory that it is made from */
    struct strings resources, components; /* what its delivery hands to Kustomize */
    const struct delivery *delivery;      /* NULL if nothing in the repository installs it */
    struct location delivered_at; /* where that object is written, as far as that is known */
    struct found_roots children;  /* what its Flux and Argo CD objects install */

    enum root_state state;
    bool lacks_remote_parts; /* of a kustomization that was rendered without them */
    const char *why;         /* a sentence, unless it was read whole */
    const char *command;     /* audits what was not opened; may be NULL */
};

struct repository {
    struct tree tree;
    /* Every root is one of these, or is installed through one of them. */
    struct found_roots entries;
    struct strings skipped_files;
};
