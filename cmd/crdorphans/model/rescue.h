/* What a rescue has read: the backup, and how the cluster compares with it. Judges see only this.
 */
#pragma once

#include "cmd/crdorphans/model/backup_records.h"
#include "cmd/crdorphans/model/crds.h"
#include "common/model/webhook_health.h"

/* What the user asked for, besides the CRDs. */
struct rescue_scope {
    bool is_resume;
    /* Under a CRD that is not terminating, these narrow a new rescue. Either may be empty. */
    const char *namespace;
    struct strings names;
};

/* In order: a deletion takes an object from alive to terminating to absent. */
enum seen {
    SEEN_ABSENT,
    SEEN_TERMINATING,
    SEEN_ALIVE
};

/* What was last seen of a saved object. None of this is in the backup's file. */
struct live_state {
    enum seen seen;
    const char *uid;
    bool is_left_out;   /* its namespace is terminating */
    bool awaits_status; /* the server refused its status, so a resume must try again */
};

/* A CRD or a custom resource that is in the backup. */
struct rescued_object {
    struct saved_object *saved;
    struct live_state live;
};

struct rescued_crd {
    const char *name;
    bool was_missing;              /* when the rescue began, so its resources could not be seen */
    struct rescued_object *object; /* NULL while such a CRD is still missing */
    struct crd spec;               /* of the live CRD, or else of the saved one */
    const char *lock;              /* its RESCUE_ANNOTATION before this run's writes, or NULL */
};

struct rescue_state {
    struct arena *arena;
    const char *task; /* "rescue", unless a restore borrows the checks of webhooks */
    struct rescue_scope scope;
    struct backup *backup;
    struct map objects; /* a rescued_object for each of the backup's, by the same key */
    struct {
        VEC(struct rescued_crd);
    } crds;
    bool has_work;
    struct map new_uids; /* as in readopt_patch; filled just before re-adoption */

    /* The whole cluster, as it was before this run's writes. */
    const struct crd_list *crd_list;
    const struct owner_graph *graph;
    struct snapshot snapshot; /* webhook configurations, and what decides whether they work */
    struct webhook_configs webhooks;
};

/* Every object of `backup` counts as absent until it is seen. */
struct rescue_state rescue_state_new(struct backup *backup, struct rescue_scope scope);
/* As record_object. Use this one, so that the object also has a live state. */
struct rescued_object *rescue_record(struct rescue_state *state, const struct resource *type,
                                     const struct value *live);

/* Each gives NULL for an object that is not in the backup. */
struct rescued_object *rescue_find(const struct rescue_state *state, const struct resource *type,
                                   const char *namespace, const char *name);
/* A dependent may itself be rescued. */
struct rescued_object *rescue_find_dependent(const struct rescue_state *state,
                                             const struct dependent *dependent);
/* The owner that one of the dependent's recorded references names. */
struct rescued_object *rescue_find_owner(const struct rescue_state *state,
                                         const struct dependent *dependent,
                                         const struct value *reference);
/* Those of `state->new_uids` that the garbage collector would accept as this dependent's owners. */
struct map rescue_new_uids_for(struct arena *arena, const struct rescue_state *state,
                               const struct dependent *dependent);

/* It has no UID, and so stands for whichever CRD has the name. */
struct object_id rescued_crd_id(const struct rescued_crd *crd);
bool is_crd(const struct rescued_object *object);
bool is_resource_of(const struct rescued_object *object, const struct rescued_crd *crd);
/* Whether it is gone or terminating, and the rescue can create it again. */
bool needs_recreating(const struct rescued_object *object);
bool rescue_has_missing_crd(const struct rescue_state *state);
/* Takes a value of RESCUE_ANNOTATION, or NULL. */
bool is_lock_of_other_rescue(const struct backup *backup, const char *lock);
/* Whether -n lets a resource of this type and namespace through. */
bool scope_covers_namespace(const struct rescue_scope *scope, const struct resource *type,
                            const char *namespace);
