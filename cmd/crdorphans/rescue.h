/*
 * A deletion cannot be undone, so a rescue lets each terminating object go and creates it again,
 * while nothing depends on it. The order is the whole art; every other order loses something:
 *
 *   back up    after "detach", the file is the only record of who owned what
 *   retain     volumes outlive their claims, whatever else goes wrong
 *   detach     the garbage collector has no reason left to delete a dependent
 *   orphan     it detaches any dependent that we missed
 *   swap       a terminating CRD is replaced; its resources stay in storage meanwhile
 *   settle     the old CRD's cleanup goes on deleting for a moment
 *   prove      a dry run shows that each resource can be created, while the old one is still there
 *   re-create  one resource at a time
 *   re-adopt   the references come back with the new UIDs, and then the field managers
 *
 * Each step writes only what differs from the backup, so resuming is running them all again.
 */
#pragma once

#include "common/kube/edit.h"
#include "common/model/patch.h"
#include "cmd/crdorphans/gather/backends.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/model/backup_records.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/report/report.h"

#define AS_RESCUE "?fieldManager=" RESCUE_MANAGER

struct rescue_options {
    struct consent consent;
    const char *backup, *resume;
    struct strings names;
    millis timeout;

    struct backup *loaded; /* from `resume` */
};

/* One CRD of the rescue. */
struct rescued_crd {
    const char *name;
    bool was_missing;           /* when the rescue began, so its resources could not be seen */
    struct saved_object *saved; /* NULL while such a CRD is still missing */
    struct crd crd;             /* the live one, or else the saved object */
    const char *mark;           /* RESCUE_ANNOTATION, as it was surveyed */
};

struct rescue {
    struct run *run;
    struct cluster *cluster;
    struct findings *findings; /* not yet printed */
    struct arena *arena;
    const struct rescue_options *options;
    struct backup *backup;
    const char *path; /* of the backup's first file */

    const struct crd_list *crd_list;
    const struct owner_graph *graph;
    struct {
        VEC(struct rescued_crd);
    } rescued_crds;
    struct cascade operands; /* what hangs on the resources */
    struct backends backends;
    bool has_work;
    struct map new_uids; /* see owners_readopted */
};

/* Those that return false have reported why. */

/* rescue_survey.c: reads the cluster into the backup, and changes nothing. */
bool rescue_look(struct rescue *rescue);
bool rescue_survey(struct rescue *rescue);
/* Whether objects name an owner of this type, although its CRD is gone. */
bool rescue_has_unserved_owners(const struct rescue *rescue, const char *crd);
/* Brings the records of one CRD's resources up to date. */
bool rescue_list(struct rescue *rescue, const struct rescued_crd *rescued_crd,
                 struct failure *failure);
bool saved_object_belongs_to(const struct saved_object *saved,
                             const struct rescued_crd *rescued_crd);
/* The saved object that a dependent's reference is to, or NULL. */
struct saved_object *rescue_owner(const struct rescue *rescue, const struct dependent *dependent,
                                  const struct value *reference);
/* The record of a dependent that is itself being rescued, or NULL. */
struct saved_object *rescue_saved_object_of(const struct rescue *rescue,
                                            const struct dependent *dependent);

/* Whether this value of RESCUE_ANNOTATION, which may be NULL, is another rescue's. */
bool rescue_is_rival(const struct rescue *rescue, const char *mark);

/* rescue_set.c: names the CRDs of a new rescue in its backup. */
bool rescue_choose(struct rescue *rescue);

/* rescue_checks.c: each adds findings. */
void rescue_check(struct rescue *rescue);
/* Dry-run creates of the CRD's resources that are not alive. */
void rescue_prove(struct rescue *rescue, const struct rescued_crd *rescued_crd);

/* rescue_links.c */
struct value *retain_patch(struct arena *arena);
struct value *orphan_options(struct arena *arena, const char *uid, bool dry_run);
bool rescue_retain(struct rescue *rescue);
bool rescue_detach(struct rescue *rescue);
bool rescue_orphan(struct rescue *rescue);
bool rescue_readopt(struct rescue *rescue);
bool rescue_restore_managers(struct rescue *rescue);

/* rescue_recreate.c */
struct value *clear_finalizers_patch(struct arena *arena);
bool rescue_mark(struct rescue *rescue);
bool rescue_swap(struct rescue *rescue);
bool rescue_settle(struct rescue *rescue);
bool rescue_recreate(struct rescue *rescue);
bool rescue_unmark(struct rescue *rescue);

/* rescue_aftermath.c: reads everything again. False if the rescue must be resumed. */
bool rescue_verify(struct rescue *rescue);
void rescue_conclude(struct rescue *rescue);

/* rescue.c */
bool rescue_save(struct rescue *rescue);
/* Reports that the rescue could not `verb` the object, and returns false. */
bool rescue_stop(struct rescue *rescue, const char *verb, struct object_ref object,
                 const struct failure *failure);
/* An edit of this object, which names the rescue as its field manager. */
struct edit rescue_edit(const struct object_id *id, void *context,
                        struct value *(*change)(struct arena *, const struct value *, void *));
