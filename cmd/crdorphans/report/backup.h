/* What the backup command says once its file is written. */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "cmd/crdorphans/model/owner_graph.h"
#include "common/cli/run.h"

void print_backed_up(struct run *run, const struct backup *backup, const struct owner_graph *graph,
                     const char *path);
