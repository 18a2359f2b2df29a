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

struct flag {
    const struct option *option;
    void *field;
};

static struct flag find(const struct parser *parser, const char *name, char letter)
{
    for (size_t i = 0; i < parser->group_count; i++) {
        const struct option_group *group = &parser->groups[i];
        for (const struct option *option = group->options; option && option->name; option++)
            if (name ? text_equal(option->name, name) : option->letter == letter)
                return (struct flag){option, (char *)group->fields + option->offset};
    }
    return (struct flag){0};
}

/* The flag with this letter in either case, or NULL. */
static const char *nearest_short_flag(const struct parser *parser, unsigned char letter)
{
    const struct option *option = find(parser, NULL, (char)tolower(letter)).option;
    if (!option)
        option = find(parser, NULL, (char)toupper(letter)).option;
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

static bool spells_true(const char *value)
{
    return TEXT_IS(value, "1", "t", "T", "true", "True", "TRUE");
}

static bool spells_false(const char *value)
{
    return TEXT_IS(value, "0", "f", "F", "false", "False", "FALSE");
}

/* kubectl also takes a boolean, and "unchanged", which is what its bare --dry-run stands for. */
static const char *dry_run_mode(const char *value)
{
    if (spells_true(value) || text_equal(value, "unchanged"))
        return "client";
    return spells_false(value) ? "none" : value;
}

static bool store_switch(const char *name, const char *value, bool *field, struct error *err)
{
    /* kubectl has taught its users to give --dry-run a mode. */
    bool has_modes = text_equal(name, "dry-run");
    if (has_modes && TEXT_IS(value, "client", "none")) {
        *field = text_equal(value, "client");
        return true;
    }
    *field = spells_true(value);
    if (*field || spells_false(value))
        return true;
    return error_set(err, "--%s takes %s, not '%s'", name,
                     has_modes ? "client, none or no value" : "true or false", value);
}

static bool store(struct arena *arena, struct flag flag, const char *value, struct error *err)
{
    const char *name = flag.option->name;
    if (text_equal(name, "dry-run"))
        value = dry_run_mode(value);
    struct strings parts = strings_split(arena, value, ',');
    if (!check_choice(arena, flag.option, value, err))
        return false;
    switch (flag.option->kind) {
    case OPTION_BOOL:
        return store_switch(name, value, flag.field, err);
    case OPTION_TEXT:
        *(const char **)flag.field = value;
        break;
    case OPTION_LIST:
        VEC_ADD(arena, (struct strings *)flag.field, value);
        break;
    case OPTION_CSV:
        FOR_EACH (part, &parts)
            VEC_ADD(arena, (struct strings *)flag.field, *part);
        if (!parts.count)
            return error_set(err, "--%s is empty; is a shell variable unset?", name);
        break;
    case OPTION_INT:
        if (!text_to_int(value, flag.field))
            return error_set(err, "--%s takes a whole number, not '%s'", name, value);
        break;
    case OPTION_DURATION:
        if (!duration_parse(value, flag.field))
            return error_set(err, "--%s takes a duration with a unit, such as 30s or 5m, not '%s'",
                             name, value);
        break;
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
static bool take_value(struct parser *parser, struct flag flag, const char *attached,
                       struct error *err)
{
    const char *value = attached ? attached : bare_value(flag.option);
    if (!value && parser->next == parser->words->count) {
        parser->line->awaiting = flag.option;
        return error_set(err, "--%s needs a value", flag.option->name);
    }
    if (!value)
        value = parser->words->items[parser->next++];
    return store(parser->arena, flag, value, err);
}

static bool parse_long(struct parser *parser, const char *word, struct error *err)
{
    char *typed = text_copy_bytes(parser->arena, word, strcspn(word, "="));
    for (char *underscore; (underscore = strchr(typed, '_'));) /* as kubectl does */
        *underscore = '-';
    struct flag flag = find(parser, typed + 2, 0);
    if (!flag.option)
        return unknown_flag(parser, typed, err);
    return take_value(parser, flag, text_after(word, "="), err);
}

/* "-nfoo", "-n=foo", "-n foo", and switches run together, as in "-Rq". */
static bool parse_short(struct parser *parser, const char *word, struct error *err)
{
    /* "-context" would otherwise be read as -c, and "-namespace" as -n with a value. */
    const char *typed = text_before(parser->arena, word, "=");
    if (strlen(typed) > 2 && find(parser, typed + 1, 0).option)
        return unknown_flag(parser, typed, err);

    for (const char *letter = word + 1; *letter; letter++) {
        struct flag flag = find(parser, NULL, *letter);
        if (!flag.option)
            return unknown_flag(parser, text_format(parser->arena, "-%c", *letter), err);
        if (letter[1] == '=')
            return take_value(parser, flag, letter + 2, err);
        if (!bare_value(flag.option))
            return take_value(parser, flag, letter[1] ? letter + 1 : NULL, err);
        if (!take_value(parser, flag, NULL, err))
            return false;
    }
    return true;
}

static bool parse_flag(struct parser *parser, const char *word, struct error *err)
{
    if (word[1] == '-')
        return parse_long(parser, word, err);
    return parse_short(parser, word, err);
}

static void store_defaults(const struct parser *parser)
{
    struct error never;
    for (size_t i = 0; i < parser->group_count; i++) {
        const struct option_group *group = &parser->groups[i];
        for (const struct option *option = group->options; option && option->name; option++)
            if (option->initial)
                store(parser->arena, (struct flag){option, (char *)group->fields + option->offset},
                      option->initial, &never);
    }
}

bool options_parse(struct arena *arena, const struct option_group *groups, size_t group_count,
                   const struct strings *words, struct command_line *line, struct error *err)
{
    struct parser parser = {
        .arena = arena,
        .groups = groups,
        .group_count = group_count,
        .words = words,
        .line = line,
    };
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
        else if (!parse_flag(&parser, word, mistake))
            parser.has_erred = true;
    }
    return !parser.has_erred;
}
