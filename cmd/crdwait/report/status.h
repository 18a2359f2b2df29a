/*
 * How one cluster stands, as it is shown to the user. Verdicts point into the cache, which may
 * change at the loop's next step. A status is a copy, so it can still be reported at the timeout.
 */
#pragma once

#include "cmd/crdwait/model/verdict.h"

struct target_status {
    const char *label;
    enum target_kind kind;
    struct sought sought;
    bool passes, is_missing, awaits_probes;
    bool is_asked_for;      /* a type, or an APIService by name */
    enum crd_harm harm;     /* of the file's CRD, if the live one differs */
    const char *cause_key;  /* shared by the targets that wait for the same thing */
    const char *service;    /* whose fault that is, or NULL */
    const char *summary;    /* what holds, or the first cause and its details, on one line */
    struct strings details; /* a line for each webhook and controller */
    struct findings findings;
    struct value *json;
};

struct wait_status {
    struct arena *arena;
    struct {
        VEC(struct target_status);
    } targets;               /* without those that have nothing to show */
    struct strings warnings; /* the server's */
    size_t passing;

    size_t webhooks[GRADE_PROVED + 1]; /* each counts once, with its best grade */
    bool has_unknown_webhooks;
    struct strings controllers;
    /* The built-in objects of the files. */
    size_t tried_objects, untried_objects, unguarded_objects;
};

/* How far a wait has come. */
struct wait_state {
    bool done;
    int64_t passes;             /* in a row */
    struct wait_status *status; /* the last complete one; NULL before the first */
    millis probing_since;       /* 0 unless dry runs are under way */
    /* Set if the wait ended because the server cannot be used. */
    int fatal_status;
    struct error fatal;
    const struct client *fatal_client;
};

struct wait_status *wait_status_new(const struct verdicts *verdicts, const struct cache *cache,
                                    const struct map *results_by_target);
/* Accepts NULL. */
void wait_status_free(struct wait_status *status);

struct target_count {
    size_t all, passing;
};

/* Counts what was asked for, or everything if the files have only built-in objects. */
struct target_count count_main_targets(const struct wait_status *status);
