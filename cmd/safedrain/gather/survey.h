/* One read of the cluster, from which the drain of any of the selected nodes can be planned. */
#pragma once

#include "cmd/safedrain/model/survey.h"
#include "common/cli/run.h"

/*
 * With neither names nor labels, it selects all nodes. It reports its own failure, as NULL. The
 * client's deadline holds for it and for its plans; see plan_is_whole.
 */
struct survey *gather_survey(struct run *run, struct client *client,
                             const struct drain_config *config,
                             const struct node_selection *selection);
