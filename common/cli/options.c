#include "common/cli/options.h"

#include "common/base/suggest.h"

#include <ctype.h>
#include <string.h>

struct parser {
    struct arena *arena;
    const struct option_group *groups;
    size_t group_count;
    const struct strings *words;
    struct command_line *line;
    size_t next;
    bool has_erred;
};

struct match {
    const struct option *option;
    void *field;
};

static struct match find(const struct parser *parser, const char *name, char letter)
{
    for (size_t i = 0; i < parser->group_count; i++) {
        const struct option_group *group = &parser->groups[i];
        for (const struct option *option = group->options; option && option->name; option++)
            if (name ? text_equal(option->name, name) : option->letter == letter)
                return (struct match){option, (char *)group->fields + option->offset};
    }
    return (struct match){0};
}

/* The flag with this letter in either case, or NULL. */
static const char *nearest_short_flag(const struct parser *parser, unsigned char letter)
{
    const struct option *option = find(parser, NULL, (char)tolower(letter)).option;
    option = option ? option : find(parser, NULL, (char)toupper(letter)).option;
    return option ? text_format(parser->arena, "-%c", option->letter) : NULL;
}

static const char *nearest_flag(const struct parser *parser, const char *name)
{
    if (strlen(name) <= 1)
        return *name ? nearest_short_flag(parser, (unsigned char)*name) : NULL;
    struct strings names = {0};
    for (size_t i = 0; i < parser->group_count; i++)
        for (const struct option *option = parser->groups[i].options; option && option->name;
             option++)
            VEC_ADD(parser->arena, &names, option->name);
    const char *nearest = nearest_name(name, &names);
    return nearest ? text_format(parser->arena, "--%s", nearest) : NULL;
}

static bool unknown_flag(const struct parser *parser, const char *typed, struct error *err)
{
    const char *nearest = nearest_flag(parser, typed + strspn(typed, "-"));
    if (!parser->has_erred) {
        parser->line->unknown_flag = typed;
        parser->line->flag_meant = nearest;
    }
    if (nearest)
        return error_set(err, "unknown flag %s; did you mean %s?", typed, nearest);
    return error_set(err, "unknown flag %s; see --help", typed);
}

static bool check_choice(struct arena *arena, const struct option *option, const char *value,
                         struct error *err)
{
    if (!option->choices || text_is_one_of(value, option->choices))
        return true;
    struct strings choices = {0};
    for (const char *const *choice = option->choices; *choice; choice++)
        VEC_ADD(arena, &choices, *choice);
    /* kubectl wait has taught its users "--for=condition=Established". */
    const char *meant = text_or(text_after(value, "="), value);
    return error_set(err, "--%s takes one of %s, not '%s'%s", option->name,
                     strings_join(arena, &choices, ", "), value,
                     did_you_mean(arena, meant, &choices));
}

static bool store_switch(const char *name, const char *value, bool *field, struct error *err)
{
    /* kubectl has taught its users to give --dry-run a mode. */
    bool has_modes = text_equal(name, "dry-run");
    *field = TEXT_IS(value, "1", "t", "T", "true", "True", "TRUE") ||
             (has_modes && text_equal(value, "client"));
    return *field || TEXT_IS(value, "0", "f", "F", "false", "False", "FALSE") ||
           (has_modes && text_equal(value, "none")) ||
           error_set(err, "--%s takes %s, not '%s'", name,
                     has_modes ? "client, none or no value" : "true or false", value);
}

