/*
 * The judges of --apply. Like the others they ask the cache for what they need, and their answer
 * is void while the cache is incomplete.
 */
#pragma once

#include "cmd/crdwait/judge/judge.h"
#include "cmd/crdwait/model/bundle.h"

/* needs.c. Gives each step its needs, and reports the cycles that it cannot break. */
void plan_needs(struct judge_context *judge, struct bundle *bundle, struct findings *findings);
/* waves.c. Numbers the steps by their needs, and sorts them. */
void plan_waves(struct bundle *bundle);

/* refusals.c. What cannot go in as it is written: an unknown kind, a missing namespace. */
void check_destinations(struct judge_context *judge, const struct bundle *bundle,
                        struct findings *findings);
/* A CRD that is being deleted, and whose operator the bundle would start. */
void check_terminating_crds(struct judge_context *judge, const struct bundle *bundle,
                            struct findings *findings);

/* Steps that one wait can vouch for, since the same webhooks guard them. */
struct gate_request {
    struct steps steps;
    struct steps samples;     /* those to try */
    struct steps pod_samples; /* those of them whose pods are to be tried too */
    enum stage stage;
    bool takes_flags; /* --controller and --require-webhook are meant for these steps */
    struct strings excused;
};

/* What to do next. */
struct turn {
    struct steps to_write;
    struct map to_gate;     /* struct gate_request */
    struct findings causes; /* what other steps wait for, each once */
    struct findings notes;  /* about the steps to write */
    millis due;             /* when a write is to be tried again */
    bool is_over;           /* each step is applied, or never will be */
};

/* turn.c */
struct turn take_turn(struct judge_context *judge, const struct bundle *bundle, millis now);

/* milestones.c. Whether the need's step, which is applied, has come far enough; else adds why. */
bool need_is_met(struct judge_context *judge, const struct need *need, struct findings *causes);
/* Whether each --require-webhook=NAME has rules; else adds why. */
bool required_webhooks_exist(struct judge_context *judge, struct findings *causes);
/* Whether the cluster's objects show that the webhook is down, and if so adds why. */
bool hook_is_plainly_down(struct judge_context *judge, const struct hook *hook,
                          const struct step *step, struct findings *causes);

/* The server's answer to the apply of a step. */
struct write_reply {
    int status;
    const char *message; /* NULL if the object was stored */
    const struct value *body;
};

/* write_replies.c. Moves the step on, or records why it was not stored. */
void take_write_reply(struct step *step, const struct write_reply *reply,
                      const struct apply_flags *flags);
/* For a step that is applied. */
void note_kept_placeholder(struct arena *arena, const struct step *step, struct findings *findings);
