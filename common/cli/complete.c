#include "common/cli/complete.h"

#include "common/base/escape.h"
#include "common/cli/invocation.h"
#include "common/cli/lookup.h"

#include <string.h>

/* The numbers are those of cobra, kubectl's parser. */
enum directive {
    OFFER_FILES = 0,
    OFFER_NO_FILES = 4,
    OFFER_DIRECTORIES = 16
};

struct completer {
    struct run *run;
    const struct plugin *plugin;
    const struct command *command;
    const char *kept;     /* the "a," of "a,b" or the "node/" of "node/a", which is repeated */
    const char *typed;    /* what a candidate must start with */
    struct strings taken; /* given already, so not offered again */
};

static void offer(const struct completer *completer, const char *candidate, const char *description)
{
    struct buf line = buf_new(completer->run->arena);
    const char *word = text_format(line.arena, "%s%s", completer->kept, candidate);
    buf_add_printable(&line, word);
    /* A name with a control character in it cannot travel as a line. */
    if (!text_equal(buf_text(&line), word) || strpbrk(word, "\t\n"))
        return;
    if (!text_starts_with(candidate, completer->typed) ||
        strings_contain(&completer->taken, candidate))
        return;
    /* With a description, kubectl's script for bash fails to match a word that has a comma. */
    if (description && !*completer->kept)
        printf("%s\t%s\n", word, description);
    else
        puts(word);
}

static void offer_all(const struct completer *completer, struct strings candidates)
{
    FOR_EACH (candidate, &candidates)
        offer(completer, *candidate, NULL);
}

static enum directive offer_kind(const struct completer *completer, enum completion kind)
{
    if (kind == COMPLETE_FILES)
        return OFFER_FILES;
    if (kind == COMPLETE_DIRECTORIES)
        return OFFER_DIRECTORIES;
    if (kind == COMPLETE_CODES) {
        for (const struct finding_type *const *type = completer->plugin->finding_types; *type;
             type++)
            if (!(*type)->cannot_allow)
                offer(completer, (*type)->code, (*type)->meaning);
    } else {
        offer_all(completer, lookup_names(completer->run, kind));
    }
    return OFFER_NO_FILES;
}

/* Completes only what follows the last `separator`. */
static void keep_up_to(struct completer *completer, char separator)
{
    const char *last = strrchr(completer->typed, separator);
    if (!last)
        return;
    completer->kept = text_copy_bytes(completer->run->arena, completer->typed,
                                      (size_t)(last + 1 - completer->typed));
    completer->typed = last + 1;
}

static enum directive offer_values(struct completer *completer, const struct option *option)
{
    struct arena *arena = completer->run->arena;
    if (option->kind == OPTION_CSV) {
        keep_up_to(completer, ',');
        completer->taken = strings_split(arena, completer->kept, ',');
    }
    if (option->kind == OPTION_BOOL)
        offer_all(completer, strings_split(arena, "true,false", ','));
    offer_all(completer, option_values(arena, completer->command, option));
    return offer_kind(completer, option->completes);
}

struct flag_list {
    VEC(const struct option *);
};

/* A command's own flag hides a shared one of the same name. */
static struct flag_list flags_of(struct arena *arena, const struct command *command)
{
    struct flag_list flags = {0};
    struct map seen = {0};
    const struct option *tables[] = {command->options, general_options, connection_options};
    FOR_EACH_IN (table, tables) {
        for (const struct option *option = *table; option && option->name; option++) {
            bool is_first = map_add_key(arena, &seen, option->name);
            if (is_first && option->help)
                VEC_ADD(arena, &flags, option);
        }
    }
    return flags;
}

/* "--fl", or "--flag=val" and "-f=val". */
static enum directive offer_flags(struct completer *completer)
{
    struct arena *arena = completer->run->arena;
    struct flag_list flags = flags_of(arena, completer->command);
    const char *flag = text_before(arena, completer->typed, "=");
    const char *value = text_after(completer->typed, "=");
    FOR_EACH (row, &flags) {
        const struct option *option = *row;
        const char *name = text_format(arena, "--%s", option->name);
        const char *letter = option->letter ? text_format(arena, "-%c", option->letter) : NULL;
        if (value && TEXT_IS(flag, name, letter)) {
            completer->typed = value;
            return offer_values(completer, option);
        }
        offer(completer, name, option->help);
        if (letter)
            offer(completer, letter, option->help);
    }
    return OFFER_NO_FILES;
}

static enum directive offer_arguments(struct completer *completer, const struct invocation *call)
{
    if (call->line.past_dashes && call->command->passes_on)
        return OFFER_FILES;
    bool asks_help = completer->plugin->commands[1] && call->line.arguments.count == 1 &&
                     text_equal(call->line.arguments.items[0], "help");
    bool is_first_word = !call->line.arguments.count && !call->line.past_dashes;
    if (asks_help || is_first_word) {
        for (const struct command *const *command = completer->plugin->commands; *command;
             command++)
            if ((*command)->name)
                offer(completer, (*command)->name, (*command)->summary);
    }
    completer->taken = completer->run->arguments;
    keep_up_to(completer, '/');
    if (call->command->arguments == COMPLETE_CRDS_OR_OBJECTS && *completer->kept) {
        const char *type = text_before(completer->run->arena, completer->kept, "/");
        offer_all(completer, lookup_objects(completer->run, type));
        return OFFER_NO_FILES;
    }
    return offer_kind(completer, asks_help ? COMPLETE_NOTHING : call->command->arguments);
}

void complete(struct run *run, const struct plugin *plugin, const struct strings *words)
{
    struct strings earlier = {.items = words->items, .count = words->count ? words->count - 1 : 0};
    struct invocation call = invocation_parse(run, plugin, &earlier);
    struct completer completer = {
        .run = run,
        .plugin = plugin,
        .command = call.command,
        .kept = "",
        .typed = words->count ? *VEC_LAST(words) : "",
    };
    enum directive directive;
    if (call.line.awaiting)
        directive = offer_values(&completer, call.line.awaiting);
    else if (completer.typed[0] == '-' && !call.line.past_dashes)
        directive = offer_flags(&completer);
    else
        directive = offer_arguments(&completer, &call);
    printf(":%d\n", (int)directive);
}
