/* The marks that trace a namespace through a template can be taken out again without a trace. */
#include "cmd/nsaudit/model/marks.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    struct error err;
    const struct source *source = source_decode(arena, "fuzz", text, length, &err);
    if (!source)
        return;
    bool looks_marked = !text_equal(marks_remove(arena, source->text), source->text);
    if (looks_marked)
        return;
    struct strings namespaces = strings_split(arena, "kube-system,ops", ',');
    struct marks marks = {0};
    marks_find(arena, source, &namespaces, &marks);
    const char *marked = marks_apply(arena, source, &marks, (struct range){0, marks.count});
    assert(text_equal(marks_remove(arena, marked), source->text));
}
