#include "cmd/nsaudit/model/ignore_file.h"

#include "cmd/nsaudit/model/codes.h"
#include "common/base/suggest.h"
#include "common/data/yaml.h"

enum {
    FORMAT_VERSION = 1
};

struct parser {
    struct arena *arena;
    const struct source *source;
    struct error *err;
};

static struct location location_of(const struct parser *parser, const struct value *value)
{
    struct location location = {.file = parser->source->name, .line = 1, .column = 1};
    if (value && value->span) {
        location.line = value->span->line;
        location.column = value->span->column;
    }
    return location;
}

static bool refuse(const struct parser *parser, const struct value *value, const char *complaint)
{
    return error_set(parser->err, "%s: %s",
                     location_format(parser->arena, location_of(parser, value)), complaint);
}

static bool check_name(const struct parser *parser, const struct value *at, const char *what,
                       const char *name, const struct strings *known)
{
    if (strings_contain(known, name))
        return true;
    return refuse(parser, at,
                  text_format(parser->arena, "'%s' is no %s%s", name, what,
                              did_you_mean(parser->arena, name, known)));
}

static bool check_keys(const struct parser *parser, const struct value *mapping, const char *keys)
{
    struct strings known = strings_split(parser->arena, keys, ' ');
    FOR_EACH_MEMBER (member, mapping)
        if (!check_name(parser, member, "key of an ignore file", member->key, &known))
            return false;
    return true;
}

static bool check_code(const struct parser *parser, const struct value *code)
{
    struct strings known = {0};
    for (const struct finding_type *const *type = finding_types; *type; type++)
        if (!(*type)->cannot_allow && *type != &UNUSED_IGNORE && *type != &NOT_CHECKED)
            VEC_ADD(parser->arena, &known, (*type)->code);
    return check_name(parser, code, "code that can be ignored", value_scalar(code), &known);
}

static bool read_entry(const struct parser *parser, const struct value *item,
                       struct ignore_list *list)
{
    static const char *const required[] = {"code", "kind", "name", "reason"};
    struct arena *arena = parser->arena;
    if (!check_keys(parser, item, "code kind name namespace field reason"))
        return false;
    FOR_EACH_MEMBER (member, item)
        if (!value_scalar(member))
            return refuse(parser, member,
                          text_format(arena, "'%s' must be text, and not empty, a list or a map",
                                      member->key));
    FOR_EACH_IN (key, required)
        if (!*text_trim(arena, text_or(value_text(item, *key), "")))
            return refuse(parser, item, text_format(arena, "this entry has no '%s'", *key));
    if (!check_code(parser, value_get(item, "code")))
        return false;

    struct ignore_entry entry = {
        .code = value_text(item, "code"),
        .reason = value_text(item, "reason"),
        .kind = value_text(item, "kind"),
        .name = value_text(item, "name"),
        .namespace = value_text(item, "namespace"),
        .field = value_text(item, "field"),
        .location = location_of(parser, item),
    };
    VEC_ADD(arena, list, entry);
    return true;
}

bool ignore_parse(struct arena *arena, const struct source *source, struct ignore_list *list,
                  struct error *err)
{
    struct parser parser = {.arena = arena, .source = source, .err = err};
    struct cursor cursor = cursor_over(source->name, source->text, source->length);
    uint32_t next_line;
    const struct value *root =
        yaml_read(arena, &cursor, &(struct read_options){.positions = true}, &next_line, err);
    if (!root)
        return false;
    if (next_line)
        return error_set(err, "%s:%u: an ignore file is one YAML document", source->name,
                         next_line);
    if (!value_get(root, "version"))
        return refuse(&parser, root, "an ignore file starts with 'version: 1'");
    if (value_int(root, "version", 0) != FORMAT_VERSION)
        return refuse(&parser, value_get(root, "version"),
                      "this nsaudit reads only version 1 of the ignore file");
    const struct value *entries = value_get(root, "ignore");
    if (entries && entries->type != VALUE_ARRAY)
        return refuse(&parser, entries, "'ignore' must be a list");
    if (!check_keys(&parser, root, "version ignore"))
        return false;
    FOR_EACH_ITEM (item, entries)
        if (!read_entry(&parser, item, list))
            return false;
    return true;
}
