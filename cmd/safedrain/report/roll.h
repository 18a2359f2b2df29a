/* What a roll says. `drain` is the roll's own, and not that of one of its nodes. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/model/roll.h"

void roll_report_latecomers(struct drain *drain, const struct strings *names);
void roll_print_start(struct drain *drain, const struct roll *roll);
/* A terminal gets a row for each node, and a log a line for each node of `batch`. */
void roll_show(const struct roll *roll, const struct roll_nodes *batch, const char *activity);
void roll_print_put_off(const struct drain *drain, const struct roll_node *node);
void roll_report_command_failure(struct drain *drain, const struct roll_node *node,
                                 const char *failure);
void roll_report_uncordoned(struct drain *drain, const struct roll_node *node);
void roll_print_forgotten(const struct drain *drain, const struct roll *roll);
/* Why nodes are not done, and then the last lines. `spreads` is a sentence about them, or NULL. */
void roll_print_outcome(struct drain *drain, const struct roll *roll, const char *spreads);
void roll_put_fields(const struct drain *drain, const struct roll *roll);
