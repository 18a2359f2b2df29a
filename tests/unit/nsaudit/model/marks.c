#include "cmd/nsaudit/model/marks.h"

#include <criterion/criterion.h>

static struct marks marks_in(struct arena *arena, const char *text)
{
    struct error err;
    struct marks marks = {0};
    struct strings namespaces = strings_split(arena, "default", ' ');
    marks_find(arena, source_decode(arena, "t.yaml", text, strlen(text), &err), &namespaces,
               &marks);
    return marks;
}

Test(marks, only_values_are_marked)
{
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {
        {"namespace: default", 1},
        {"url: http://a.default:80/ b.default.svc", 2},
        {"default: a\nb: my-default default_x", 0},
        {"a: {{ .Values.default | default \"default\" }}", 1},
        {"a: {{ print \"\\\"}}\" default }} default", 1},
        {"{{ define \"default.a\" }}{{ include \"default.b\" \"default\" }}", 1},
        {"{{/* a \" default */}} {{ default 1 }}", 1},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases)
        cr_expect_eq(marks_in(arena, row->text).count, row->count, "%s", row->text);
    arena_free(arena);
}

Test(marks, each_spelling_in_a_scalar_leads_back_to_its_own_mark)
{
    struct arena *arena = arena_new();
    const char *text = "a.default.svc b.default.svc";
    struct marks marks = marks_in(arena, text);
    const struct source *source = marks.items[0].source;
    const char *all = marks_apply(arena, source, &marks, (struct range){0, 2});
    const char *second = marks_apply(arena, source, &marks, (struct range){1, 1});
    cr_expect_str_eq(marks_remove(arena, all), text);
    for (size_t i = 0; i < marks.count; i++) {
        struct range name = marks.items[i].name;
        struct field_location field = {.text = text, .phrase = name, .namespace = name};
        size_t number;
        cr_expect_eq(mark_in_field(arena, second, &field, &number), i == 1);
        cr_expect_not(mark_in_field(arena, text, &field, &number));
        cr_assert(mark_in_field(arena, all, &field, &number));
        cr_expect_eq(number, i);
    }
    arena_free(arena);
}
