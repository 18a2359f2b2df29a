/* What is said of a node that should be back, and of its pods. */
#pragma once

#include "cmd/safedrain/model/options.h"
#include "cmd/safedrain/model/pod.h"

/* For a row of progress. */
const char *describe_awaited_pods(struct arena *arena, const struct pods *pods);

void report_node_not_back(struct arena *arena, struct findings *findings, const char *node,
                          const char *problem, bool is_deleted);
void report_pod_not_back(struct arena *arena, struct findings *findings,
                         const struct drain_config *config, const struct pod *pod,
                         const char *node);
/* For --undo --wait-reboot, where no boot ID was stored. */
void report_reboot_unknown(struct arena *arena, struct findings *findings, const char *node);
