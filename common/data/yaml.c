#include "common/data/yaml.h"

#include "common/base/encoding.h"
#include "common/base/limits.h"
#include "common/base/map.h"
#include "common/data/yaml_scalar.h"
#include "common/data/yaml_strict.h"

#include <yaml.h>

#define TAG(name) "tag:yaml.org,2002:" name

struct reader {
    struct arena *arena;
    const struct read_options *options;
    struct cursor *cursor;
    bool is_strict;
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors; /* a node that is still open has no value, which catches cycles */
    size_t depth;
    size_t flow_depth;       /* how many of those levels are in brackets or braces */
    size_t characters, byte; /* libyaml counts characters; this pair converts them */
    struct error *err;
};

/* libyaml names the rule that was broken. This guesses the mistake, from the last three lines. */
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
        if (cursor->text[at] != '\n')
            continue;
        if (line == 0)
            break;
        line--;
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

static yaml_mark_t problem_mark(const struct reader *reader)
{
    yaml_mark_t mark = reader->parser.problem_mark;
    if (reader->parser.error != YAML_READER_ERROR)
        return mark;
    /* A bad character is reported with only its offset. */
    const char *text = reader->cursor->text + reader->cursor->at;
    for (size_t i = 0; i < reader->parser.problem_offset; i++) {
        if (text[i] == '\n') {
            mark.line++;
            mark.column = 0;
        } else {
            mark.column++;
        }
    }
    return mark;
}

static bool fail_in_libyaml(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct buf problem = buf_new(reader->arena);
    buf_format(&problem, "invalid YAML: %s", text_or(parser->problem, "out of memory"));
    if (parser->context)
        buf_format(&problem, " %s", parser->context);
    return fail_at(reader, problem_mark(reader), buf_text(&problem));
}

static bool opens(const yaml_event_t *event)
{
    return event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT;
}

static bool closes(const yaml_event_t *event)
{
    return event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT;
}

/* Counts one more value, at `depth`, and fails past any limit. */
static bool count_value(struct reader *reader, size_t depth)
{
    if (depth > MAX_NESTING)
        return fail(reader, text_format(reader->arena, "nested deeper than the limit of %d levels",
                                        MAX_NESTING));
    if (reader->cursor->alias_bytes > MAX_ALIAS_BYTES)
        return fail(reader, text_format(reader->arena, "aliases expand past the limit of %zu MiB",
                                        MAX_ALIAS_BYTES / MIB));
    reader->cursor->values++;
    if (reader->cursor->values > MAX_VALUES)
        return fail(reader,
                    text_format(reader->arena, "more than the limit of %zu values", MAX_VALUES));
    return true;
}

static uint32_t byte_offset(struct reader *reader, yaml_mark_t mark)
{
    const struct cursor *cursor = reader->cursor;
    while (reader->characters < mark.index && reader->byte < cursor->end) {
        const char *text = cursor->text + reader->byte;
        size_t left = cursor->end - reader->byte;
        if ((signed char)*text >= 0) {
            size_t run = ascii_length(text, MIN(mark.index - reader->characters, left));
            reader->characters += run;
            reader->byte += run;
        } else {
            reader->characters++;
            reader->byte += utf8_sequence_length(*text);
        }
    }
    return (uint32_t)reader->byte;
}

static bool opens_flow(const yaml_event_t *event)
{
    if (event->type == YAML_MAPPING_START_EVENT)
        return event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    return event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
}

/* For a scalar in double quotes. */
static bool has_escaped_slash(struct reader *reader)
{
    const char *start = reader->cursor->text + byte_offset(reader, reader->event.start_mark);
    const char *end = reader->cursor->text + reader->cursor->end;
    const char *quote = memchr(start, '"', (size_t)(end - start));
    for (const char *at = quote ? quote + 1 : end; at + 1 < end && *at != '"'; at++) {
        if (*at != '\\')
            continue;
        at++;
        if (*at == '/')
            return true;
    }
    return false;
}

