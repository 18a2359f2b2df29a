#include "common/cli/plugin.h"

#include "common/base/allowance.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/signals.h"
#include "common/base/suggest.h"
#include "common/cli/complete.h"
#include "common/cli/help.h"
#include "common/cli/invocation.h"
#include "common/cli/manual.h"
#include "common/cli/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool check_format(struct run *run, const struct command *command)
{
    struct strings formats = command_formats(run->arena, command);
    if (strings_contain(&formats, run->flags.output))
        return true;
    return run_fail(run, &USAGE, "-o takes one of %s, not '%s'%s",
                    strings_join(run->arena, &formats, ", "), run->flags.output,
                    did_you_mean(run->arena, run->flags.output, &formats));
}

static bool check_allowed_codes(struct run *run, const struct plugin *plugin)
{
    struct strings allowable = {0};
    struct strings not_allowable = {0};
    const struct finding_type *const *tables[] = {plugin->finding_types, shared_finding_types};
    FOR_EACH_IN (table, tables) {
        for (const struct finding_type *const *type = *table; *type; type++) {
            struct strings *codes = (*type)->cannot_allow ? &not_allowable : &allowable;
            VEC_ADD(run->arena, codes, (*type)->code);
        }
    }

    FOR_EACH (text, &run->flags.allow) {
        const char *code;
        struct error err;
        if (!allowance_parse(run->arena, *text, &code, &err))
            return run_fail(run, &USAGE, "%s", err.message);
        if (strings_contain(&not_allowable, code))
            return run_fail(run, &USAGE, "--allow cannot accept '%s': there is no going on past it",
                            code);
        if (!strings_contain(&allowable, code))
            return run_fail(run, &USAGE, "--allow: there is no finding code '%s'%s", code,
                            did_you_mean(run->arena, code, &allowable));
    }
    return true;
}

static void run_command(struct run *run, const struct plugin *plugin, const struct invocation *call)
{
    log_set_verbosity((int)MAX(MIN(run->flags.verbosity, 10), 0));
    progress_start(run->flags.quiet);
    if (!call->valid) {
        run_fail(run, &USAGE, "%s", call->mistake.message);
        return;
    }
    if (!check_format(run, call->command))
        return;
    if (!check_allowed_codes(run, plugin))
        return;
    call->command->run(run);
}

static int conclude(struct run *run)
{
    int signal = signal_received();
    progress_end();
    if (signal && !findings_find(&run->report.findings, INTERRUPTED.code))
        run_fail(run, &INTERRUPTED, "stopped by %s before the end", signal_name(signal));
    report_finish(&run->report);
    return signal ? EXIT_SIGNAL_BASE + signal : report_exit_code(&run->report);
}

/* Returns the exit code. */
static int dispatch(struct run *run, const struct plugin *plugin, struct strings *words)
{
    if (plugin->commands[1] && words->count && text_equal(words->items[0], "help"))
        words->items[0] = "--help";
    struct invocation call = invocation_parse(run, plugin, words);
    if (run->flags.help) {
        help_print(plugin, call.named);
        return EXIT_HOLDS;
    }
    if (run->flags.version) {
        version_print(plugin);
        return EXIT_HOLDS;
    }
    run_command(run, plugin, &call);
    return conclude(run);
}

/*
 * Answers a shell or the build, and returns false if neither is asking. No object can have a name
 * that starts with "__".
 */
static bool serve_tool(struct run *run, const struct plugin *plugin, const char *program,
                       const struct strings *words)
{
    const char *first = words->count ? words->items[0] : NULL;
    if (text_starts_with(path_name(program), "kubectl_complete-"))
        complete(run, plugin, words);
    else if (text_equal(first, "__complete"))
        complete(run, plugin,
                 &(struct strings){.items = words->items + 1, .count = words->count - 1});
    else if (text_equal(first, "__manual"))
        manual_print(plugin);
    else if (text_equal(first, "__codes"))
        codes_print(plugin);
    else
        return false;
    return true;
}

/* Returns the exit code, which is never 0 if output was lost. */
static int flush_output(int code)
{
    errno = 0;
    bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return code;
    print_line(stderr, PLAIN,
               "error: could not write all of the output%s%s; the exit code would have been %d",
               errno ? ": " : "", errno ? strerror(errno) : "", code);
    return code == EXIT_HOLDS ? EXIT_UNKNOWN : code;
}

/*
 * A closed stdout would be the next descriptor that is opened, and a pipe or a socket would get the
 * output. So each closed stream is opened the wrong way round, and fails as it should.
 */
static void hold_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/*
 * macOS starts a program with room for 256 descriptors, which many contexts can fill. Ask for what
 * Linux gives, and no more: on macOS libcurl waits with select, which ends there.
 */
static void allow_enough_descriptors(void)
{
    enum {
        ENOUGH = 1024
    };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, ENOUGH));
    setrlimit(RLIMIT_NOFILE, &limit);
}

int plugin_main(const struct plugin *plugin, int argc, char **argv)
{
    struct arena *arena = arena_new();
    struct run *run = run_new(arena, plugin->name);
    struct strings words = {0};
    for (int i = 1; i < argc; i++)
        VEC_ADD(arena, &words, argv[i]);

    hold_closed_streams();
    allow_enough_descriptors();
    signals_catch();
    setvbuf(stderr, NULL, _IOLBF, 0);
    http_init(text_format(arena, "kubectl-%s/%s", plugin->name, SUITE_VERSION));
    int code = EXIT_HOLDS;
    if (!serve_tool(run, plugin, argc ? argv[0] : "", &words))
        code = dispatch(run, plugin, &words);
    code = flush_output(code);

    http_cleanup();
    kube_cleanup();
    arena_free(arena);
    return code;
}
