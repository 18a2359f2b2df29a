/* One run of one command: its flags, its way to the cluster, and its report. */
#pragma once

#include "common/cli/report.h"
#include "common/kube/request.h"

struct run {
    struct arena *arena; /* lasts as long as the run */
    void *options;       /* the command's own struct, filled from its table */
    struct strings arguments, passed_on;
    const char *command_meant; /* the subcommand that the first argument resembles, or NULL */
    struct general_flags flags;
    struct connection_flags connection_flags;
    bool stdin_is_taken; /* set it before connecting if "-f -" reads stdin */
    struct report report;
    struct kubeconfig *kubeconfig;
};

struct run *run_new(struct arena *arena, const char *tool);

/* Reports what ends the run, with one of the shared types in report.h. Returns false. */
PRINTF_LIKE(3, 4)
bool run_fail(struct run *run, const struct finding_type *type, const char *format, ...);
/* The same for a failed request or list: "cannot DOING: MESSAGE". After a signal it is silent. */
bool run_fail_request(struct run *run, int status, const char *message, const char *doing);
/* NO_CONNECTION, FORBIDDEN or REQUEST_FAILED. */
const struct finding_type *failure_type(int status);

/* A client for the chosen context, which it names on stderr. Reports its own failure, as NULL. */
struct client *run_connect(struct run *run);
/* A client for any context (NULL is the current one). It neither prints nor reports. */
struct client *run_client_for(struct run *run, const char *context, struct error *err);

/* Call after showing a plan. Asks on a terminal, and elsewhere needs `yes`; reports a refusal. */
bool run_confirm(struct run *run, bool yes, const char *question);
