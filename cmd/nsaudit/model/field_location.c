#include "cmd/nsaudit/model/field_location.h"

#include "common/base/buf.h"
#include "common/base/encoding.h"

#include <string.h>

enum {
    LONGEST_LABEL = 63
};

struct step step_into(const struct step *parent, const char *key)
{
    FOR_EACH_MEMBER (member, parent->value)
        if (text_equal(member->key, key))
            return (struct step){.parent = parent, .value = member, .key = key};
    return (struct step){.parent = parent, .key = key};
}

struct step step_to_first(const struct step *list)
{
    return (struct step){.parent = list, .value = value_first(list->value, VALUE_ARRAY)};
}

struct step step_to_next(const struct step *item)
{
    return (struct step){
        .parent = item->parent, .value = item->value->next, .index = item->index + 1};
}

const char *step_name(const struct step *step)
{
    while (step && !step->key)
        step = step->parent;
    return step ? step->key : NULL;
}

static void add_path(struct buf *path, struct buf *pointer, const struct step *step)
{
    if (!step->parent)
        return;
    add_path(path, pointer, step->parent);
    if (!step->key) {
        buf_format(path, "[%zu]", step->index);
        buf_format(pointer, "/%zu", step->index);
        return;
    }
    buf_separate(path, ".");
    buf_add(path, step->key);
    buf_add_char(pointer, '/');
    for (const char *c = step->key; *c; c++) {
        if (*c == '/')
            buf_add(pointer, "~1");
        else if (*c == '~')
            buf_add(pointer, "~0");
        else
            buf_add_char(pointer, *c);
    }
}

/* An absent field takes the place of the nearest value above it. */
static const struct span *nearest_span(const struct step *step)
{
    for (; step; step = step->parent)
        if (step->value && step->value->span)
            return step->value->span;
    return NULL;
}

struct field_location field_at(struct arena *arena, const struct step *step)
{
    struct arena *scratch = arena_new();
    struct buf path = buf_new(scratch);
    struct buf pointer = buf_new(scratch);
    add_path(&path, &pointer, step);
    struct field_location field = {
        .path = text_copy(arena, buf_text(&path)),
        .pointer = text_copy(arena, buf_text(&pointer)),
        .span = nearest_span(step),
    };
    arena_free(scratch);

    if (value_is(step->value, VALUE_NULL) || value_scalar(step->value)) {
        field.text = text_copy(arena, text_or(value_scalar(step->value), ""));
        field.namespace.length = strlen(field.text);
        field.phrase = field.namespace;
    }
    return field;
}

bool field_is_whole(const struct field_location *field)
{
    if (!field->text)
        return true;
    return field->namespace.start == 0 && field->text[field->namespace.length] == '\0';
}

const char *field_namespace(struct arena *arena, const struct field_location *field)
{
    if (!field->text)
        return "";
    return text_copy_bytes(arena, field->text + field->namespace.start, field->namespace.length);
}

const char *field_phrase(struct arena *arena, const struct field_location *field)
{
    if (!field->text)
        return "";
    return text_copy_bytes(arena, field->text + field->phrase.start, field->phrase.length);
}

const char *field_context(struct arena *arena, const struct field_location *field)
{
    struct strings lines =
        strings_split(arena, text_copy_bytes(arena, field->text, field->phrase.start), '\n');
    struct buf context = buf_new(arena);
    size_t depth = SIZE_MAX;
    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i];
        size_t indent = strspn(line, " \t");
        if (line[indent] && line[indent] != '#' && indent < depth) {
            buf_format(&context, "%s\n", line);
            depth = indent;
        }
    }
    return buf_text(&context);
}

const char *field_phrase_with(struct arena *arena, const struct field_location *field,
                              const char *namespace)
{
    const char *phrase = field_phrase(arena, field);
    size_t before = field->namespace.start - field->phrase.start;
    return text_format(arena, "%.*s%s%s", (int)before, phrase, namespace,
                       phrase + before + field->namespace.length);
}

static bool is_anchor_or_tag(char c)
{
    return c == '&' || c == '!';
}

/* The scalar's text in the file, without its anchor, tag, quotes or block header. */
static struct range written_text(const struct span *span, const char *text)
{
    size_t at = span->start;
    size_t end = span->end;
    while (at < end && is_anchor_or_tag(text[at])) {
        at += strcspn(text + at, " \t\r\n");
        at += strspn(text + at, " \t\r\n");
    }
    if (span->style == STYLE_BLOCK) {
        at += strcspn(text + at, "\r\n");
    } else if (span->style != STYLE_PLAIN) {
        at++;
        end--;
    }
    at = MIN(at, end);
    return (struct range){at, end - at};
}

