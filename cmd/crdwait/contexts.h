/* All the waits of one run, one for each context, under one deadline. */
#pragma once

#include "cmd/crdwait/gather/other_contexts.h"
#include "cmd/crdwait/gather/stored_objects.h"
#include "cmd/crdwait/wait.h"

struct wait_settings {
    millis timeout; /* 0 checks once */
    int64_t stable;
    bool existing, search_contexts;
};

struct context_wait {
    struct wait wait;
    struct client *client;
    struct context_waits *waits;
    struct map shown; /* the targets that have a progress line */
    struct {
        VEC(struct stored_check *);
    } stored_checks;
};

struct context_waits {
    VEC(struct context_wait *);
    struct run *run;
    const struct wait_spec *spec;
    const struct wait_settings *settings;
    struct search search;
    millis started_at, deadline;
};

/* Connects, waits and reports. */
void waits_run(struct run *run, const struct wait_spec *spec, const struct wait_settings *settings);
/* outcome.c */
void waits_report(struct context_waits *waits);
