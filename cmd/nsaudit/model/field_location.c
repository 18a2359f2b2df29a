#include "cmd/nsaudit/model/field_location.h"

#include "common/base/buf.h"

#include <string.h>

enum {
    LONGEST_LABEL = 63
};

struct step step_into(const struct step *parent, const char *key)
{
    FOR_EACH_MEMBER (member, parent->value)
        if (text_equal(member->key, key))
            return (struct step){parent, member, key};
    return (struct step){parent, NULL, key};
}

const char *step_name(const struct step *step)
{
    while (step && !step->key)
        step = step->parent;
    return step ? step->key : NULL;
}

static void add_path(struct buf *field, struct buf *pointer, const struct step *step)
{
    if (!step->parent)
        return;
    add_path(field, pointer, step->parent);
    if (!step->key) {
        buf_format(field, "[%zu]", step->index);
        buf_format(pointer, "/%zu", step->index);
        return;
    }
    buf_separate(field, ".");
    buf_add(field, step->key);
    buf_add_char(pointer, '/');
    for (const char *c = step->key; *c; c++) {
        if (*c == '/' || *c == '~')
            buf_add(pointer, *c == '/' ? "~1" : "~0");
        else
            buf_add_char(pointer, *c);
    }
}

struct site site_at(struct arena *arena, const struct step *step)
{
    struct arena *scratch = arena_new();
    struct buf field = buf_new(scratch), pointer = buf_new(scratch);
    add_path(&field, &pointer, step);
    struct site site = {text_copy(arena, buf_text(&field)), text_copy(arena, buf_text(&pointer))};
    arena_free(scratch);

    if (value_is(step->value, VALUE_NULL) || value_scalar(step->value)) {
        site.text = text_copy(arena, text_or(value_scalar(step->value), ""));
        site.phrase.length = site.namespace.length = strlen(site.text);
    }
    while (step->parent && !(step->value && step->value->span))
        step = step->parent;
    site.span = step->value ? step->value->span : NULL;
    return site;
}

bool site_is_whole(const struct site *site)
{
    return !site->text || (!site->namespace.start && !site->text[site->namespace.length]);
}

const char *site_phrase(struct arena *arena, const struct site *site)
{
    if (!site->text)
        return "";
    return text_copy_bytes(arena, site->text + site->phrase.start, site->phrase.length);
}

const char *site_context(struct arena *arena, const struct site *site)
{
    struct strings lines =
        strings_split(arena, text_copy_bytes(arena, site->text, site->phrase.start), '\n');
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

const char *site_phrase_with(struct arena *arena, const struct site *site, const char *namespace)
{
    const char *phrase = site_phrase(arena, site);
    size_t before = site->namespace.start - site->phrase.start;
    return text_format(arena, "%.*s%s%s", (int)before, phrase, namespace,
                       phrase + before + site->namespace.length);
}

/* The scalar's text in the file, without its anchor, tag, quotes or block header. */
static struct stretch written_text(const struct span *span, const char *text)
{
    size_t at = span->start, end = span->end;
    while (at < end && (text[at] == '&' || text[at] == '!')) {
        at += strcspn(text + at, " \t\r\n");
        at += strspn(text + at, " \t\r\n");
    }
    if (span->style == STYLE_BLOCK) {
        at += strcspn(text + at, "\n");
    } else if (span->style != STYLE_PLAIN) {
        at++;
        end--;
    }
    at = MIN(at, end);
    return (struct stretch){at, end - at};
}

/* A key can stand without its colon, and what is written after it then joins the key. */
static bool can_take_value(const struct span *span, const char *text)
{
    size_t at = span->start;
    while (at && text[at - 1] == ' ')
        at--;
    return span->style != STYLE_BLOCK && (span->start < span->end || (at && text[at - 1] == ':'));
}

static const char *next_match(const char *at, const char *end, const char *phrase, size_t length)
{
    for (; (at = memchr(at, *phrase, (size_t)(end - at))); at++)
        if ((size_t)(end - at) >= length && memcmp(at, phrase, length) == 0)
            return at;
    return NULL;
}

/*
 * Indentation and escapes shift offsets between a scalar and its spelling, but keep the order. So
 * the Nth match in one is the Nth in the other, provided that both have equally many.
 */
bool site_find(const struct site *site, const struct source *source, size_t *offset)
{
    if (!site->text || !site->span ||
        memchr(site->text + site->namespace.start, '\n', site->namespace.length))
        return false;
    struct stretch written = written_text(site->span, source->text);
    size_t length = site->phrase.length;
    if (!length) {
        *offset = written.start;
        return can_take_value(site->span, source->text);
    }
    const char *phrase = site->text + site->phrase.start, *found = NULL;
    const char *read = site->text, *read_end = read + strlen(read);
    const char *spelt = source->text + written.start, *spelt_end = spelt + written.length;
    for (;; read++, spelt++) {
        read = next_match(read, read_end, phrase, length);
        spelt = next_match(spelt, spelt_end, phrase, length);
        if (!read || !spelt)
            break;
        if (read == phrase)
            found = spelt;
    }
    if (read || spelt || !found)
        return false;
    *offset = (size_t)(found - source->text) + site->namespace.start - site->phrase.start;
    return true;
}

static const struct value *follow_segment(struct arena *arena, const struct value *value,
                                          const char *segment)
{
    int64_t index;
    if (value_is(value, VALUE_ARRAY) && text_to_int(segment, &index)) {
        FOR_EACH_ITEM (item, value)
            if (index-- == 0)
                return item;
        return NULL;
    }
    struct buf key = buf_new(arena);
    for (const char *c = segment; *c; c++) {
        if (*c == '~' && c[1])
            buf_add(&key, *++c == '1' ? "/" : "~");
        else
            buf_add_char(&key, *c);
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
    return !text[length] && length <= LONGEST_LABEL && *text != '-' && text[length - 1] != '-';
}
