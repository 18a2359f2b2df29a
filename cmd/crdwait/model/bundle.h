/* What --apply stores: a step for each object, with what it needs first and how far it has come. */
#pragma once

#include "cmd/crdwait/model/spec.h"

#define SAMPLE_POD_SUFFIX "-crdwait"

struct apply_flags {
    bool only_crds, forces_conflicts, is_dry_run;
    const char *field_manager;
    const char *command; /* this run's, without --dry-run; NULL if it reads a pipe */
};

/* How far a step must have come before another may go. */
enum milestone {
    UNTIL_APPLIED,
    UNTIL_STARTED, /* a workload's pods have been created */
    UNTIL_READY,   /* a workload is available, a Service has an endpoint, a stub has rules */
};

struct need {
    struct step *step;
    enum milestone until;
    const char *why; /* reads between the two objects' names: "is guarded by" */
};

struct steps {
    VEC(struct step *);
};

enum step_stage {
    STEP_WAITING,
    STEP_AT_GATE, /* a wait is checking that its type is ready and its webhooks answer */
    STEP_WRITING,
    STEP_APPLIED,
    STEP_FAILED,
};

struct step_progress {
    enum step_stage stage;
    millis cleared_at; /* when it passed its gate; 0 if it has not */
    millis tried_at;
    unsigned tries;
    bool was_created;
    bool needs_gate; /* its last write met something that a gate would wait for */
    bool is_refused; /* for what it holds, so that only another object could change the answer */
    const char *kept_key;    /* that is empty in the file, and whose stored value is left alone */
    struct findings failure; /* of its last write, or of a gate that gave up */
    struct arena *failure_arena; /* or NULL */
};

struct step {
    const struct document *document;
    struct object_ref ref; /* with the namespace that it goes to */
    const char *group;
    bool is_custom;
    /* The plural is NULL while neither the bundle nor the cluster has the type. */
    struct resource resource;
    struct strings versions;
    const struct crd *crd; /* its type's if that is in the bundle, or its own if it is a CRD */

    /* The plan. A step after the first wave also needs all CRDs to be applied. */
    struct {
        VEC(struct need);
    } needs;
    unsigned wave;          /* from 1 */
    bool is_early;          /* it is an operator or a webhook, or one of those needs it */
    bool has_controller;    /* in the bundle */
    struct strings excused; /* "NAMESPACE/NAME" of each webhook Service that needs this step */

    struct step_progress progress;
    size_t index; /* as it came in the input */
};

struct bundle {
    struct steps steps;    /* by wave, once it is planned */
    struct map by_name;    /* struct steps */
    const char *namespace; /* for objects that name none */
    bool has_begun;
    millis last_stored_at;
};

/*
 * The documents that --apply stores. It leaves out Helm's hooks, and takes out of the others the
 * placeholders that a controller fills in. It fails on an object that cannot be applied.
 */
bool bundle_select(struct arena *arena, const struct documents *input, bool only_crds,
                   struct documents *selected, struct documents *hooks, struct error *err);
/* Keeps pointers to the documents. Of the copies of one object, the last counts. */
struct bundle bundle_of(struct arena *arena, const struct documents *documents,
                        const struct discovery *discovery, const char *namespace,
                        struct findings *findings);
void bundle_free(struct bundle *bundle);
unsigned bundle_waves(const struct bundle *bundle);
bool bundle_is_applied(const struct bundle *bundle);

/* Never NULL. */
const struct steps *bundle_named(const struct bundle *bundle, const char *name);
/* A built-in object, or NULL. The namespace does not count for a cluster-wide kind. */
struct step *bundle_find(const struct bundle *bundle, const char *kind, const char *namespace,
                         const char *name);

/* For a step whose type was unknown. Returns whether it is known now. */
bool step_find_type(struct arena *arena, struct step *step, const struct discovery *discovery,
                    const char *namespace);
bool step_is(const struct step *step, const struct resource *resource);
bool step_is_webhook_config(const struct step *step);
bool step_is_in_first_wave(const struct step *step);
/* Its entry of workload_resources, or NULL. */
const struct resource *step_workload_resource(const struct step *step);
/* The Pod or pod template, or NULL if it runs no pods. */
const struct value *step_pod(const struct step *step);
/* A Pod like those that the step's controller will create. The step must have a pod template. */
const struct document *step_sample_pod(struct arena *arena, const struct step *step);
/* Forgets the last failure, and returns the arena for the next. */
struct arena *step_clear_failure(struct step *step);

/* The finding is about the step's object, at its place in the file. */
PRINTF_LIKE(5, 6)
struct finding *step_finding(struct arena *arena, struct findings *findings,
                             const struct finding_type *type, const struct step *step,
                             const char *format, ...);