/* libyaml takes two things that kubectl's parser, a port of an older libyaml, does not. */
static bool check_kubectl_parses(struct reader *reader)
{
    if (!reader->is_strict)
        return true;
    const char *text = (const char *)reader->event.data.scalar.value;
    yaml_scalar_style_t style = reader->event.data.scalar.style;
    if (style == YAML_PLAIN_SCALAR_STYLE && reader->flow_depth && strchr(text, '?'))
        return fail(reader, "kubectl cannot parse a '?' inside [] or {}; put the value in quotes");
    if (style == YAML_DOUBLE_QUOTED_SCALAR_STYLE && has_escaped_slash(reader))
        return fail(reader, "kubectl cannot parse the escape \\/ in YAML; write a plain /");
    return true;
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return fail_in_libyaml(reader);
    if (reader->event.type == YAML_SCALAR_EVENT)
        return check_kubectl_parses(reader) && count_value(reader, reader->depth);
    if (opens(&reader->event)) {
        if (opens_flow(&reader->event))
            reader->flow_depth++;
        reader->depth++;
        return count_value(reader, reader->depth);
    }
    if (closes(&reader->event)) {
        reader->depth--;
        if (reader->flow_depth)
            reader->flow_depth--;
    }
    return true;
}

static enum scalar_style style_of(const yaml_event_t *scalar)
{
    switch (scalar->data.scalar.style) {
    case YAML_PLAIN_SCALAR_STYLE:
        return STYLE_PLAIN;
    case YAML_SINGLE_QUOTED_SCALAR_STYLE:
        return STYLE_SINGLE_QUOTED;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE:
        return STYLE_DOUBLE_QUOTED;
    default:
        return STYLE_BLOCK;
    }
}

static struct span *start_span(struct reader *reader)
{
    if (!reader->options->positions)
        return NULL;
    struct span *span = NEW(reader->arena, struct span);
    span->line = reader->cursor->line + (uint32_t)reader->event.start_mark.line;
    span->column = (uint32_t)reader->event.start_mark.column + 1;
    span->start = byte_offset(reader, reader->event.start_mark);
    if (reader->event.type == YAML_SCALAR_EVENT)
        span->style = style_of(&reader->event);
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

static bool is_always_string(const yaml_event_t *scalar)
{
    const char *tag = (const char *)scalar->data.scalar.tag;
    if (tag)
        return !TEXT_IS(tag, TAG("int"), TAG("float"), TAG("bool"), TAG("null"));
    return scalar->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
}

static bool fits_tag(const struct value *value, const char *tag)
{
    if (text_equal(tag, TAG("bool")))
        return value->type == VALUE_BOOL;
    if (text_equal(tag, TAG("null")))
        return value->type == VALUE_NULL;
    return value->type == VALUE_NUMBER;
}

static bool read_scalar(struct reader *reader, struct value *value)
{
    const char *bytes = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    size_t length = reader->event.data.scalar.length;
    value->type = VALUE_STRING;
    if (strlen(bytes) == length)
        value->text = text_copy_bytes(reader->arena, bytes, length);
    else
        value->text = text_from_bytes(reader->arena, bytes, length);

    if (text_equal(tag, TAG("binary"))) {
        struct buf decoded;
        if (!base64_decode(reader->arena, value->text, &decoded))
            return fail(reader, "a !!binary value is not base64");
        value->text = text_from_bytes(reader->arena, decoded.bytes, decoded.length);
        return true;
    }
    if (is_always_string(&reader->event))
        return true;
    if (!yaml_resolve_plain(reader->arena, value->text, value))
        return fail(reader,
                    "infinity and NaN cannot be sent to the server; put the value in quotes");
    if (reader->is_strict && tag && !fits_tag(value, tag))
        return fail(reader, "the value is not of the type that its !! tag names");
    return true;
}

/* Counts what a copy would add, and stops as soon as that is too much. */
static bool charge_for_copy(struct reader *reader, const struct value *value, size_t depth)
{
    reader->cursor->alias_bytes +=
        sizeof *value + strlen(text_or(value->key, "")) + strlen(text_or(value->text, ""));
    if (!count_value(reader, depth))
        return false;
    for (const struct value *child = value->first; child; child = child->next)
        if (!charge_for_copy(reader, child, depth + 1))
            return false;
    return true;
}

static struct value *read_alias(struct reader *reader, const char *key)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct value *anchored = map_get(&reader->anchors, name);
    if (!anchored) {
        fail(reader,
             map_has(&reader->anchors, name)
                 ? "an alias refers to the node that holds it"
                 : "an alias has no anchor in this document; quote text that starts with '*'");
        return NULL;
    }
    if (!charge_for_copy(reader, anchored, reader->depth))
        return NULL;
    struct value *copy = value_copy(reader->arena, anchored);
    copy->key = key;
    return copy;
}

