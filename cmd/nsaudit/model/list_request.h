/* One list of a live audit: what was asked, how much depends on it, and how it ended. */
#pragma once

#include "common/model/snapshot.h"

struct list_request {
    struct query query;
    bool is_needed;   /* its objects may hold references that the audit is about */
    bool is_sought;   /* a reference looks for its target there */
    bool is_optional; /* a failure is only a note */
    struct read_result result;
};

struct list_requests {
    VEC(struct list_request *);
};
