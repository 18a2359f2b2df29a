/*
 * Finishing a deletion. A retirement keeps no record of how far it has come: each round reads the
 * cluster afresh, and the judge lists the steps that are still to take.
 */
#pragma once

#include "cmd/crdorphans/model/backup_records.h"
#include "cmd/crdorphans/model/crds.h"

#define RETIRE_COMMAND "retire"

enum finalizer_consent {
    FINALIZERS_UNASKED,
    FINALIZERS_RUN,
    FINALIZERS_STRIP
};

/* What lasts from round to round. */
struct retirement {
    struct arena *arena;
    struct strings crds;   /* some may be gone by now */
    const char *namespace; /* of --terminating, under which the CRDs stay */
    bool frees_namespace;  /* it is terminating; otherwise only some resources in it are */
    const char *release;
    enum finalizer_consent finalizers;
    bool deletes_volumes;
    struct strings allowed; /* the values of --allow */
    const char *command;    /* this run, without the flag for finalizers */

    struct backup *backup;
    const char *path;
    const char *mark; /* for RETIRE_ANNOTATION; NULL until this run has its backup on disk */

    struct map attempts;   /* a size_t by step_key */
    struct map dead_hooks; /* a set of names: their rules go before the resources do */
    /* Two sets of what a plan has said would go, which a later round can no longer tell. */
    struct map doomed_services;  /* by object_key */
    struct map fatal_references; /* from a dependent to a resource */
};

/* In the order in which they are taken. */
enum retire_action {
    RETIRE_MARK,
    RETIRE_RETAIN,
    RETIRE_DETACH,
    RETIRE_REMOVE_DEAD_RULES,
    RETIRE_DELETE,
    RETIRE_STRIP,
    RETIRE_AWAIT,
    RETIRE_SWEEP,
    RETIRE_REMOVE_RULES,
    RETIRE_DELETE_API,
    RETIRE_DELETE_CRD,
    RETIRE_STRIP_CRD,
    RETIRE_AWAIT_END,
    RETIRE_LOSE, /* no write: it goes with something else, and the user must have seen that */
};

struct retire_step {
    enum retire_action action;
    const struct object *object;
    struct strings names;        /* of finalizers or webhook rules, or the UIDs of owners */
    const struct object *anchor; /* for a detach: the namespace, as an owner that stays; or NULL */
    /* Of a webhook configuration or an APIService: what was read, and the hooks that stay. */
    const struct value *live, *hooks_left;
};

struct retire_steps {
    VEC(struct retire_step);
};

/* It only keeps something from harm, so it needs no approval. */
bool step_protects(const struct retire_step *step);
bool step_waits(const struct retire_step *step);
/* By name, so that it is the same for an object that something has put back. */
const char *step_key(struct arena *arena, const struct retire_step *step);
size_t retirement_attempts(const struct retirement *retirement, const char *key);
void retirement_count_attempt(struct retirement *retirement, const struct retire_step *step);

/* Whether the object is one of the resources to be deleted. */
bool retirement_covers(const struct retirement *retirement, const struct object *object);
/* NULL unless the backup holds this very object. */
struct saved_object *retirement_saved(const struct retirement *retirement,
                                      const struct object *object);
/*
 * Adds the object to the backup. Once this run has saved that, a record is left as it is until the
 * object's own deletion, since a busy operator would otherwise cost a new file in each round.
 */
void retirement_record(struct retirement *retirement, const struct resource *type,
                       const struct value *live);

/* The finalizers that an operator must remove. The others are Kubernetes' own. */
struct strings operator_finalizers(struct arena *arena, const struct strings *finalizers);
/* A merge patch for `live`, or NULL if it has none of these. */
struct value *without_finalizers(struct arena *arena, const struct value *live,
                                 const struct strings *finalizers);
/* The same for the step's owners. It also adds the step's anchor. */
struct value *without_owners(struct arena *arena, const struct value *live,
                             const struct retire_step *step);
