#include "common/data/yaml.h"

#include "common/base/encoding.h"
#include "common/base/limits.h"
#include "common/base/map.h"
#include "common/data/yaml_scalar.h"

#include <yaml.h>

#define TAG(name) "tag:yaml.org,2002:" name

struct reader {
    struct arena *arena;
    const struct read_options *options;
    struct cursor *cursor;
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors; /* a node that is still open has no value, which catches cycles */
    size_t depth;
    size_t characters, byte; /* libyaml counts characters; this pair converts them */
    struct error *err;
};

/* libyaml names the rule that was broken. These name what people did, from the last three lines. */
static const char *likely_cause(struct arena *arena, const struct cursor *cursor, size_t line)
{
    static const struct {
        const char *sign, *cause;
    } causes[] = {
        {"{{",
         "; this looks like an unrendered Helm template, so run it through 'helm template' first"},
        {"\n```", "; remove the Markdown fence"},
        {"\n//", "; only '#' starts a comment"},
        {"\n\t", "; indent with spaces, not tabs"},
        {"\xC2\xA0", "; there is a no-break space here, as in text copied from a web page"},
    };
    struct buf near = buf_new(arena);
    buf_add_char(&near, '\n');
    for (size_t at = cursor->at; at < cursor->end; at++) {
        if (line <= 2)
            buf_add_char(&near, cursor->text[at]);
        if (cursor->text[at] == '\n' && line-- == 0)
            break;
    }
    FOR_EACH_IN (row, causes)
        if (text_contains(buf_text(&near), row->sign))
            return row->cause;
    return "";
}

static bool fail_at(struct reader *reader, yaml_mark_t mark, const char *problem)
{
    const struct cursor *cursor = reader->cursor;
    return error_set(reader->err, "%s:%zu:%zu: %s%s", cursor->name, cursor->line + mark.line,
                     mark.column + 1, problem, likely_cause(reader->arena, cursor, mark.line));
}

static bool fail(struct reader *reader, const char *problem)
{
    return fail_at(reader, reader->event.start_mark, problem);
}

static bool fail_in_libyaml(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_mark_t mark = parser->problem_mark;
    /* A bad character is reported with only its offset. */
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++) {
        bool ends_line = reader->cursor->text[reader->cursor->at + i] == '\n';
        mark.line += ends_line;
        mark.column = ends_line ? 0 : mark.column + 1;
    }
    const char *problem = text_format(reader->arena, "invalid YAML: %s%s%s",
                                      text_or(parser->problem, "out of memory"),
                                      parser->context ? " " : "", text_or(parser->context, ""));
    return fail_at(reader, mark, problem);
}

static bool opens(const yaml_event_t *event)
{
    return event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT;
}

static bool closes(const yaml_event_t *event)
{
    return event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT;
}

static bool within_limits(struct reader *reader, size_t depth)
{
    if (depth > MAX_NESTING)
        return fail(reader, text_format(reader->arena, "nested deeper than the limit of %d levels",
                                        MAX_NESTING));
    if (reader->cursor->alias_bytes > MAX_ALIAS_BYTES)
        return fail(reader, text_format(reader->arena, "aliases expand past the limit of %zu MiB",
                                        MAX_ALIAS_BYTES / MIB));
    return ++reader->cursor->values <= MAX_VALUES ||
           fail(reader,
                text_format(reader->arena, "more than the limit of %zu values", MAX_VALUES));
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return fail_in_libyaml(reader);
    reader->depth += opens(&reader->event);
    reader->depth -= closes(&reader->event);
    bool is_value = opens(&reader->event) || reader->event.type == YAML_SCALAR_EVENT;
    return !is_value || within_limits(reader, reader->depth);
}

static uint32_t byte_offset(struct reader *reader, yaml_mark_t mark)
{
    const struct cursor *cursor = reader->cursor;
    while (reader->characters < mark.index && reader->byte < cursor->end) {
        unsigned char lead = (unsigned char)cursor->text[reader->byte];
        size_t most = MIN(mark.index - reader->characters, cursor->end - reader->byte);
        size_t characters = lead < 0x80 ? ascii_length(cursor->text + reader->byte, most) : 1;
        reader->characters += characters;
        reader->byte += lead < 0x80 ? characters : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    }
    return (uint32_t)reader->byte;
}

