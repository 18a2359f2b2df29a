/* Whatever parses can be audited and fixed, and fixing it again changes nothing. */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/judge/fix_text.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    struct error err;
    const struct source *source = source_decode(arena, "fuzz", text, length, &err);
    if (!source)
        return;
    struct text_fix first = {
        .sources = {.items = &source, .count = 1},
        .install_namespace = "ours",
        .accepted = NEW(arena, struct accepted),
    };
    /* The two share `source`, so the second run starts from the text that the first has fixed. */
    struct text_fix second = first;
    if (!text_fix_run(arena, &first, &err))
        return;
    locate_problems(first.index, &first.problems);

    bool ran_again = text_fix_run(arena, &second, &err);
    assert(ran_again);
    assert(!second.made.count);
}
