/* The command line. */
#pragma once

#include "cmd/crdwait/model/bundle.h"
#include "common/cli/run.h"

struct options {
    struct strings files, denied_files, groups, required_webhooks, controllers;
    const char *kustomization, *release, *selector, *stage, *controller_context;
    const char *apply, *field_manager;
    bool recursive, all, existing, search_contexts, force_conflicts, dry_run;
    millis timeout;
    int64_t stable;
};

extern const struct option options_table[];

/* Checks the flags, and fills in all that needs no file and no cluster. It reports a failure. */
bool read_flags(struct run *run, struct wait_spec *spec);
struct apply_flags apply_flags_of(const struct run *run);
