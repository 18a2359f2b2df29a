#include "common/cli/invocation.h"

#include "common/base/suggest.h"

static struct invocation parse_as(struct run *run, const struct command *command,
                                  const struct strings *words)
{
    run->options = arena_alloc(run->arena, 1, command->options_size);
    run->flags = (struct general_flags){0};
    run->connection_flags = (struct connection_flags){0};
    const struct option_group groups[] = {
        {command->options, run->options},
        {general_options, &run->flags},
        {connection_options, &run->connection_flags},
    };
    struct invocation call = {.command = command};
    call.valid =
        options_parse(run->arena, groups, COUNT_OF(groups), words, &call.line, &call.mistake);

    run->arguments = run->passed_on = (struct strings){0};
    FOR_EACH (word, &call.line.arguments) {
        if (word == call.line.arguments.items && command->name && text_equal(*word, command->name))
            call.named = command;
        else
            VEC_ADD(run->arena, &run->arguments, *word);
    }
    FOR_EACH (word, &call.line.passed_on)
        VEC_ADD(run->arena, command->passes_on ? &run->passed_on : &run->arguments, *word);
    return call;
}

/* Flags may come before the subcommand, and only its own table can tell them from arguments. */
static struct invocation parse_as_named(struct run *run, const struct plugin *plugin,
                                        const struct strings *words)
{
    for (const struct command *const *command = plugin->commands; *command; command++) {
        struct invocation call = parse_as(run, *command, words);
        if (call.named)
            return call;
    }
    return parse_as(run, plugin->commands[0], words);
}

/* The subcommand that the first word is a misspelling of, or NULL. */
static const char *command_meant(struct arena *arena, const struct plugin *plugin,
                                 const struct strings *words)
{
    if (!words->count || *words->items[0] == '-')
        return NULL;
    struct strings names = {0};
    for (const struct command *const *command = plugin->commands; *command; command++)
        if ((*command)->name)
            VEC_ADD(arena, &names, (*command)->name);
    return nearest_name(words->items[0], &names);
}

/* The parser knows only one command, but the flag may be another command's or another program's. */
static void explain_mistake(struct arena *arena, struct invocation *call,
                            const struct strings *accepting)
{
    const char *flag = call->line.unknown_flag;
    if (flag && accepting->count)
        error_format(&call->mistake, "unknown flag %s for %s; it goes with %s", flag,
                     call->command->name, strings_join(arena, accepting, ", "));
    else if (flag && call->command->passes_on && !call->line.flag_meant)
        error_format(&call->mistake, "unknown flag %s; see --help. %s's flags follow '--'", flag,
                     call->command->passes_on);
}

struct invocation invocation_parse(struct run *run, const struct plugin *plugin,
                                   const struct strings *words)
{
    struct strings accepting = {0};
    for (size_t i = 0; i == 0 || plugin->commands[i]; i++) {
        struct invocation candidate = parse_as(run, plugin->commands[i], words);
        if (candidate.valid)
            VEC_ADD(run->arena, &accepting, plugin->commands[i]->name);
    }

    struct invocation call = parse_as_named(run, plugin, words);
    /* After an unknown flag, a word that looks like an argument may be its value. */
    const struct strings *leading = call.valid ? &run->arguments : words;
    run->command_meant = call.named ? NULL : command_meant(run->arena, plugin, leading);
    if (!call.valid && run->command_meant)
        error_format(&call.mistake, "there is no command '%s'; did you mean '%s'?", words->items[0],
                     run->command_meant);
    else if (!call.valid)
        explain_mistake(run->arena, &call, &accepting);
    return call;
}

static void add_all(struct arena *arena, struct strings *list, const char *const *values)
{
    for (; values && *values; values++)
        VEC_ADD(arena, list, *values);
}

struct strings command_formats(struct arena *arena, const struct command *command)
{
    struct strings formats = {0};
    add_all(arena, &formats, CHOICES("text", "json"));
    add_all(arena, &formats, command->formats);
    return formats;
}

struct strings option_values(struct arena *arena, const struct command *command,
                             const struct option *option)
{
    if (option->completes == COMPLETE_FORMATS)
        return command_formats(arena, command);
    struct strings values = {0};
    add_all(arena, &values, option->choices);
    return values;
}
