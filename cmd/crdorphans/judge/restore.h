/*
 * The decisions of a restore. Where an object cannot be restored, a judge adds an error and leaves
 * the object out, so that --allow restores the rest.
 */
#pragma once

#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/restore.h"

/* restore_needs.c: finds what each chosen object needs. `restore->snapshot` must be filled. */
void judge_restore(struct restore *restore, struct findings *findings);
/* restore_volumes.c and restore_owners.c: parts of that. */
void judge_bindings(struct restore *restore, struct findings *findings);
void judge_owners(struct restore *restore);

/* restore_scope.c */

/* Takes in the backup's objects. Fails on a -n or --name that matches nothing. */
bool restore_choose(struct restore *restore, struct error *err);
/* Marks it as chosen, adds it to `list`, and sets its need from the graph. */
void restore_take(struct restore *restore, struct restored_objects *list,
                  struct restored_object *object);
/* Gives the finding a command that accepts it. */
void offer_to_accept(const struct restore *restore, struct finding *finding, const char *damage);

/* restore_preflight.c: what must hold before the first write. */

bool restore_has_work(const struct restore *restore);
/* A type that could not be listed stops only a restore that may do harm without it. */
void weigh_unlisted(const struct restore *restore, struct findings *findings);
/* The CRDs whose operators would act on what is half restored. */
struct restored_objects raced_crds(const struct restore *restore);
void check_no_race(const struct restore *restore, const struct restored_objects *raced,
                   const struct operator_index *index, struct findings *findings);
struct accesses restore_permissions(const struct restore *restore);

/* restore_probes.c: dry runs, and what a refusal means. */

/* Of all that can be tried before its CRD and namespace exist. */
struct probes restore_probes(const struct restore *restore);
/* Takes the probes with their replies. */
void check_restore_probes(struct restore *restore, const struct probes *probes,
                          struct findings *findings);
/* For a write or its dry run. Returns whether the other objects can do without this one. */
bool add_restore_refused(const struct restore *restore, struct restored_object *object,
                         const char *verb, int status, const char *message,
                         struct findings *findings);
/* Fills `restore->writes`. */
void note_writes(struct restore *restore);

/* restore_remaining.c: what a restore leaves for the user to do. */

/* These can be told before the first write. */
void check_restore_gaps(const struct restore *restore, struct findings *findings);
/* Compares an object that was written or adopted with the backup. `live` is NULL if it is absent.
 */
void check_restored(const struct restore *restore, const struct restored_object *object,
                    const struct value *live, struct findings *findings);
void add_retained_volumes(const struct restore *restore, struct findings *findings);
void add_restore_stopped(const struct restore *restore, struct findings *findings);
