/*
 * The writes of retire. They go in rounds: read and judge, back up what is new, and take the steps
 * of the first action that has any. A round ends when the alarm rings, and in any case once it has
 * written for as long as it took to read. The order of the actions:
 *
 *   mark     a second run finds this backup, and adds to it
 *   retain   volumes outlive their claims
 *   detach   Secrets outlive their owners, since no backup holds them
 *   delete   the resources, while their operator runs
 *   strip    only what is terminating, which can gain no finalizer
 *   sweep    once the CRD has gone, the garbage collector can no longer follow a reference to it
 *   remove   webhook rules and APIServices; those of a dead hook go before "delete"
 *   delete   the CRDs, which are empty by now
 */
#pragma once

#include "cmd/crdorphans/act/rescue.h"
#include "cmd/crdorphans/gather/retire.h"

struct retire_run {
    struct run *run;
    struct client *client;
    struct retirement *retirement;
    struct round *round; /* the latest; NULL after a failure to read */
    struct alarm alarm;
    millis timeout;      /* of each wait */
    struct map approved; /* a set of approval_keys */
    struct map shown;    /* a set: the findings that have been printed */
};

/* retire_backup.c */

/* Chooses the CRDs, and opens a new backup or that of an earlier run. `path` may be NULL. */
bool retirement_open(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                     const char *path, struct retirement *retirement, struct findings *findings);
/* Writes what is new in the backup. A failure goes to the round's findings. */
bool retire_save(const struct retire_run *retire);
/* Records one resource as it is now, and saves that. */
bool retire_save_object(const struct retire_run *retire, struct resource type,
                        const struct value *live);

/* retire_rounds.c */

/* Prints those of the round's findings that are new. False if there is an error, or a signal. */
bool retire_print_findings(struct retire_run *retire);
/* Takes the round's steps for the plan that the user has agreed to. */
void retire_approve(struct retire_run *retire);
/* Whether the round has no error, and no step that was not approved. Says so if it has. */
bool retire_may_go_on(struct retire_run *retire);
/* Returns true once a round has no step left. */
bool retire_take_rounds(struct retire_run *retire);

/* retire_writes.c */

enum step_outcome {
    STEP_TAKEN,   /* or its object has changed, which the next round sees */
    STEP_PUT_OFF, /* a dead hook must go first */
    STEP_FAILED,  /* the round has a finding */
};

enum step_outcome retire_take_step(const struct retire_run *retire, const struct retire_step *step);

/* retire_wait.c */

struct patience {
    millis since;     /* the last progress, or 0 */
    size_t remaining; /* at that time */
    const char *said;
    millis said_at;
};

/* Waits a while for the objects of the steps to go. False, with a finding, if the time is up. */
bool retire_await(const struct retire_run *retire, const struct retire_steps *steps,
                  struct patience *patience);
