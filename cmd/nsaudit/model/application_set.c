/* Makes the Applications of an ApplicationSet, for the generators that need no cluster. */
#include "cmd/nsaudit/model/delivery.h"
#include "common/base/buf.h"
#include "common/base/file.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_APPLICATIONS = 10000
};

/* A generator gives an array of objects, each with the parameters of one Application. */
static struct value *generate(struct arena *arena, const struct tree *tree,
                              const struct value *generator);

static bool selects_directory(const struct value *patterns, const char *path)
{
    bool is_selected = false;
    FOR_EACH_ITEM (pattern, patterns) {
        if (fnmatch(text_or(value_text(pattern, "path"), ""), path, FNM_PATHNAME | FNM_PERIOD) != 0)
            continue;
        if (value_is_true(pattern, "exclude"))
            return false;
        is_selected = true;
    }
    return is_selected;
}

/* Each parameter has one name in Go templates, and another in the older kind. */
static void add_directory(struct arena *arena, const char *path, struct value *rows)
{
    static const char *const whole[] = {"path", "path.path"};
    static const char *const last[] = {"path.basename", "path.basenameNormalized"};
    struct value *row = value_put(arena, rows, NULL, VALUE_OBJECT);
    FOR_EACH_IN (name, whole)
        value_put_text(arena, row, *name, path);
    FOR_EACH_IN (name, last)
        value_put_text(arena, row, *name, path_name(path));
    struct strings segments = strings_split(arena, path, '/');
    for (size_t i = 0; i < segments.count; i++) {
        value_put_text(arena, row, text_format(arena, "path[%zu]", i), segments.items[i]);
        value_put_text(arena, row, text_format(arena, "index .path.segments %zu", i),
                       segments.items[i]);
    }
}

static void add_matrix(struct arena *arena, const struct tree *tree, const struct value *first,
                       struct value *rows)
{
    const struct value *lefts = generate(arena, tree, first);
    const struct value *rights = generate(arena, tree, first->next);
    if (value_count(lefts) * value_count(rights) > MOST_APPLICATIONS)
        return;
    FOR_EACH_ITEM (left, lefts) {
        FOR_EACH_ITEM (right, rights) {
            struct value *row = value_put_copy(arena, rows, NULL, left);
            FOR_EACH_MEMBER (parameter, right)
                value_put_copy(arena, row, parameter->key, parameter);
        }
    }
}

static struct value *generate(struct arena *arena, const struct tree *tree,
                              const struct value *generator)
{
    struct value *rows = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (element, value_at(generator, "list.elements"))
        if (value_is(element, VALUE_OBJECT))
            value_put_copy(arena, rows, NULL, element);
    FOR_EACH (directory, &tree->directories)
        if (selects_directory(value_at(generator, "git.directories"), directory->key))
            add_directory(arena, directory->key, rows);
    const struct value *first = value_first(value_at(generator, "matrix.generators"), VALUE_ARRAY);
    if (first)
        add_matrix(arena, tree, first, rows);
    /* What it generates is not known, and the template may not depend on that. */
    if (!value_count(rows))
        value_put(arena, rows, NULL, VALUE_OBJECT);
    return rows;
}

static const char *fill_text(struct arena *arena, const struct value *row, const char *text)
{
    struct buf filled = buf_new(arena);
    for (const char *inside; (inside = text_between(arena, text, "{{", "}}"));) {
        const char *name = text_trim(arena, inside);
        if (*name == '.')
            name++;
        const char *value = text_or(value_scalar(value_get(row, name)), value_text(row, name));
        buf_add(&filled, text_before(arena, text, "{{"));
        buf_add(&filled, value ? value : text_format(arena, "{{%s}}", inside));
        text = text_after(text_after(text, "{{"), "}}");
    }
    buf_add(&filled, text);
    return buf_text(&filled);
}

static void fill(struct arena *arena, const struct value *row, struct value *value)
{
    if (value_is(value, VALUE_STRING))
        value->text = fill_text(arena, row, value->text);
    for (struct value *child = value->first; child; child = child->next)
        fill(arena, row, child);
}

struct value *application_set_expand(struct arena *arena, const struct tree *tree,
                                     const struct value *set)
{
    struct value *applications = value_new(arena, VALUE_ARRAY);
    const struct value *template = value_at(set, "spec.template");
    if (!template)
        return applications;
    FOR_EACH_ITEM (generator, value_at(set, "spec.generators"))
        FOR_EACH_ITEM (row, generate(arena, tree, generator))
            fill(arena, row, value_put_copy(arena, applications, NULL, template));
    return applications;
}
