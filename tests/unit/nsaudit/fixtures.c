#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

static struct sources sources_from(struct arena *arena, const char *yaml)
{
    struct error err;
    struct sources sources = {0};
    const struct source *source = source_decode(arena, "test.yaml", yaml, strlen(yaml), &err);
    cr_assert(source, "%s", err.message);
    VEC_ADD(arena, &sources, source);
    return sources;
}

struct inventory *inventory_from(struct arena *arena, const char *yaml, const char *home)
{
    struct error err;
    struct sources sources = sources_from(arena, yaml);
    struct documents documents = {0};
    cr_assert(sources_parse(arena, &sources, &documents, &err), "%s in\n%s", err.message, yaml);
    return inventory_of_documents(arena, &documents, home);
}

const char *verdicts_on(struct arena *arena, const char *yaml)
{
    struct problems problems = problems_find(inventory_from(arena, yaml, HOME));
    struct buf verdicts = buf_new(arena);
    FOR_EACH (problem, &problems) {
        const struct finding *finding = &problem->finding;
        cr_assert_not(text_contains(finding->message, "(null)"), "%s", finding->message);
        if (finding->severity == SEVERITY_NOTE)
            continue;
        buf_separate(&verdicts, "; ");
        buf_format(&verdicts, "%s %s %s %s", severity_name(finding->severity), finding->type->code,
                   finding->object.kind, finding->field);
    }
    return buf_text(&verdicts);
}

static bool is_error(void *context, struct problem *problem)
{
    (void)context;
    return problem->finding.severity == SEVERITY_ERROR;
}

struct rewrite mend(struct arena *arena, const char *yaml)
{
    struct error err;
    struct rewrite rewrite = {sources_from(arena, yaml), HOME, .wants = is_error};
    cr_assert(rewrite_run(arena, &rewrite, &err), "%s in\n%s", err.message, yaml);
    return rewrite;
}

const char *replace_all(struct arena *arena, const char *text, const char *old, const char *new)
{
    struct buf replaced = buf_new(arena);
    for (; text_contains(text, old); text = text_after(text, old))
        buf_format(&replaced, "%s%s", text_before(arena, text, old), new);
    buf_add(&replaced, text);
    return buf_text(&replaced);
}

const char *from_chart(struct arena *arena, const char *yaml)
{
    return replace_all(arena, yaml, "---\n", "---\n# Source: chart/templates/all.yaml\n");
}
