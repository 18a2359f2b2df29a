/* The annotation that makes a cordon ours. It says who set the cordon, when, and why. */
#pragma once

#include "cmd/safedrain/model/pod.h"

/* How a node was before its maintenance, from which to tell later that the node is back. */
struct baseline {
    millis at;              /* wall time; 0 if it is not known */
    const char *boot_id;    /* NULL if it is not known, and "" if the node had none */
    struct strings unready; /* the baseline_key of each pod that was not Ready */
};

/* The same for a pod and for those that replace it. */
const char *baseline_key(struct arena *arena, const struct pod *pod);
/* Both use the members of a stored record. */
struct baseline baseline_from(struct arena *arena, const struct value *record);
void baseline_put(struct arena *arena, struct value *record, const struct baseline *baseline);

/* Release 0.1.0 stored only the time. */
struct cordon_mark {
    const char *by, *reason;
    const char *roll;        /* the ID of the roll that set the cordon */
    struct strings room_for; /* under --make-room, the nodes for whose drain it was set */
    struct baseline baseline;
};

/* For the `by` of any mark, which is NULL if the server did not say who we are. */
const char *user_in_words(const char *by);
/* Zeroed unless the node is cordoned, and has a mark that we can read. */
struct cordon_mark cordon_mark_from(struct arena *arena, const struct value *node);
/* "by alice 3h10m ago: kernel update", with as much as is known. */
const char *cordon_mark_describe(struct arena *arena, const struct cordon_mark *mark, millis wall);

/* For edit_send. Both also drop the record of owed replacements, which belongs to one cordon. */
struct value *cordon_patch(struct arena *arena, const struct cordon_mark *mark);
struct value *uncordon_patch(struct arena *arena);
/* Replaces only the mark. */
struct value *cordon_mark_patch(struct arena *arena, const struct cordon_mark *mark);
