#include "common/cli/manual.h"

#include "common/cli/help.h"

static const struct {
    const char *name, *meaning;
} environment[] = {
    {"KUBECONFIG", "The kubeconfig files, as for kubectl."},
    {"NO_COLOR", "Turns colour off."},
    {"HTTPS_PROXY, NO_PROXY", "The proxy, as for kubectl."},
};

/* NULL for a character that roff prints as it is. */
static const char *roff_escape(char c)
{
    switch (c) {
    case '-':
        return "\\-";
    case '\\':
        return "\\e";
    case '\'':
        return "\\(aq";
    case '"':
        return "\\(dq";
    default:
        return NULL;
    }
}

/* One line of text, in which nothing is a request to roff and a dash can be pasted. */
static void put_text(const char *text)
{
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escape = roff_escape(*text);
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void put_macro(const char *macro, const char *text)
{
    printf(".%s ", macro);
    put_text(text);
}

static void put_entry(const char *term, const char *text)
{
    puts(".TP");
    put_macro("B", term);
    put_text(text);
}

static void put_options(struct arena *arena, const struct command *command,
                        const struct option *options)
{
    for (const struct option *option = options; option && option->name; option++)
        if (option->help)
            put_entry(option_synopsis(arena, option), option_description(arena, command, option));
}

static void put_synopsis(struct arena *arena, const struct plugin *plugin)
{
    puts(".SH SYNOPSIS");
    for (const struct command *const *command = plugin->commands; *command; command++) {
        for (const char *const *usage = (*command)->usage; *usage; usage++) {
            if (command != plugin->commands || usage != (*command)->usage)
                puts(".br");
            put_macro("B",
                      text_format(arena, "kubectl %s", command_title(arena, plugin, *command)));
            if (**usage)
                put_text(*usage);
        }
    }
}

static void put_examples(const struct plugin *plugin)
{
    puts(".SH EXAMPLES");
    for (const struct command *const *command = plugin->commands; *command; command++) {
        for (const struct example *each = (*command)->examples; each && each->command; each++) {
            puts(".TP 4");
            put_text(each->purpose);
            put_macro("B", each->command);
        }
    }
}

static void put_commands(struct arena *arena, const struct plugin *plugin)
{
    bool several = plugin->commands[1];
    puts(several ? ".SH COMMANDS" : ".SH OPTIONS");
    for (const struct command *const *command = plugin->commands; *command; command++) {
        if (several) {
            put_macro("SS",
                      text_format(arena, "kubectl %s", command_title(arena, plugin, *command)));
            put_text(text_or((*command)->summary, plugin->summary));
        }
        put_options(arena, *command, (*command)->options);
    }
    puts(".SH GENERAL OPTIONS");
    put_options(arena, plugin->commands[0], general_options);
    puts(".SH CONNECTION OPTIONS");
    put_options(arena, plugin->commands[0], connection_options);
}

static void put_findings(struct arena *arena, const struct finding_type *const *types)
{
    for (; *types; types++)
        put_entry(text_format(arena, "%s[%s]", severity_name((*types)->severity), (*types)->code),
                  text_format(arena, "%s %s", (*types)->meaning, (*types)->remedy));
}

void manual_print(const struct plugin *plugin)
{
    struct arena *arena = arena_new();
    printf(".TH kubectl-%s 1 \"\" \"kubectl-%s %s\" \"kubectl plugins\"\n", plugin->name,
           plugin->name, SUITE_VERSION);
    puts(".nh\n.ad l\n.SH NAME");
    put_text(text_format(arena, "kubectl-%s - %s", plugin->name, plugin->summary));
    put_synopsis(arena, plugin);
    put_examples(plugin);
    put_commands(arena, plugin);

    puts(".SH EXIT STATUS");
    for (size_t code = 0; code < COUNT_OF(plugin->exit_codes); code++)
        put_entry(text_format(arena, "%zu", code), plugin->exit_codes[code]);
    put_entry("128+N", "stopped by signal N");
    puts(".SH FINDINGS");
    put_findings(arena, plugin->finding_types);
    put_findings(arena, shared_finding_types);
    puts(".SH ENVIRONMENT");
    FOR_EACH_IN (variable, environment)
        put_entry(variable->name, variable->meaning);
    puts(".SH SEE ALSO\n.BR kubectl (1)");
    arena_free(arena);
}

static void print_code_rows(const char *owner, const struct finding_type *const *types)
{
    for (; *types; types++)
        printf("%s\t%s\t%s\t%s\t%s\t%s\t%s\n", owner, (*types)->code,
               severity_name((*types)->severity), (*types)->unchecked ? "unchecked" : "-",
               (*types)->cannot_allow ? "cannot be allowed" : "-", text_or((*types)->meaning, ""),
               text_or((*types)->remedy, ""));
}

void codes_print(const struct plugin *plugin)
{
    print_code_rows("shared", shared_finding_types);
    print_code_rows(plugin->name, plugin->finding_types);
}
