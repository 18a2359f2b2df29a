/* Spells parsed flags out again. */
#include "common/cli/options.h"

#include "common/base/escape.h"

/* Exact, unlike duration_format. */
static const char *typed_duration(struct arena *arena, millis duration)
{
    if (duration % MINUTE == 0)
        return text_format(arena, "%lldm", (long long)(duration / MINUTE));
    if (duration % SECOND == 0)
        return text_format(arena, "%llds", (long long)(duration / SECOND));
    return text_format(arena, "%lldms", (long long)duration);
}

/* NULL if the flag has its default. */
static const char *typed_value(struct arena *arena, const struct option *option, const void *field)
{
    int64_t initial = 0;
    switch (option->kind) {
    case OPTION_TEXT:
        if (text_equal(*(const char *const *)field, option->initial))
            return NULL;
        return *(const char *const *)field;
    case OPTION_CSV:
        return text_or(strings_join(arena, field, ","), NULL);
    case OPTION_INT:
        text_to_int(text_or(option->initial, "0"), &initial);
        if (*(const int64_t *)field == initial)
            return NULL;
        return text_format(arena, "%lld", (long long)*(const int64_t *)field);
    case OPTION_DURATION:
        duration_parse(text_or(option->initial, "0"), &initial);
        if (*(const millis *)field == initial)
            return NULL;
        return typed_duration(arena, *(const millis *)field);
    default:
        return NULL;
    }
}

static void add_flag(struct buf *line, const char *name, const char *value)
{
    buf_format(line, " --%s", name);
    if (value)
        shell_command_add(line, "=%s", value);
}

static void add_option(struct buf *line, const struct option *option, const void *field)
{
    if (option->kind == OPTION_BOOL) {
        bool is_set = *(const bool *)field;
        if (is_set != text_equal(option->initial, "true"))
            add_flag(line, option->name, is_set ? NULL : "false");
    } else if (option->kind == OPTION_LIST) {
        FOR_EACH (value, (const struct strings *)field)
            add_flag(line, option->name, *value);
    } else {
        const char *value = typed_value(line->arena, option, field);
        if (value)
            add_flag(line, option->name,
                     option->bare && text_equal(value, option->bare) ? NULL : value);
    }
}

const char *command_line_format(struct arena *arena, struct option_group group,
                                const char *const *except)
{
    struct buf line = buf_new(arena);
    for (const struct option *option = group.options; option->name; option++)
        if (!text_is_one_of(option->name, except))
            add_option(&line, option, (const char *)group.fields + option->offset);
    return buf_text(&line);
}
