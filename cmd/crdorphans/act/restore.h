/*
 * A restore only creates what is missing, and joins it to what has survived. The order matters:
 *
 *   detach     once a CRD is back, the garbage collector deletes what names an owner that is gone
 *   reserve    from here on, any claim of the old name gets the old volume, whoever creates it
 *   CRDs
 *   claims     they are bound before any resource exists, so no operator makes an empty volume
 *   resources  without owners, and then their status
 *   adopt      each owner is read again first, since a reference to a dead one deletes its object
 *   finish     the fields go back to their managers, and the marks come off
 *   verify     what was written is read again
 *   removals   last, since a webhook whose operator is stopped would refuse the writes above
 *
 * Each step writes only what differs from the backup, and RESTORE_ANNOTATION shows what is half
 * done. So a restore that was stopped anywhere is finished by running it again.
 */
#pragma once

#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/model/restore.h"

/* Where a function here returns false, `findings` says why, unless a signal came. */
struct restore_run {
    struct restore *restore;
    struct client *client;
    millis timeout; /* of each wait for the server */
    struct report *report;
    struct findings *findings; /* not yet printed */
    millis crds_settle_at;     /* when every API server serves the new CRDs */
};

/* restore_steps.c */

bool restore_take_steps(struct restore_run *run);

/* restore_write.c: these keep many requests in flight. */

/* One change, for any number of objects. */
struct restore_edit {
    const char *verb;
    const char *suffix; /* as in struct edit */
    bool reads_whole;   /* and not only the metadata; that never holds for a Secret */
    bool replaces, must_hold;
    /* NULL if `live` is as it should be. With no `live`, the object is absent and cannot change. */
    struct value *(*change)(struct arena *arena, const struct restore_run *run,
                            struct restored_object *object, const struct value *live);
    /* Optional. Returns whether the restore goes on past this failure, which it has reported. */
    bool (*on_failure)(const struct restore_run *run, struct restored_object *object,
                       const struct failure *failure);
};

/* Creates those that need it. One that has appeared meanwhile is left as it is. */
bool restore_create_all(const struct restore_run *run, const struct restored_objects *objects);
bool restore_edit_all(const struct restore_run *run, const struct restore_edit *edit,
                      const struct restored_objects *objects);
/* Reports the failure, and returns whether the restore can go on without the object. */
bool restore_note_failure(const struct restore_run *run, struct restored_object *object,
                          const char *verb, const struct failure *failure);
