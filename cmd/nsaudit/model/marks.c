#include "cmd/nsaudit/model/marks.h"

#include "common/base/buf.h"

#include <ctype.h>
#include <string.h>

/* Letters and digits, so that a name stays a valid name. */
#define MARK_START "zq0mark"
#define MARK_END "z"

struct scan {
    const char *text;
    bool in_action;         /* between {{ and }} */
    char quote;             /* of the string in an action that is open, or NUL */
    const char *string;     /* where that string starts */
    struct range last_word; /* outside strings */
};

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '-' || c == '_';
}

/* Returns how many bytes it has passed. */
static size_t pass_punctuation(struct scan *scan, const char *at)
{
    if (scan->quote == '"' && *at == '\\' && at[1])
        return 2;
    if (scan->quote) {
        if (*at == scan->quote || text_starts_with(at, "*/"))
            scan->quote = '\0';
    } else if (text_starts_with(at, "{{")) {
        scan->in_action = true;
    } else if (text_starts_with(at, "}}")) {
        scan->in_action = false;
    } else if (scan->in_action && strchr("\"`", *at)) {
        scan->quote = *at;
        scan->string = at;
    }
    return 1;
}

/* A chart is often named like its namespace, and so are all its named templates. */
static bool is_in_template_name(const struct scan *scan)
{
    static const char *const keywords[] = {"define ", "include ", "template ", "block "};
    FOR_EACH_IN (keyword, keywords) {
        const char *word = scan->text + scan->last_word.start;
        if (text_starts_with(word, *keyword))
            return !memchr(word, scan->quote, (size_t)(scan->string - word));
    }
    return false;
}

static bool is_value(const struct scan *scan, struct range word)
{
    if (scan->in_action)
        return scan->quote && !is_in_template_name(scan);
    const char *after = scan->text + word.start + word.length;
    return *after != ':' || (after[1] && !isspace((unsigned char)after[1]));
}

static bool is_one_of(const char *word, size_t length, const struct strings *names)
{
    FOR_EACH (name, names)
        if (strlen(*name) == length && text_starts_with(word, *name))
            return true;
    return false;
}

void marks_find(struct arena *arena, const struct source *source, const struct strings *namespaces,
                struct marks *marks)
{
    struct scan scan = {.text = source->text};
    for (size_t at = 0; scan.text[at];) {
        struct range word = {at, 0};
        while (is_name_character(scan.text[at + word.length]))
            word.length++;
        if (is_one_of(scan.text + at, word.length, namespaces) && is_value(&scan, word))
            VEC_ADD(arena, marks, (struct mark){source, word});
        if (word.length && !scan.quote)
            scan.last_word = word;
        at += word.length ? word.length : pass_punctuation(&scan, scan.text + at);
    }
}

const char *marks_apply(struct arena *arena, const struct source *source, const struct marks *marks,
                        struct range numbers)
{
    struct buf text = buf_new(arena);
    size_t copied = 0;
    for (size_t number = numbers.start; number < numbers.start + numbers.length; number++) {
        const struct mark *mark = &marks->items[number];
        if (mark->source != source)
            continue;
        size_t end = mark->name.start + mark->name.length;
        buf_add_bytes(&text, source->text + copied, end - copied);
        buf_format(&text, MARK_START "%zu" MARK_END, number);
        copied = end;
    }
    buf_add(&text, source->text + copied);
    return buf_text(&text);
}

/* Moves the text before the next mark to `plain`, and returns what follows the mark, or NULL. */
static const char *pass_mark(const char *marked, struct buf *plain, size_t *number)
{
    const char *mark = strstr(marked, MARK_START);
    if (!mark) {
        buf_add(plain, marked);
        return NULL;
    }
    buf_add_bytes(plain, marked, (size_t)(mark - marked));
    char *end;
    *number = strtoul(mark + strlen(MARK_START), &end, 10);
    /* A template has cut the name short, and the number with it. */
    if (!text_starts_with(end, MARK_END)) {
        *number = SIZE_MAX;
        return end;
    }
    return end + strlen(MARK_END);
}

const char *marks_remove(struct arena *arena, const char *marked)
{
    struct buf plain = buf_new(arena);
    size_t number;
    while (marked)
        marked = pass_mark(marked, &plain, &number);
    return buf_text(&plain);
}

bool mark_in_field(struct arena *arena, const char *marked, const struct field_location *field,
                   size_t *number)
{
    size_t end = field->namespace.start + field->namespace.length;
    struct buf plain = buf_new(arena);
    while (marked && plain.length < end)
        marked = pass_mark(marked, &plain, number);
    if (!marked || !end || plain.length != end)
        return false;
    size_t start = field->phrase.start;
    return strncmp(buf_text(&plain) + start, field->text + start, end - start) == 0;
}
