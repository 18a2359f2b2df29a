/* What the user is shown of the waits of one run: progress, and then a summary. */
#pragma once

#include "cmd/crdwait/gather/other_contexts.h"
#include "cmd/crdwait/judge/stored_objects.h"
#include "cmd/crdwait/report/status.h"

/* The wait in one kubeconfig context. */
struct context_view {
    const struct client *client;
    const struct wait_state *state;
    struct {
        VEC(struct stored_check *);
    } stored_checks;
    bool is_answered, holds; /* set by report_summary */
    struct map rows;         /* the lines of progress, by the key of their cause */
};

struct overview {
    struct run *run;
    const struct wait_spec *spec;
    struct {
        VEC(struct context_view *);
    } contexts;
    struct client *controller_client; /* or NULL */
    struct search search;
    millis started_at, deadline;
};

/* In whole seconds, rounded up. */
const char *time_left(struct arena *arena, millis deadline);
void show_progress(struct overview *overview);
void report_summary(const struct overview *overview);
/* conclusion.c. The last line for one context, whose `result` is as in the JSON document. */
void say_conclusion(const struct overview *overview, const struct context_view *view,
                    const char *result);
/* Adds what --search-contexts found, or could find, to a crd-missing finding of context `own`. */
void explain_missing_crd(struct arena *arena, const struct search *search, struct sought sought,
                         const char *own, struct finding *finding);
