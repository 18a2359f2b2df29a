#include "common/cli/help.h"

#include "common/base/buf.h"
#include "common/cli/invocation.h"

#include <curl/curl.h>
#include <yaml.h>

enum {
    HELP_COLUMNS = 80,
    HELP_INDENT = 30
};

static void print_heading(const char *heading)
{
    print_end(stdout);
    print_line(stdout, BOLD, "%s:", heading);
}

static void print_row(const char *left, size_t indent, const char *right)
{
    print_part(stdout, PLAIN, "  %-*s", (int)indent - 2, left);
    if (strlen(left) + 3 > indent) {
        print_end(stdout);
        print_part(stdout, PLAIN, "%*s", (int)indent, "");
    }
    print_wrapped(stdout, PLAIN, indent, HELP_COLUMNS, right);
}

const char *option_synopsis(struct arena *arena, const struct option *option)
{
    struct buf text = buf_new(arena);
    if (option->letter)
        buf_format(&text, "-%c, ", option->letter);
    buf_format(&text, "--%s", option->name);
    if (option->placeholder)
        buf_format(&text, option->bare ? "[=%s]" : " %s", option->placeholder);
    return buf_text(&text);
}

const char *option_description(struct arena *arena, const struct command *command,
                               const struct option *option)
{
    struct buf text = buf_new(arena);
    struct strings values = option_values(arena, command, option);
    buf_add(&text, option->help);
    if (values.count)
        buf_format(&text, ": %s", strings_join(arena, &values, ", "));
    if (option->initial && option->completes != COMPLETE_FORMATS)
        buf_format(&text, " (default %s)", option->initial);
    return buf_text(&text);
}

const char *command_title(struct arena *arena, const struct plugin *plugin,
                          const struct command *command)
{
    return command->name ? text_format(arena, "%s %s", plugin->name, command->name) : plugin->name;
}

static void print_examples(const struct example *examples, size_t most)
{
    for (; examples && examples->command && most; examples++, most--) {
        print_line(stdout, DIM, "  # %s", examples->purpose);
        print_line(stdout, PLAIN, "  %s", examples->command);
    }
}

static void print_options(struct arena *arena, const struct command *command,
                          const struct option *options)
{
    for (const struct option *option = options; option && option->name; option++) {
        if (option->heading)
            print_heading(option->heading);
        if (option->help && !TEXT_IS(option->name, "help", "version", "v"))
            print_row(option_synopsis(arena, option), HELP_INDENT,
                      option_description(arena, command, option));
    }
}

static void print_command(struct arena *arena, const struct plugin *plugin,
                          const struct command *command)
{
    print_heading("Examples");
    print_examples(command->examples, SIZE_MAX);
    print_heading("Usage");
    for (const char *const *usage = command->usage; *usage; usage++) {
        print_part(stdout, PLAIN, "  kubectl ");
        print_wrapped(stdout, PLAIN, strlen("  kubectl "), HELP_COLUMNS,
                      text_format(arena, "%s %s", command_title(arena, plugin, command), *usage));
    }
    bool has_groups = command->options && command->options->heading;
    if (!has_groups)
        print_heading("Flags");
    print_options(arena, command, command->options);
    if (has_groups)
        print_heading("General flags");
    print_options(arena, command, general_options);
    print_line(stdout, PLAIN,
               "  Also kubectl's --context, --kubeconfig, -n, --as, -v and the rest.");
}

static void print_overview(const struct plugin *plugin)
{
    enum {
        COMMAND_INDENT = 14
    };
    print_heading("Examples");
    for (const struct command *const *command = plugin->commands; *command; command++)
        print_examples((*command)->examples, 1);
    print_heading("Commands");
    for (const struct command *const *command = plugin->commands; *command; command++)
        print_row((*command)->name, COMMAND_INDENT, (*command)->summary);
    print_line(stdout, PLAIN, "  For their flags: kubectl %s COMMAND --help", plugin->name);
}

void help_print(const struct plugin *plugin, const struct command *command)
{
    struct arena *scratch = arena_new();
    print_wrapped(stdout, PLAIN, 0, HELP_COLUMNS, command ? command->summary : plugin->summary);
    if (command)
        print_command(scratch, plugin, command);
    else if (!plugin->commands[1])
        print_command(scratch, plugin, plugin->commands[0]);
    else
        print_overview(plugin);
    print_end(stdout);
    print_wrapped(stdout, PLAIN, 0, HELP_COLUMNS,
                  text_format(scratch, "Exit codes: 0 %s; 1 %s; 2 %s.", plugin->exit_codes[0],
                              plugin->exit_codes[1], plugin->exit_codes[2]));
    arena_free(scratch);
}

void version_print(const struct plugin *plugin)
{
    const curl_version_info_data *curl = curl_version_info(CURLVERSION_NOW);
    print_line(stdout, PLAIN, "kubectl %s %s", plugin->name, SUITE_VERSION);
    print_line(stdout, PLAIN, "libcurl/%s %s nghttp2/%s zlib/%s libyaml/%s", curl->version,
               text_or(curl->ssl_version, "no-TLS"), text_or(curl->nghttp2_version, "none"),
               text_or(curl->libz_version, "none"), yaml_get_version_string());
}
