/* The names that completion takes from the kubeconfig and the cluster. */
#pragma once

#include "common/cli/run.h"

/*
 * Sorted; empty if they cannot be had in a moment, or if `kind` is not such a name. To keep off
 * the user's command line, it gives up stderr and the terminal for the rest of the process.
 */
struct strings lookup_names(struct run *run, enum completion kind);
/* The objects of a type that is named as kubectl takes it, in the run's namespace. */
struct strings lookup_objects(struct run *run, const char *typed);
