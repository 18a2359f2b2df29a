#include "common/cli/plugin.h"

#include "common/base/log.h"
#include "common/base/signals.h"
#include "common/base/suggest.h"
#include "common/cli/help.h"
#include "common/cli/progress.h"

#include <errno.h>
#include <string.h>

static bool parse(struct run *run, const struct command *command, const struct strings *words,
                  struct error *err)
{
    run->options = arena_alloc(run->arena, 1, command->options_size);
    run->flags = (struct general_flags){0};
    run->connection_flags = (struct connection_flags){0};
    const struct option_group groups[] = {
        {command->options, run->options},
        {general_options, &run->flags},
        {connection_options, &run->connection_flags},
    };
    struct command_line line = {0};
    bool valid = options_parse(run->arena, groups, COUNT_OF(groups), words, &line, err);
    run->arguments = line.arguments;
    if (command->passes_on)
        run->passed_on = line.passed_on;
    else
        FOR_EACH (word, &line.passed_on)
            VEC_ADD(run->arena, &run->arguments, *word);
    return valid;
}

/* Flags may come before the subcommand, and only its own table can tell them from arguments. */
static const struct command *find_command(struct run *run, const struct plugin *plugin,
                                          const struct strings *words)
{
    struct error ignored;
    for (const struct command *const *command = plugin->commands; *command; command++) {
        parse(run, *command, words, &ignored);
        if ((*command)->name && run->arguments.count &&
            text_equal(run->arguments.items[0], (*command)->name))
            return *command;
    }
    return NULL;
}

static bool check_format(struct run *run, const struct command *command)
{
    struct strings formats = strings_split(run->arena, "text,json", ',');
    for (const char *const *format = command->formats; format && *format; format++)
        VEC_ADD(run->arena, &formats, *format);
    return strings_contain(&formats, run->flags.output) ||
           run_fail(run, &USAGE, "-o takes one of %s, not '%s'",
                    strings_join(run->arena, &formats, ", "), run->flags.output);
}

static bool check_allowed_codes(struct run *run, const struct plugin *plugin)
{
    struct strings allowable = {0}, binding = {0};
    const struct finding_type *const *tables[] = {plugin->finding_types, shared_finding_types};
    FOR_EACH_IN (table, tables)
        for (const struct finding_type *const *type = *table; *type; type++)
            VEC_ADD(run->arena, (*type)->binding ? &binding : &allowable, (*type)->code);

    FOR_EACH (code, &run->flags.allow) {
        if (strings_contain(&binding, *code))
            return run_fail(run, &USAGE, "--allow cannot accept '%s': there is no going on past it",
                            *code);
        if (!strings_contain(&allowable, *code))
            return run_fail(run, &USAGE, "--allow: there is no finding code '%s'%s", *code,
                            did_you_mean(run->arena, *code, &allowable));
    }
    return true;
}

/* Returns false if it only showed help or the version, which leaves nothing to report. */
static bool dispatch(struct run *run, const struct plugin *plugin, const struct strings *words)
{
    const struct command *named = find_command(run, plugin, words);
    const struct command *command = named ? named : plugin->commands[0];
    struct error err;
    bool valid = parse(run, command, words, &err);
    if (named) {
        run->arguments.count--;
        memmove(run->arguments.items, run->arguments.items + 1,
                run->arguments.count * sizeof *run->arguments.items);
    }
    if (run->flags.help)
        help_print(plugin, named);
    else if (run->flags.version)
        version_print(plugin);
    if (run->flags.help || run->flags.version)
        return false;

    log_set_verbosity((int)MAX(MIN(run->flags.verbosity, 10), 0));
    progress_set_quiet(run->flags.quiet);
    if (!valid)
        run_fail(run, &USAGE, "%s", err.message);
    else if (check_format(run, command) && check_allowed_codes(run, plugin))
        command->run(run);
    return true;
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

int plugin_main(const struct plugin *plugin, int argc, char **argv)
{
    struct arena *arena = arena_new();
    struct run *run = run_new(arena, plugin->name);
    struct strings words = {0};
    for (int i = 1; i < argc; i++)
        VEC_ADD(arena, &words, argv[i]);

    signals_catch();
    setvbuf(stderr, NULL, _IOLBF, 0);
    http_init(text_format(arena, "kubectl-%s/%s", plugin->name, SUITE_VERSION));
    int code = dispatch(run, plugin, &words) ? conclude(run) : EXIT_HOLDS;

    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        print_line(stderr, PLAIN,
                   "error: could not write all of the output%s%s; the exit code would have been %d",
                   errno ? ": " : "", errno ? strerror(errno) : "", code);
        code = code ? code : EXIT_UNKNOWN;
    }
    http_cleanup();
    kube_cleanup();
    arena_free(arena);
    return code;
}