static struct value *read_node(struct reader *reader, const char *key);

/* An anchor in a skipped subtree is still read, since an alias outside may need it. */
static bool skip_node(struct reader *reader)
{
    size_t outside = opens(&reader->event) ? reader->depth - 1 : reader->depth;
    for (;;) {
        if (anchor_of(&reader->event)) {
            if (!read_node(reader, NULL))
                return false;
        }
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
            if (!count_value(reader, reader->depth))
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
    if (!read_scalar(reader, scalar))
        return NULL;
    return scalar;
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
    if (!item)
        return false;
    value_attach(array, item);
    return true;
}

static bool read_mapping(struct reader *reader, struct value *object)
{
    object->type = VALUE_OBJECT;
    while (advance(reader)) {
        if (closes(&reader->event)) {
            value_drop_repeated_keys(object);
            return true;
        }
        if (!read_member(reader, object))
            return false;
    }
    return false;
}

static bool read_sequence(struct reader *reader, struct value *array)
{
    array->type = VALUE_ARRAY;
    while (advance(reader)) {
        if (closes(&reader->event))
            return true;
        if (!read_item(reader, array))
            return false;
    }
    return false;
}

static bool read_content(struct reader *reader, struct value *value)
{
    if (reader->event.type == YAML_MAPPING_START_EVENT)
        return read_mapping(reader, value);
    if (reader->event.type == YAML_SEQUENCE_START_EVENT)
        return read_sequence(reader, value);
    return read_scalar(reader, value);
}

/* Starts on the node's first event, and ends on its last. */
static struct value *read_node(struct reader *reader, const char *key)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, key);
    const char *anchor = text_copy(reader->arena, anchor_of(&reader->event));
    if (anchor)
        map_set(reader->arena, &reader->anchors, anchor, NULL);

    struct span *span = start_span(reader);
    struct value *value = value_new(reader->arena, VALUE_NULL);
    value->key = key;
    value->span = span;
    if (!read_content(reader, value))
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
    if (!advance(reader))
        return NULL;
    struct value *root = read_node(reader, NULL);
    if (!root)
        return NULL;
    if (!advance_to(reader, YAML_DOCUMENT_END_EVENT))
        return NULL;
    *next_line = line_of_next_document(reader);
    return root;
}

static struct value *read_first_document(struct reader *reader, uint32_t *next_line)
{
    const struct cursor *cursor = reader->cursor;
    reader->byte = cursor->at;
    if (!yaml_parser_initialize(&reader->parser))
        out_of_memory();
    yaml_parser_set_encoding(&reader->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)cursor->text + cursor->at,
                                 cursor->end - cursor->at);
    struct value *root = read_document(reader, next_line);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    return root;
}

struct value *yaml_read(struct arena *arena, struct cursor *cursor,
                        const struct read_options *options, uint32_t *next_line, struct error *err)
{
    struct reader reader = {.arena = arena, .options = options, .cursor = cursor, .err = err};
    return read_first_document(&reader, next_line);
}

struct value *yaml_read_strictly(struct arena *arena, struct cursor *cursor,
                                 const struct read_options *options, uint32_t *next_line,
                                 struct error *err)
{
    struct reader reader = {
        .arena = arena, .options = options, .cursor = cursor, .is_strict = true, .err = err};
    return read_first_document(&reader, next_line);
}
