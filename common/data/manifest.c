/* Cutting text into objects. */
#include "common/data/manifest.h"

#include "common/data/helm_progress.h"
#include "common/data/json.h"
#include "common/data/yaml_strict.h"

#define UTF8_BOM "\xEF\xBB\xBF"

struct parse {
    struct arena *arena;
    const struct source *source;
    struct read_options options;
    struct cursor cursor;
    struct documents *documents;
    struct error *err;
};

struct location document_location(const struct document *document, const struct value *value)
{
    const struct span *span = value && value->span ? value->span : document->object->span;
    if (!span)
        return (struct location){.file = document->source->name};
    return (struct location){
        .file = document->source->name, .line = span->line, .column = span->column};
}

static bool refuse(struct parse *parse, const struct document *document, const char *problem)
{
    return error_set(parse->err, "%s: %s",
                     location_format(parse->arena, document_location(document, NULL)), problem);
}

static bool has_string(const struct value *object, const char *key)
{
    const struct value *member = value_get(object, key);
    return value_is(member, VALUE_STRING) && *member->text;
}

static bool is_list(const struct value *object)
{
    FOR_EACH_MEMBER (member, object)
        if (text_equal(member->key, "items"))
            return member->type == VALUE_ARRAY || member->type == VALUE_NULL;
    return text_equal(value_text(object, "kind"), "List");
}

static bool check_object(struct parse *parse, const struct document *document)
{
    const struct value *object = document->object;
    if (object->type == VALUE_ARRAY)
        return refuse(parse, document, "this is a bare list; wrap it in an object of kind List");
    if (object->type != VALUE_OBJECT)
        return refuse(parse, document, "this is plain text, not a Kubernetes object");
    if (!has_string(object, "kind"))
        return refuse(parse, document,
                      "this document has no 'kind', so it is not a Kubernetes object");
    if (text_equal(value_text(object, "kind"), "Status") && value_get(object, "code"))
        return refuse(parse, document, "this is a saved error from an API server, not a manifest");
    if (!has_string(object, "apiVersion") && !is_list(object))
        return refuse(parse, document, "this object has no 'apiVersion'");
    return true;
}

/* The items of a ConfigMapList, as the server sends it, have no kind of their own. */
static void inherit_kind(struct arena *arena, const struct value *list, struct value *item)
{
    const char *kind = value_text(list, "kind");
    if (item->type != VALUE_OBJECT || !text_ends_with(kind, "List"))
        return;
    if (value_get(item, "kind") || value_get(item, "apiVersion"))
        return;
    value_put_text(arena, item, "kind",
                   text_copy_bytes(arena, kind, strlen(kind) - strlen("List")));
    value_put_text(arena, item, "apiVersion", value_text(list, "apiVersion"));
}

static bool add_objects(struct parse *parse, struct value *root, size_t start, size_t end)
{
    struct document document = {
        .object = root, .source = parse->source, .start = start, .end = end};
    if (root->type == VALUE_NULL)
        return true;
    if (!check_object(parse, &document))
        return false;
    if (!is_list(root)) {
        VEC_ADD(parse->arena, parse->documents, document);
        return true;
    }
    FOR_EACH_ITEM (item, value_get(root, "items")) {
        inherit_kind(parse->arena, root, item);
        document.object = item;
        if (!check_object(parse, &document))
            return false;
        if (is_list(item))
            return refuse(parse, &document, "a list cannot hold another list");
        VEC_ADD(parse->arena, parse->documents, document);
    }
    return true;
}

static bool read_yaml_piece(struct parse *parse, size_t end)
{
    struct cursor *cursor = &parse->cursor;
    if (text_starts_with(cursor->text + cursor->at, UTF8_BOM))
        cursor->at += strlen(UTF8_BOM);
    end = helm_progress_start(cursor->text, cursor->at, end);
    cursor->end = end;
    uint32_t dropped_line;
    struct value *root =
        yaml_read_strictly(parse->arena, cursor, &parse->options, &dropped_line, parse->err);
    if (!root)
        return false;
    if (dropped_line)
        return error_set(
            parse->err,
            "%s:%u: kubectl would silently drop everything from here to the next "
            "'---'; start each document with a '---' line, and end lines with LF or CRLF",
            cursor->name, dropped_line);
    return add_objects(parse, root, cursor->at, end);
}

/* A CR alone does not end the line for kubectl, which would drop all that follows it. */
static bool is_only_comment(const char *rest)
{
    rest += strspn(rest, " \t\r");
    if (*rest == '#')
        rest += strcspn(rest, "\r\n");
    rest += strspn(rest, " \t\r");
    return !*rest || *rest == '\n';
}

/* kubectl cuts at every line that starts with "---", and parses each piece alone. */
static bool read_yaml_pieces(struct parse *parse)
{
    struct cursor *cursor = &parse->cursor;
    const char *text = cursor->text;
    size_t length = parse->source->length;
    uint32_t line = cursor->line;
    for (size_t at = cursor->at, next; at < length; at = next, line++) {
        const char *newline = memchr(text + at, '\n', length - at);
        next = newline ? (size_t)(newline - text) + 1 : length;
        if (text[at] != '-' || !text_starts_with(text + at, "---"))
            continue;
        if (!is_only_comment(text + at + strlen("---")))
            return error_set(parse->err,
                             "%s:%u: kubectl allows only a comment after '---', and "
                             "lines must end with LF or CRLF",
                             cursor->name, line);
        if (!read_yaml_piece(parse, at))
            return false;
        cursor->at = next;
        cursor->line = line + 1;
    }
    return read_yaml_piece(parse, length);
}

static const char *past_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool looks_like_json(const char *text)
{
    const char *brace = past_space(text);
    return *brace == '{' && *past_space(brace + 1) == '"' && !text_contains(text, "\n---");
}

/* YAML in flow style starts like JSON. If the text is neither, report on the likelier language. */
static bool read_as_yaml_instead(struct parse *parse)
{
    bool meant_as_json = looks_like_json(parse->cursor.text + parse->cursor.at);
    struct error json_error = *parse->err;
    if (text_contains(json_error.message, "the limit of"))
        return false;
    if (read_yaml_pieces(parse))
        return true;
    if (meant_as_json && text_contains(parse->err->message, "invalid YAML") &&
        !text_contains(parse->err->message, "Helm template"))
        *parse->err = json_error;
    return false;
}

static bool read_json_stream(struct parse *parse)
{
    for (size_t count = 0; parse->cursor.at < parse->source->length; count++) {
        size_t start = parse->cursor.at;
        struct value *root = json_read(parse->arena, &parse->cursor, &parse->options, parse->err);
        /* Like kubectl, believe that the text is a JSON stream only after two values. */
        if (!root && count < 2)
            return read_as_yaml_instead(parse);
        if (!root)
            return false;
        if (!add_objects(parse, root, start, parse->cursor.at))
            return false;
    }
    return true;
}

bool manifests_parse(struct arena *arena, const struct source *source, const char *const *skip,
                     struct documents *documents, struct error *err)
{
    struct parse parse = {
        .arena = arena,
        .source = source,
        .options = {.skip = skip, .positions = true},
        .cursor = cursor_over(source->name, source->text, source->length),
        .documents = documents,
        .err = err,
    };
    if (!check_value_count(&parse.cursor, err))
        return false;
    if (*past_space(source->text) == '{')
        return read_json_stream(&parse);
    return read_yaml_pieces(&parse);
}
