#include "common/cli/run.h"

#include "common/base/signals.h"
#include "common/cli/progress.h"

#include <unistd.h>

struct run *run_new(struct arena *arena, const char *tool)
{
    struct run *run = NEW(arena, struct run);
    run->arena = arena;
    run->report = (struct report){
        .arena = arena,
        .tool = tool,
        .flags = &run->flags,
        .connection_flags = &run->connection_flags,
        .stream = stdout,
        .fields = value_new(arena, VALUE_OBJECT),
    };
    return run;
}

bool run_fail(struct run *run, const struct finding_type *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding_vadd(run->arena, &run->report.findings, type, (struct object_ref){0}, format,
                 arguments);
    va_end(arguments);
    return false;
}

const struct finding_type *failure_type(int status)
{
    if (status == 0 || status == 401)
        return &NO_CONNECTION;
    return status == 403 ? &FORBIDDEN : &REQUEST_FAILED;
}

bool run_fail_request(struct run *run, int status, const char *message, const char *doing)
{
    if (signal_received())
        return false;
    if (failure_type(status) == &NO_CONNECTION && run->report.server)
        doing = text_format(run->arena, "%s at %s", doing, run->report.server);
    return run_fail(run, failure_type(status), "cannot %s: %s", doing, message);
}

struct client *run_client_for(struct run *run, const char *context, struct error *err)
{
    if (!run->kubeconfig) {
        struct kubeconfig *loaded = NEW(run->arena, struct kubeconfig);
        if (!kubeconfig_load(run->arena, run->connection_flags.kubeconfig, loaded, err))
            return NULL;
        run->kubeconfig = loaded;
    }
    struct connection *connection = NEW(run->arena, struct connection);
    if (!connection_resolve(run->arena, run->kubeconfig, &run->connection_flags, context,
                            connection, err))
        return NULL;
    struct client *client = client_new(connection);
    client->credentials.stdin_is_taken = run->stdin_is_taken;
    client->quiet = run->flags.quiet;
    return client;
}

struct client *run_connect(struct run *run)
{
    const struct strings *contexts = &run->connection_flags.contexts;
    struct error err;
    struct client *client = run_client_for(run, contexts->count ? *VEC_LAST(contexts) : NULL, &err);
    if (!client) {
        run_fail(run, &BAD_INPUT, "%s", err.message);
        return NULL;
    }
    run->report.context = client->connection->context;
    run->report.server = client->connection->server;
    if (!run->flags.quiet)
        print_line(stderr, DIM, "Using %s", connection_describe(run->arena, client->connection));
    return client;
}

bool run_confirm(struct run *run, bool yes, const char *question)
{
    if (yes)
        return true;
    if (run->stdin_is_taken || !isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return run_fail(run, &NOT_CONFIRMED,
                        "nothing was changed: there is no terminal to ask on; pass --yes to go "
                        "ahead, or --dry-run to see only the plan");
    progress_end();
    print_part(stderr, BOLD, "%s [y/N] ", question);
    fflush(stderr);
    char answer[64] = "";
    if (!fgets(answer, sizeof answer, stdin))
        print_end(stderr);
    bool said_yes = TEXT_IS(text_lower(run->arena, text_trim(run->arena, answer)), "y", "yes");
    if (!said_yes || signal_received())
        return run_fail(run, &NOT_CONFIRMED, "nothing was changed: the answer was not yes");
    return true;
}
