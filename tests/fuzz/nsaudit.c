/* Whatever parses can be audited and mended, and mending it again changes nothing. */
#include "cmd/nsaudit/gather/source_line.h"
#include "cmd/nsaudit/judge/fix_text.h"
#include "tests/fuzz/fuzz.h"

static bool is_error(void *context, struct problem *problem)
{
    (void)context;
    return problem->finding.severity == SEVERITY_ERROR;
}

FUZZ(arena, text, length)
{
    struct error err;
    const struct source *source = source_decode(arena, "fuzz", text, length, &err);
    struct rewrite first = {{&source, 1}, "home", .wants = is_error}, second = first;
    if (!source || !rewrite_run(arena, &first, &err))
        return;
    FOR_EACH (problem, &first.problems)
        origin_locate(&(struct origin){arena}, first.inventory, problem);
    assert(rewrite_run(arena, &second, &err) && !second.made.count);
}
