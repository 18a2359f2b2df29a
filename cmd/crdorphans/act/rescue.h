/*
 * A deletion cannot be undone, so a rescue lets each terminating object go and creates it again,
 * while nothing depends on it. The order matters, since every other order loses something:
 *
 *   back up    after "detach", the file is the only record of who owned what
 *   retain     volumes outlive their claims, whatever else goes wrong
 *   detach     the garbage collector has no reason left to delete a dependent
 *   orphan     the garbage collector detaches any dependent that we missed
 *   swap       a terminating CRD is replaced; its resources stay in storage meanwhile
 *   settle     the old CRD's cleanup goes on deleting for a moment
 *   prove      a dry run shows that each resource can be created, while the old one is still there
 *   re-create  one resource at a time
 *   re-adopt   the references come back with the new UIDs
 *   managers   the fields go back to the managers that wrote them
 *   verify     everything is read again
 *
 * Each step writes only what differs from the backup, so resuming is running them all again.
 * Meanwhile, RESCUE_ANNOTATION on each CRD is a lock against other rescues.
 */
#pragma once

#include "cmd/crdorphans/model/rescue.h"
#include "common/cli/report.h"
#include "common/kube/edit.h"

#define AS_RESCUE "?fieldManager=" RESCUE_MANAGER

/* What the steps work with. Where a function here returns false, `findings` says why. */
struct rescue_run {
    struct arena *arena;
    struct client *client;
    struct backup *backup;
    const char *path; /* of the backup's first file */
    millis timeout;   /* of each wait for the server */
    struct report *report;
    struct findings *findings; /* not yet printed */
};

/* A step keeps `state` up to date with what it reads. */
typedef bool rescue_step(const struct rescue_run *rescue, struct rescue_state *state);

/* As in struct edit. */
typedef struct value *edit_change(struct arena *arena, const struct value *live, void *context);

/* rescue_steps.c */

/* Takes all steps in order. Save the backup first. */
bool rescue_take_steps(const struct rescue_run *rescue, struct rescue_state *state);
/* Writes nothing. Fails if the rescue must be resumed. */
rescue_step rescue_verify;

/* rescue_lock.c */

rescue_step rescue_lock, rescue_unlock;
/* This rescue's value of RESCUE_ANNOTATION. */
const char *rescue_lock_value(const struct rescue_run *rescue);

/* rescue_owners.c */

rescue_step rescue_retain, rescue_detach, rescue_orphan, rescue_readopt, rescue_restore_managers;

/* rescue_recreate.c */

rescue_step rescue_swap, rescue_settle, rescue_recreate;

/* rescue_replace.c */

/*
 * If the object with this name is terminating, saves it as it is and removes its finalizers. Then
 * creates it, unless it is alive. `saved` must be one of the backup's objects.
 */
bool rescue_replace(const struct rescue_run *rescue, const struct owner_graph *graph,
                    const struct saved_object *saved);
struct kube_request creation_request(struct arena *arena, const struct object_id *id,
                                     const struct value *body);
/* Waits out a refusal that will pass. An object that has the name already is no failure. */
bool create_patiently(struct arena *arena, struct client *client, const struct object_id *id,
                      const struct value *body, millis deadline, struct failure *failure);

/* rescue_write.c */

/* Writes the backup's next file, if the backup has changed. */
bool rescue_save(const struct rescue_run *rescue);
/* Records the object as it is now, and saves that if it has changed. */
bool rescue_save_object(const struct rescue_run *rescue, const struct owner_graph *graph,
                        struct resource type, const struct value *live);
/* Reports that the rescue could not `verb` the object, and returns false. */
bool rescue_stop(const struct rescue_run *rescue, const char *verb, const struct object_id *id,
                 const struct failure *failure);
/* An edit of the object with this name and UID, which names the rescue as its field manager. */
struct edit rescue_edit(const struct object_id *id, edit_change *change, void *context);
/* Applies the edit, or stops the rescue. */
bool rescue_apply(const struct rescue_run *rescue, const char *verb, struct edit *edit);

/* receipt.c */

/* A failure is ignored: without a receipt, --resume shows a plan and asks. */
void receipt_write(const struct backup *backup);
/* The receipt's path, or NULL if there is none. */
const char *receipt_find(const struct backup *backup);
