/* What one drain of some nodes has done. */
#pragma once

#include "cmd/safedrain/model/cordon_mark.h"
#include "cmd/safedrain/model/owed.h"
#include "cmd/safedrain/model/progress.h"

struct drain_node {
    const char *name;
    const struct value *object; /* as it was last read, before any write */
    enum cordon_state cordon;
    bool is_newly_cordoned; /* it was open until this drain closed it */
    struct owed_list owed;
    bool has_owed_record; /* even a stale one */
    bool is_still_owed;   /* a replacement that an earlier run owes has not come */
    millis queued_for;    /* the time that its --timeout does not count */
    bool is_clear;        /* nothing is known against calling it drained */
    bool drained, deleted;
};

struct drain_result {
    struct arena *arena; /* holds the result, and all that was read for it */
    int exit_code;       /* from the findings of this drain alone */
    millis started_at;
    struct {
        VEC(struct drain_node);
    } nodes; /* empty if they could not all be read */
    /* One for each plan. Pods that arrive between a plan and the cordon need another. */
    struct {
        VEC(struct drain_progress *);
    } passes;
    bool has_tidied_up;       /* it has lifted cordons that an earlier run set to make room */
    struct findings blockers; /* see drain_config.hands_back_refusal */
};

struct drain_result *drain_result_new(millis now);
void drain_result_free(struct drain_result *result);

void drain_add_node(struct drain_result *result, const struct value *object);
/* Takes in a fresh copy of the Node, which must have its managedFields. */
void drain_node_update(struct drain_node *node, const struct value *object);
/* NULL if that node is not being drained. */
struct drain_node *drain_find_node(const struct drain_result *result, const char *name);
/* From the node as it was last read, and from its pods as the first plan found them. */
struct baseline drain_baseline(struct arena *arena, const struct drain_result *result,
                               const struct drain_node *node, millis wall);
bool drain_has_clear_node(const struct drain_result *result);
