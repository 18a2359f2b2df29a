/* The reads and dry runs of retire. cluster.h says how they report a failure. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/retire.h"
#include "cmd/crdorphans/model/crd_choice.h"

/* retire_choice.c */

/* Set the first three. */
struct opening {
    struct run *run;
    struct cluster *cluster;
    struct retirement *retirement;
    const char *cluster_uid;
    struct crd_list *crd_list;
    struct strings marks;   /* the values of RETIRE_ANNOTATION on what is chosen */
    struct strings unknown; /* the arguments that name no CRD */
    struct strings absent_groups;
    struct error err; /* empty if all that was asked for exists */
};

/* Sets the retirement's `crds` to those that exist. */
bool retire_choose(struct opening *opening, const struct crd_choice *choice);

/* retire_round.c */

/*
 * Reads the cluster into the backup and a new round, and judges that. NULL on failure. Free the
 * round with round_free, which accepts NULL.
 */
struct round *round_read(struct run *run, struct client *client, struct retirement *retirement);
void round_free(struct round *round);

/* retire_probes.c */

/* As round_read, and with a dry run of each step, so that no refusal cuts the work short. */
struct round *round_read_and_try(struct run *run, struct client *client,
                                 struct retirement *retirement);

/* retire_alarm.c */

/* Watches for what should end a round at once. Its user resets the first two. */
struct alarm {
    bool has_rung;     /* there is a new operator, guard, claim or volume */
    bool saw_adoption; /* a Secret has gained an owner that is to go */
    struct map doomed; /* a set of the UIDs of those */
    struct {
        VEC(struct watch_cache *);
    } caches;
};

/* Returns once each watch has begun, or has failed to. The end of a round covers for a failure. */
void alarm_start(struct alarm *alarm, struct client *client, const struct round *round);
void alarm_stop(struct alarm *alarm);
