#include "cmd/nsaudit/judge/ignore.h"

#include "cmd/nsaudit/model/codes.h"
#include "common/base/suggest.h"
#include "common/data/yaml.h"

enum {
    FORMAT_VERSION = 1
};

struct parse {
    struct arena *arena;
    const struct source *source;
    struct error *err;
};

static struct location location_of(const struct parse *parse, const struct value *value)
{
    const struct span *span = value ? value->span : NULL;
    return (struct location){parse->source->name, span ? span->line : 1, span ? span->column : 1};
}

static bool refuse(const struct parse *parse, const struct value *value, const char *problem)
{
    return error_set(parse->err, "%s: %s", location_format(parse->arena, location_of(parse, value)),
                     problem);
}

static bool check_name(const struct parse *parse, const struct value *at, const char *what,
                       const char *name, const struct strings *known)
{
    return strings_contain(known, name) ||
           refuse(parse, at,
                  text_format(parse->arena, "'%s' is no %s%s", name, what,
                              did_you_mean(parse->arena, name, known)));
}

static bool check_keys(const struct parse *parse, const struct value *mapping, const char *keys)
{
    struct strings known = strings_split(parse->arena, keys, ' ');
    FOR_EACH_MEMBER (member, mapping)
        if (!check_name(parse, member, "key of an ignore file", member->key, &known))
            return false;
    return true;
}

static bool read_entry(const struct parse *parse, const struct value *item,
                       struct ignore_list *list)
{
    static const char *const required[] = {"code", "kind", "name", "reason"};
    if (!check_keys(parse, item, "code kind name namespace field reason"))
        return false;
    FOR_EACH_MEMBER (member, item)
        if (!value_scalar(member))
            return refuse(parse, member,
                          text_format(parse->arena, "'%s' must be text", member->key));
    FOR_EACH_IN (key, required)
        if (!*text_trim(parse->arena, text_or(value_text(item, *key), "")))
            return refuse(parse, item, text_format(parse->arena, "this entry has no '%s'", *key));

    struct strings codes = {0};
    for (const struct finding_type *const *type = finding_types; *type; type++)
        if (!(*type)->cannot_allow && *type != &UNUSED_IGNORE && *type != &NOT_CHECKED)
            VEC_ADD(parse->arena, &codes, (*type)->code);
    VEC_ADD(parse->arena, list,
            (struct ignore_entry){value_text(item, "code"), value_text(item, "reason"),
                                  value_text(item, "kind"), value_text(item, "name"),
                                  value_text(item, "namespace"), value_text(item, "field"),
                                  location_of(parse, item)});
    return check_name(parse, value_get(item, "code"), "code that can be ignored",
                      VEC_LAST(list)->code, &codes);
}

bool ignore_parse(struct arena *arena, const struct source *source, struct ignore_list *list,
                  struct error *err)
{
    struct parse parse = {arena, source, err};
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
        return refuse(&parse, root, "an ignore file starts with 'version: 1'");
    if (value_int(root, "version", 0) != FORMAT_VERSION)
        return refuse(&parse, value_get(root, "version"),
                      "this nsaudit reads only version 1 of the ignore file");
    const struct value *entries = value_get(root, "ignore");
    if (entries && entries->type != VALUE_ARRAY)
        return refuse(&parse, entries, "'ignore' must be a list");
    if (!check_keys(&parse, root, "version ignore"))
        return false;
    FOR_EACH_ITEM (item, entries)
        if (!read_entry(&parse, item, list))
            return false;
    return true;
}

/* fnmatch would take the brackets of "subjects[0]" for a set. */
static bool matches(const char *pattern, const char *text)
{
    const char *star = NULL, *resume = NULL;
    for (text = text_or(text, ""); pattern && *text;) {
        if (*pattern == '*') {
            star = pattern++;
            resume = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star + 1;
            text = ++resume;
        } else {
            return false;
        }
    }
    return !pattern || !pattern[strspn(pattern, "*")];
}

const struct ignore_entry *ignore_match(struct ignore_list *list, const struct finding *finding)
{
    const struct ignore_entry *first = NULL;
    const struct object_ref *object = &finding->object;
    FOR_EACH (entry, list) {
        if (text_equal(entry->code, finding->type->code) &&
            (matches(entry->kind, object->kind) ||
             text_equal_ignoring_case(entry->kind, object->kind)) &&
            matches(entry->name, object->name) && matches(entry->namespace, object->namespace) &&
            matches(entry->field, finding->field)) {
            entry->used = true;
            first = first ? first : entry;
        }
    }
    return first;
}

void ignore_report_unused(struct arena *arena, const struct ignore_list *list,
                          struct findings *findings)
{
    FOR_EACH (entry, list) {
        if (entry->used)
            continue;
        struct finding *finding =
            finding_add(arena, findings, &UNUSED_IGNORE, (struct object_ref){0},
                        "No %s was found on %s %s, so this entry could only hide a later fault.",
                        entry->code, entry->kind, entry->name);
        finding->location = entry->location;
        finding->advice = UNUSED_IGNORE.remedy;
    }
}
