/*
 * What protect and unprotect must change. Protection has three parts: the guard, the installers'
 * annotations on the live CRD, and a keep in Helm's record of each release that holds the CRD.
 */
#pragma once

#include "cmd/crdorphans/model/keep_annotations.h"
#include "cmd/crdorphans/model/protection.h"

struct annotation_change {
    const struct crd_entry *crd;
    bool removes;
    bool chart_keeps; /* Helm's annotation is the chart's own */
    struct opt_outs wanted;
};

struct record_change {
    const struct helm_revision *revision;
    struct strings crds;
};

struct protection_plan {
    const struct protection *protection;
    struct strings guard_changes; /* the CRDs to add to the guard, or to take out of it */
    struct {
        VEC(struct annotation_change);
    } annotation_changes;
    struct record_changes {
        VEC(struct record_change);
    } record_changes;
};

/* Adds findings for what cannot be covered, and plans the rest. */
struct protection_plan plan_protection(const struct protection *protection,
                                       struct findings *findings);
/* The merge patch for the CRD as it is in `live`, or NULL if there is nothing to change. */
struct value *annotation_patch(struct arena *arena, const struct annotation_change *change,
                               const struct value *live);
/* Says what protect's change to a record is worth. `unmarked` are the CRDs that it had to skip. */
void check_changed_record(const struct protection *protection, const struct helm_revision *revision,
                          const struct strings *unmarked, struct findings *findings);

/* unguarding.c: what the garbage collector would delete as soon as the guard lets it. */
void check_unguarding(const struct protection *protection, struct findings *findings);