static struct span *start_span(struct reader *reader)
{
    if (!reader->options->positions)
        return NULL;
    struct span *span = NEW(reader->arena, struct span);
    span->line = reader->cursor->line + (uint32_t)reader->event.start_mark.line;
    span->column = (uint32_t)reader->event.start_mark.column + 1;
    span->start = byte_offset(reader, reader->event.start_mark);
    if (reader->event.type == YAML_SCALAR_EVENT) {
        yaml_scalar_style_t style = reader->event.data.scalar.style;
        span->style = style == YAML_PLAIN_SCALAR_STYLE           ? STYLE_PLAIN
                      : style == YAML_SINGLE_QUOTED_SCALAR_STYLE ? STYLE_SINGLE_QUOTED
                      : style == YAML_DOUBLE_QUOTED_SCALAR_STYLE ? STYLE_DOUBLE_QUOTED
                                                                 : STYLE_BLOCK;
    }
    return span;
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_MAPPING_START_EVENT)
        return (const char *)event->data.mapping_start.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.anchor;
    return NULL;
}

/* For bytes that may hold NUL or invalid UTF-8. */
static const char *text_from_bytes(struct arena *arena, const char *bytes, size_t length)
{
    struct buf text = buf_new(arena);
    for (size_t at = 0; at < length;) {
        uint32_t code = REPLACEMENT_CHARACTER;
        size_t taken = utf8_decode(bytes + at, length - at, &code);
        buf_add_utf8(&text, code);
        at += MAX(taken, 1);
    }
    return buf_text(&text);
}

static bool read_scalar(struct reader *reader, struct value *value)
{
    const char *bytes = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    size_t length = reader->event.data.scalar.length;
    value->type = VALUE_STRING;
    value->text = strlen(bytes) == length ? text_copy_bytes(reader->arena, bytes, length)
                                          : text_from_bytes(reader->arena, bytes, length);

    if (text_equal(tag, TAG("binary"))) {
        struct buf decoded;
        if (!base64_decode(reader->arena, value->text, &decoded))
            return fail(reader, "a !!binary value is not base64");
        value->text = text_from_bytes(reader->arena, decoded.bytes, decoded.length);
        return true;
    }
    bool typed = tag ? TEXT_IS(tag, TAG("int"), TAG("float"), TAG("bool"), TAG("null"))
                     : reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return !typed || yaml_resolve_plain(reader->arena, value->text, value) ||
           fail(reader, "infinity and NaN cannot be sent to the server; put the value in quotes");
}

/* Counts what a copy would add, and stops as soon as that is too much. */
static bool charge_for_copy(struct reader *reader, const struct value *value, size_t depth)
{
    reader->cursor->alias_bytes +=
        sizeof *value + strlen(text_or(value->key, "")) + strlen(text_or(value->text, ""));
    if (!within_limits(reader, depth))
        return false;
    for (const struct value *child = value->first; child; child = child->next)
        if (!charge_for_copy(reader, child, depth + 1))
            return false;
    return true;
}

static struct value *read_alias(struct reader *reader)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct value *original = map_get(&reader->anchors, name);
    if (!original) {
        fail(reader, map_has(&reader->anchors, name) ? "an alias refers to the node that holds it"
                                                     : "an alias has no anchor in this document");
        return NULL;
    }
    return charge_for_copy(reader, original, reader->depth) ? value_copy(reader->arena, original)
                                                            : NULL;
}

static struct value *read_node(struct reader *reader, const char *key);

/* An anchor in a skipped subtree is still read, since an alias outside may need it. */
static bool skip_node(struct reader *reader)
{
    size_t outside = reader->depth - opens(&reader->event);
    for (;;) {
        if (anchor_of(&reader->event) && !read_node(reader, NULL))
            return false;
        if (reader->depth == outside)
            return true;
        if (!advance(reader))
            return false;
    }
}

/* Later members win, so of the mappings in a list the first is attached last. */
static bool merge(struct reader *reader, struct value *object, const struct value *source)
{
    struct {
        VEC(const struct value *);
    } mappings = {0};
    if (source->type != VALUE_ARRAY)
        VEC_ADD(reader->arena, &mappings, source);
    FOR_EACH_ITEM (item, source)
        VEC_ADD(reader->arena, &mappings, item);

    while (mappings.count) {
        const struct value *mapping = mappings.items[--mappings.count];
        if (mapping->type != VALUE_OBJECT)
            return fail(reader, "'<<' takes a mapping or a list of mappings");
        FOR_EACH_MEMBER (member, mapping) {
            if (!within_limits(reader, reader->depth))
                return false;
            /* A node of its own, since an anchor may still refer to `mapping`. */
            struct value *merged = NEW(reader->arena, struct value);
            *merged = *member;
            value_attach(object, merged);
        }
    }
    return true;
}

