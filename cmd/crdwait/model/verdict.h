/* What the judges found for one target. */
#pragma once

#include "cmd/crdwait/model/codes.h"
#include "cmd/crdwait/model/probe.h"
#include "common/model/shared_codes.h"
#include "common/model/workload.h"

/* A server's message may differ at each try, so progress lines leave out details that start so. */
#define QUOTED "the server said: "

enum controller_source {
    CONTROLLER_NOT_IDENTIFIED,
    CONTROLLER_FROM_FLAG,
    CONTROLLER_FROM_MANIFEST,
    CONTROLLER_FROM_GUESS,
};

struct controller {
    enum controller_source source;
    struct {
        VEC(struct object_ref);
    } workloads;
    struct {
        VEC(const struct workload *);
    } running; /* those of them that are up */
    bool holds_the_wait;
};

struct verdict {
    struct target target;
    struct findings findings;
    struct probe_plan plan; /* its hooks are graded */
    struct controller controller;

    bool is_probed;      /* it has got as far as dry runs */
    bool awaits_probes;  /* the results on record do not answer for what is there now */
    bool awaits_time;    /* an error will lapse by itself, and no watch will say so */
    bool wants_metrics;  /* the server's call counters could settle a webhook's grade */
    bool ends_wait;      /* waiting cannot help, and the user should hear at once */
    bool upsets_webhook; /* a webhook fails on our own object, so it should get few of them */
    bool is_missing;
    size_t
        untried_objects; /* built-in objects that admission would see, and that we could not try */
    /* Waiting cannot help with these either, but they end the wait only once all else is ready. */
    size_t permanent_errors;
};

struct verdicts {
    VEC(struct verdict);
};

/* The finding is about the target, and its group_key is its message. */
PRINTF_LIKE(4, 5)
struct finding *verdict_add(struct arena *arena, struct verdict *verdict,
                            const struct finding_type *type, const char *format, ...);
bool verdict_has(const struct verdict *verdict, const struct finding_type *type,
                 const char *group_key);
/* Whether --allow accepts that code for the verdict's target. */
bool verdict_allows(struct arena *arena, const struct wait_spec *spec,
                    const struct verdict *verdict, const struct finding_type *type);
/* The flag that accepts it. Only a type's name is the same in every run, so only that narrows it.
 */
const char *verdict_allow_flag(struct arena *arena, const struct verdict *verdict,
                               const struct finding_type *type);
/* Whether it is an error that --allow does not name. */
bool finding_blocks(const struct wait_spec *spec, const struct finding *finding);
size_t verdict_blockers(const struct wait_spec *spec, const struct verdict *verdict);

/* Whether it has nothing to show, as for built-in objects that admission would never see. */
bool verdict_is_idle(const struct verdict *verdict);
/*
 * Whether the target merely came with a file. What cannot be checked of such a target does not
 * hold the wait, since a role that was written for the file's CRDs need not cover it.
 */
bool target_is_incidental(const struct wait_spec *spec, const struct target *target);
const struct finding_type *code_of_failed_read(const struct read_result *read);
/* Makes the finding a warning that --strict leaves alone. */
void finding_soften(struct finding *finding);

/* Adds the server's own words to the finding's details. */
void quote_server(struct arena *arena, struct finding *finding, const char *message);
/* " in namespace shop", for a message; empty if `namespace` is NULL. */
const char *in_namespace(struct arena *arena, const char *namespace);
