#include "common/data/source.h"

#include "common/base/encoding.h"
#include "common/base/file.h"
#include "common/base/text.h"

#include <string.h>
#include <unistd.h>

static uint32_t utf16_unit(const struct source *source, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)source->raw + at;
    if (source->encoding == ENCODING_UTF16_LE)
        return (uint32_t)bytes[1] << 8 | bytes[0];
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

/* Returns how many raw bytes the character at `at` takes. */
static size_t next_character(const struct source *source, size_t at, uint32_t *code)
{
    size_t left = source->raw_length - at;
    *code = REPLACEMENT_CHARACTER;
    if (source->encoding == ENCODING_UTF8) {
        size_t length = utf8_decode(source->raw + at, left, code);
        return MAX(length, 1);
    }
    if (left < 2)
        return left;
    uint32_t next = left >= 4 ? utf16_unit(source, at + 2) : 0;
    return 2 * utf16_decode(utf16_unit(source, at), next, code);
}

static bool is_valid_utf8(const char *text, size_t length)
{
    uint32_t code;
    for (size_t at = 0, taken; at < length; at += taken) {
        if ((signed char)text[at] >= 0)
            taken = ascii_length(text + at, length - at);
        else
            taken = utf8_decode(text + at, length - at, &code);
        if (!taken)
            return false;
    }
    return true;
}

static void decode(struct arena *arena, struct source *source)
{
    source->text = source->raw + source->bom_length;
    source->length = source->raw_length - source->bom_length;
    if (source->encoding == ENCODING_UTF8 && is_valid_utf8(source->text, source->length))
        return;

    struct buf text = buf_new(arena);
    for (size_t at = source->bom_length; at < source->raw_length;) {
        uint32_t code;
        at += next_character(source, at, &code);
        if (code)
            buf_add_utf8(&text, code);
        else
            buf_add_char(&text, '\0');
    }
    source->text = buf_text(&text);
    source->length = text.length;
}

static bool check_is_text(const struct source *source, struct error *err)
{
    const char *start = source->text + strspn(source->text, " \t\r\n");
    if (text_starts_with(source->raw, "\x1f\x8b"))
        return error_set(err, "%s:1: this is compressed with gzip; unpack it first", source->name);
    if (*start == '<' && start[1] != '<')
        return error_set(err,
                         "%s:1: this is an HTML or XML page, not YAML or JSON; was it saved "
                         "from a failed download?",
                         source->name);
    if (strlen(source->text) == source->length)
        return true;
    size_t line = 1;
    for (const char *at = source->text; (at = strchr(at, '\n')); at++)
        line++;
    return error_set(err,
                     "%s:%zu: there is a NUL byte, so this is not text, or it is UTF-16 "
                     "without a byte order mark; save it as UTF-8",
                     source->name, line);
}

struct source *source_decode(struct arena *arena, const char *name, const char *raw, size_t length,
                             struct error *err)
{
    static const struct {
        const char *bytes;
        enum source_encoding encoding;
    } marks[] = {
        {"\xEF\xBB\xBF", ENCODING_UTF8},
        {"\xFF\xFE", ENCODING_UTF16_LE},
        {"\xFE\xFF", ENCODING_UTF16_BE},
    };
    struct source *source = NEW(arena, struct source);
    *source = (struct source){.name = name, .raw = raw, .raw_length = length};
    FOR_EACH_IN (mark, marks) {
        if (text_starts_with(raw, mark->bytes)) {
            source->encoding = mark->encoding;
            source->bom_length = strlen(mark->bytes);
        }
    }
    decode(arena, source);
    if (!check_is_text(source, err))
        return NULL;
    return source;
}

static struct source *read_stdin(struct arena *arena, size_t limit, struct error *err)
{
    struct buf content = buf_with_limit(arena, limit);
    if (!file_read_descriptor(STDIN_FILENO, &content, err)) {
        error_prefix(err, "cannot read stdin");
        return NULL;
    }
    return source_decode(arena, STDIN_SOURCE, buf_text(&content), content.length, err);
}

struct source *source_read(struct arena *arena, const char *path, size_t limit, struct error *err)
{
    if (text_equal(path, "-"))
        return read_stdin(arena, limit, err);
    struct buf content;
    if (!file_read(arena, path, limit, &content, err))
        return NULL;
    return source_decode(arena, path, buf_text(&content), content.length, err);
}

/* The same place in source->raw and in source->text. */
struct position {
    size_t raw, text;
};

static void advance_to(const struct source *source, struct position *position, size_t text_offset)
{
    while (position->text < text_offset && position->raw < source->raw_length) {
        uint32_t code;
        position->raw += next_character(source, position->raw, &code);
        position->text += utf8_size(code);
    }
}

static void add_encoded(struct buf *raw, enum source_encoding encoding, const char *ascii)
{
    for (; *ascii; ascii++) {
        if (encoding == ENCODING_UTF16_BE)
            buf_add_char(raw, '\0');
        buf_add_char(raw, *ascii);
        if (encoding == ENCODING_UTF16_LE)
            buf_add_char(raw, '\0');
    }
}

struct source *source_edited(struct arena *arena, const struct source *source,
                             const struct source_edit *edits, size_t count, struct error *err)
{
    struct buf raw = buf_new(arena);
    struct position position = {.raw = source->bom_length};
    size_t copied = 0;
    for (const struct source_edit *edit = edits; edit < edits + count; edit++) {
        advance_to(source, &position, edit->start);
        buf_add_bytes(&raw, source->raw + copied, position.raw - copied);
        add_encoded(&raw, source->encoding, edit->text);
        advance_to(source, &position, edit->start + edit->length);
        copied = position.raw;
    }
    buf_add_bytes(&raw, source->raw + copied, source->raw_length - copied);
    return source_decode(arena, source->name, buf_text(&raw), raw.length, err);
}
