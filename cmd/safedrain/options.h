/* The flags of a drain. */
#pragma once

#include "common/cli/run.h"
#include "common/model/selector.h"

struct drain_options {
    /* kubectl's */
    bool force, ignore_daemonsets, delete_emptydir_data, disable_eviction;
    int64_t grace_period, skip_wait_seconds, chunk_size;
    millis timeout;
    const char *selector, *pod_selector, *dry_run;

    bool surge, like_kubectl, undo;
    struct strings allowed_owners;
    millis replacement_timeout;

    /* Worked out by drain_options_check. */
    struct strings nodes, allowed_codes;
    struct selector pods;
    int64_t page_size; /* as a query takes it */
    bool is_dry, is_server_dry, strict;
    const char *target;  /* "kubectl safedrain NODE" */
    const char *command; /* the same with this run's flags, but for --dry-run */
};

extern const struct option drain_option_table[];

/* Reports its own failure. */
bool drain_options_check(struct run *run, struct drain_options *options);
/* This run's command, with more flags of our own text. */
const char *drain_command_with(struct arena *arena, const struct drain_options *options,
                               const char *flags);
const char *drain_command_allowing(struct arena *arena, const struct drain_options *options,
                                   const struct finding_type *type);
/* " (dry run)", " (server dry run)" or "", for kubectl's lines. */
const char *drain_line_suffix(const struct drain_options *options);
