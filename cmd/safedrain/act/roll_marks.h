/* Storing a roll's progress on its nodes. Each function reports its own failure. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/model/roll.h"
#include "common/kube/edit.h"

enum write_outcome {
    WRITE_FAILED,
    WRITE_DONE,
    WRITE_NODE_ABSENT,
};

/* After a signal, gives the client a few seconds in which to store how far the roll has got. */
void roll_allow_last_writes(const struct drain *drain);
/* Edits the metadata of the node that `edit` names. */
enum write_outcome roll_edit_node(struct drain *drain, struct edit *edit);
/* Says that another run has come between. */
void roll_report_rival(struct drain *drain, const char *node);

/* Fixes the set of nodes. */
bool roll_mark_all(struct drain *drain, struct roll *roll);
/* Stores the node's new step. A node that is gone is no failure: it becomes `is_deleted`. */
bool roll_advance(struct drain *drain, const struct roll *roll, struct roll_node *node,
                  enum roll_step step);
/* Removes the marks and the heartbeat. */
bool roll_unmark_all(struct drain *drain, const struct roll *roll);