/* Half of all nodes are keys, and only their text is kept, unless an alias may ask for more. */
static const struct value *read_key(struct reader *reader, struct value *scalar)
{
    if (reader->event.type != YAML_SCALAR_EVENT || anchor_of(&reader->event))
        return read_node(reader, NULL);
    return read_scalar(reader, scalar) ? scalar : NULL;
}

static bool read_member(struct reader *reader, struct value *object)
{
    yaml_mark_t key_mark = reader->event.start_mark;
    bool plain =
        reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
    struct value scalar = {0};
    const struct value *key = read_key(reader, &scalar);
    if (!key)
        return false;
    if (!key->text)
        return fail_at(reader, key_mark, "a key must be a string");
    if (!advance(reader))
        return false;
    if (is_skipped(reader->options, object->key, key->text))
        return skip_node(reader);

    struct value *member = read_node(reader, key->text);
    if (!member)
        return false;
    if (plain && text_equal(key->text, "<<"))
        return merge(reader, object, member);
    value_attach(object, member);
    return true;
}

static bool read_item(struct reader *reader, struct value *array)
{
    struct value *item = read_node(reader, NULL);
    if (item)
        value_attach(array, item);
    return item != NULL;
}

static bool read_children(struct reader *reader, struct value *parent)
{
    bool is_object = reader->event.type == YAML_MAPPING_START_EVENT;
    parent->type = is_object ? VALUE_OBJECT : VALUE_ARRAY;
    while (advance(reader)) {
        if (closes(&reader->event)) {
            if (is_object)
                value_drop_repeated_keys(parent);
            return true;
        }
        if (!(is_object ? read_member(reader, parent) : read_item(reader, parent)))
            break;
    }
    return false;
}

/* Starts on the node's first event, and ends on its last. */
static struct value *read_node(struct reader *reader, const char *key)
{
    if (reader->event.type == YAML_ALIAS_EVENT) {
        struct value *copy = read_alias(reader);
        if (copy)
            copy->key = key;
        return copy;
    }
    const char *anchor = text_copy(reader->arena, anchor_of(&reader->event));
    if (anchor)
        map_set(reader->arena, &reader->anchors, anchor, NULL);

    struct span *span = start_span(reader);
    struct value *value = value_new(reader->arena, VALUE_NULL);
    value->key = key;
    value->span = span;
    if (!(opens(&reader->event) ? read_children(reader, value) : read_scalar(reader, value)))
        return NULL;
    if (span)
        span->end = byte_offset(reader, reader->event.end_mark);
    if (anchor)
        map_set(reader->arena, &reader->anchors, anchor, value);
    return value;
}

static bool advance_to(struct reader *reader, yaml_event_type_t type)
{
    while (reader->event.type != type && reader->event.type != YAML_STREAM_END_EVENT)
        if (!advance(reader))
            return false;
    return true;
}

/* Past the first document, any text at all is a second one, whether it parses or not. */
static uint32_t line_of_next_document(struct reader *reader)
{
    if (!advance(reader))
        return reader->cursor->line + (uint32_t)reader->parser.problem_mark.line;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return 0;
    return reader->cursor->line + (uint32_t)reader->event.start_mark.line;
}

static struct value *read_document(struct reader *reader, uint32_t *next_line)
{
    *next_line = 0;
    if (!advance_to(reader, YAML_DOCUMENT_START_EVENT))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return value_new(reader->arena, VALUE_NULL);
    struct value *root = advance(reader) ? read_node(reader, NULL) : NULL;
    if (!root || !advance_to(reader, YAML_DOCUMENT_END_EVENT))
        return NULL;
    *next_line = line_of_next_document(reader);
    return root;
}

struct value *yaml_read(struct arena *arena, struct cursor *cursor,
                        const struct read_options *options, uint32_t *next_line, struct error *err)
{
    struct reader reader = {
        .arena = arena, .options = options, .cursor = cursor, .byte = cursor->at, .err = err};
    must_exist(yaml_parser_initialize(&reader.parser) ? &reader : NULL);
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)cursor->text + cursor->at,
                                 cursor->end - cursor->at);
    struct value *root = read_document(&reader, next_line);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
