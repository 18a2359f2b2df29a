/* The decisions of retire. They are made again in each round, on what that round has read. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/judge/operator_state.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/model/releases.h"
#include "cmd/crdorphans/model/retirement.h"
#include "common/model/snapshot.h"

struct round {
    struct arena *arena;
    struct retirement *retirement;
    struct findings findings;
    millis read_for; /* how long the reading took */

    /* What was read. */
    millis now; /* wall time */
    const struct crd_list *crd_list;
    const struct owner_graph *graph;
    struct snapshot snapshot; /* webhook configurations, APIServices, and the namespace */
    struct guard guard;
    struct map evidence; /* a struct finalizer_evidence by CRD */
    const struct operator_index *operators;
    struct named_release named;
    struct release_resources release_resources; /* only until the first write */

    /* What follows from that. */
    struct objects resources; /* each after its owners */
    struct cascade cascade;
    struct map lost_services;  /* a set of object_key */
    struct retire_steps steps; /* in the order of their actions */
};

/* retire.c */

/* Fills in the rest of the round, and adds its findings. */
void judge_round(struct round *round);
bool round_has_work(const struct round *round);

/* retire_steps.c */

/* Sets `resources` and `cascade`. */
void follow_retirement(struct round *round, struct map idle_types);
/* All but those that the next two files add. */
void plan_deletions(struct round *round);
/* NULL if it is gone. */
const struct object *round_crd(const struct round *round, const char *name);
/* Whether `helm uninstall` is to follow. */
bool round_has_uninstall(const struct round *round);
/* Helm cannot uninstall a release whose manifest has a resource of a type that is gone. */
bool is_needed_by_uninstall(const struct round *round, const struct object *crd);
bool is_other_crd(const struct round *round, const struct object *object);
/* A custom resource that goes with the retired ones. A pod's own, such as its address, is not. */
bool is_other_resource(const struct round *round, const struct cascade_node *node);

/* retire_finalizers.c */

/* A set of the CRDs whose finalizers are to be stripped, and surely do not run before that. */
struct map types_stripped_unanswered(const struct round *round);
/* Plans to strip them where that is allowed, and refuses where they lack consent. */
void judge_finalizers(struct round *round);

/* retire_dangling.c */

void plan_dangling(struct round *round);

/* retire_refusals.c */

/*
 * Takes the server's refusal of a step, or of its dry run. Returns true if the cause is a dead hook
 * whose rule is to go anyway, which the next judgement removes first. Otherwise adds a finding.
 */
bool judge_refusal(struct round *round, const struct retire_step *step, int status,
                   const char *message);

/* retire_losses.c */

void check_retirement_losses(struct round *round);
/* For the last round: what has become of the volumes and Secrets that were to stay. */
void check_kept(struct round *round);

/* retire_namespace.c */

/* Whether more holds the terminating namespace than retire removes, or than goes by itself. */
bool namespace_has_other_holder(const struct round *round);
/* Names all that holds it, beside the resources. */
struct finding *add_namespace_held(struct round *round, const char *message);
/* For the first round: says so if the namespace will stay. */
void check_other_holders(struct round *round);
