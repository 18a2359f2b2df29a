/* Fills in ${NAME}, ${NAME:=DEFAULT} and ${NAME:-DEFAULT}, as Flux does after a build. */
#include "cmd/nsaudit/model/delivery.h"
#include "common/base/buf.h"
#include "common/base/limits.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* `expression` is what stands between the braces. NULL if its value is not known. */
static const char *value_of(struct arena *arena, const struct variables *variables,
                            const char *expression)
{
    const char *rest = expression + strspn(expression, NAME_CHARACTERS);
    const char *name = text_copy_bytes(arena, expression, (size_t)(rest - expression));
    const char *value = map_get(&variables->values, name);
    if (!*rest)
        return value;
    if (!text_starts_with(rest, ":=") && !text_starts_with(rest, ":-"))
        return NULL;
    return text_or(value, variables->is_partial ? NULL : rest + 2);
}

static void fill_document(struct buf *filled, const struct variables *variables, const char *text)
{
    for (const char *open; (open = strstr(text, "${"));) {
        const char *inside = open + 2;
        size_t length = strcspn(inside, "${}\n");
        bool is_escaped = open > text && open[-1] == '$';
        const char *value = NULL;
        if (inside[length] == '}' && !is_escaped)
            value =
                value_of(filled->arena, variables, text_copy_bytes(filled->arena, inside, length));
        buf_add_bytes(filled, text, (size_t)(open - text));
        buf_add(filled, value ? value : "${");
        text = value ? inside + length + 1 : inside;
    }
    buf_add(filled, text);
}

const char *variables_fill(struct arena *arena, const struct variables *variables, const char *text)
{
    struct buf filled = buf_with_limit(arena, MAX_INPUT_BYTES);
    while (text) {
        const char *document = text_before(arena, text, "\n---\n");
        if (text_contains(document, "kustomize.toolkit.fluxcd.io/substitute: disabled"))
            buf_add(&filled, document);
        else
            fill_document(&filled, variables, document);
        text = text_after(text, "\n---\n");
        if (text)
            buf_add(&filled, "\n---\n");
    }
    return filled.overflowed ? NULL : buf_text(&filled);
}