/* A YAML key can stand without its colon, and a value written after it would join the key. */
static bool can_take_value(const struct span *span, const char *text)
{
    if (span->style == STYLE_BLOCK)
        return false;
    if (span->start < span->end)
        return true;
    size_t at = span->start;
    while (at > 0 && text[at - 1] == ' ')
        at--;
    return at > 0 && text[at - 1] == ':';
}

static const char *next_match(const char *at, const char *end, const char *phrase, size_t length)
{
    for (; (at = memchr(at, *phrase, (size_t)(end - at))); at++)
        if ((size_t)(end - at) >= length && memcmp(at, phrase, length) == 0)
            return at;
    return NULL;
}

/*
 * Indentation and escapes shift offsets between a scalar and its spelling in the file, but keep the
 * order. So the Nth match in the scalar is the Nth in the file, if both have equally many matches.
 */
static const char *find_spelt_phrase(const struct field_location *field, const char *spelt,
                                     const char *spelt_end)
{
    const char *phrase = field->text + field->phrase.start;
    const char *parsed = field->text;
    const char *parsed_end = parsed + strlen(parsed);
    const char *found = NULL;
    for (;; parsed++, spelt++) {
        parsed = next_match(parsed, parsed_end, phrase, field->phrase.length);
        spelt = next_match(spelt, spelt_end, phrase, field->phrase.length);
        if (!parsed && !spelt)
            return found;
        if (!parsed || !spelt)
            return NULL;
        if (parsed == phrase)
            found = spelt;
    }
}

bool field_find_offset(const struct field_location *field, const struct source *source,
                       size_t *offset)
{
    if (!field->text || !field->span)
        return false;
    if (memchr(field->text + field->namespace.start, '\n', field->namespace.length))
        return false;
    struct range written = written_text(field->span, source->text);
    if (!field->phrase.length) {
        *offset = written.start;
        return can_take_value(field->span, source->text);
    }
    const char *spelt = source->text + written.start;
    const char *found = find_spelt_phrase(field, spelt, spelt + written.length);
    if (!found)
        return false;
    *offset = (size_t)(found - source->text) + field->namespace.start - field->phrase.start;
    return true;
}

struct location location_after(struct location location, const char *from, const char *to)
{
    for (const char *at = from; at < to; at++) {
        bool ends_line = *at == '\n' || (*at == '\r' && at[1] != '\n');
        if (ends_line) {
            location.line++;
            location.column = 1;
        } else if (utf8_starts_character(*at)) {
            location.column++;
        }
    }
    return location;
}

struct location field_position(const struct field_location *field, const struct source *source)
{
    const struct span *span = field->span;
    struct location start = {.file = source->name, .line = span->line, .column = span->column};
    size_t offset;
    if (!field_find_offset(field, source, &offset))
        return start;
    return location_after(start, source->text + span->start, source->text + offset);
}

static const struct value *item_at(const struct value *array, int64_t index)
{
    FOR_EACH_ITEM (item, array) {
        if (index == 0)
            return item;
        index--;
    }
    return NULL;
}

static const struct value *follow_segment(struct arena *arena, const struct value *value,
                                          const char *segment)
{
    int64_t index;
    if (value_is(value, VALUE_ARRAY))
        return text_to_int(segment, &index) ? item_at(value, index) : NULL;
    struct buf key = buf_new(arena);
    for (const char *c = segment; *c; c++) {
        if (*c == '~' && c[1]) {
            c++;
            buf_add(&key, *c == '1' ? "/" : "~");
        } else {
            buf_add_char(&key, *c);
        }
    }
    return value_get(value, buf_text(&key));
}

const struct value *pointer_follow(struct arena *arena, const struct value *root,
                                   const char *pointer)
{
    struct strings segments = strings_split(arena, text_after(pointer, "/"), '/');
    FOR_EACH (segment, &segments)
        root = follow_segment(arena, root, *segment);
    return root;
}

bool is_dns_label(const char *text)
{
    if (text_is_empty(text))
        return false;
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (text[length] || length > LONGEST_LABEL)
        return false;
    return text[0] != '-' && text[length - 1] != '-';
}