static bool store(struct arena *arena, struct match match, const char *value, struct error *err)
{
    const char *name = match.option->name;
    struct strings parts = strings_split(arena, value, ',');
    if (!check_choice(arena, match.option, value, err))
        return false;
    switch (match.option->kind) {
    case OPTION_BOOL:
        return store_switch(name, value, match.field, err);
    case OPTION_TEXT:
        *(const char **)match.field = value;
        break;
    case OPTION_LIST:
        VEC_ADD(arena, (struct strings *)match.field, value);
        break;
    case OPTION_CSV:
        FOR_EACH (part, &parts)
            VEC_ADD(arena, (struct strings *)match.field, *part);
        return parts.count || error_set(err, "--%s is empty; is a shell variable unset?", name);
    case OPTION_INT:
        return text_to_int(value, match.field) ||
               error_set(err, "--%s takes a whole number, not '%s'", name, value);
    case OPTION_DURATION:
        return duration_parse(value, match.field) ||
               error_set(err, "--%s takes a duration with a unit, such as 30s or 5m, not '%s'",
                         name, value);
    case OPTION_IGNORED:
        break;
    }
    return true;
}

static const char *bare_value(const struct option *option)
{
    return option->kind == OPTION_BOOL ? "true" : option->bare;
}

/* `attached` is the value that came in the same word, or NULL. */
static bool take_value(struct parser *parser, struct match match, const char *attached,
                       struct error *err)
{
    const char *value = attached ? attached : bare_value(match.option);
    if (!value && parser->next == parser->words->count) {
        parser->line->awaiting = match.option;
        return error_set(err, "--%s needs a value", match.option->name);
    }
    return store(parser->arena, match, value ? value : parser->words->items[parser->next++], err);
}

static bool parse_long(struct parser *parser, const char *word, struct error *err)
{
    char *flag = text_copy_bytes(parser->arena, word, strcspn(word, "="));
    for (char *underscore; (underscore = strchr(flag, '_'));) /* as kubectl does */
        *underscore = '-';
    struct match match = find(parser, flag + 2, 0);
    if (!match.option)
        return unknown_flag(parser, flag, err);
    return take_value(parser, match, text_after(word, "="), err);
}

/* "-nfoo", "-n=foo", "-n foo", and switches run together, as in "-Rq". */
static bool parse_short(struct parser *parser, const char *word, struct error *err)
{
    /* "-context" would otherwise be read as -c, and "-namespace" as -n with a value. */
    const char *flag = text_before(parser->arena, word, "=");
    if (strlen(flag) > 2 && find(parser, flag + 1, 0).option)
        return unknown_flag(parser, flag, err);

    for (const char *letter = word + 1; *letter; letter++) {
        struct match match = find(parser, NULL, *letter);
        if (!match.option)
            return unknown_flag(parser, text_format(parser->arena, "-%c", *letter), err);
        if (letter[1] == '=')
            return take_value(parser, match, letter + 2, err);
        if (!bare_value(match.option))
            return take_value(parser, match, letter[1] ? letter + 1 : NULL, err);
        if (!take_value(parser, match, NULL, err))
            return false;
    }
    return true;
}

static void store_defaults(const struct parser *parser)
{
    struct error never;
    for (size_t i = 0; i < parser->group_count; i++) {
        const struct option_group *group = &parser->groups[i];
        for (const struct option *option = group->options; option && option->name; option++)
            if (option->initial)
                store(parser->arena, (struct match){option, (char *)group->fields + option->offset},
                      option->initial, &never);
    }
}

bool options_parse(struct arena *arena, const struct option_group *groups, size_t group_count,
                   const struct strings *words, struct command_line *line, struct error *err)
{
    struct parser parser = {arena, groups, group_count, words, line};
    struct error later_mistake;
    store_defaults(&parser);
    while (parser.next < words->count) {
        const char *word = words->items[parser.next++];
        struct error *mistake = parser.has_erred ? &later_mistake : err;
        if (line->past_dashes)
            VEC_ADD(arena, &line->passed_on, word);
        else if (text_equal(word, "--"))
            line->past_dashes = true;
        else if (word[0] != '-' || !word[1])
            VEC_ADD(arena, &line->arguments, word);
        else if (!(word[1] == '-' ? parse_long : parse_short)(&parser, word, mistake))
            parser.has_erred = true;
    }
    return !parser.has_erred;
}
