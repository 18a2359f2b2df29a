/* Whether what the user agreed to is still what would happen. */
#include "cmd/crdorphans/report/report.h"

static const char *key_of(struct arena *arena, const char *word, struct object_ref object)
{
    return text_format(arena, "%s %s", word, object_ref_format(arena, object));
}

static struct findings new_errors(const struct report *report, struct findings *findings)
{
    struct arena *arena = report->arena;
    struct map shown = {0};
    FOR_EACH (finding, &report->findings)
        if (finding->severity == SEVERITY_ERROR)
            map_add_key(arena, &shown, key_of(arena, finding->type->code, finding->object));
    report_weigh(report, findings);
    struct findings errors = {0};
    FOR_EACH (finding, findings)
        if (finding->severity == SEVERITY_ERROR &&
            !map_has(&shown, key_of(arena, finding->type->code, finding->object)))
            VEC_ADD(arena, &errors, *finding);
    return errors;
}

static const struct plan_step *new_step(struct arena *arena, const struct plan *approved,
                                        const struct plan *fresh)
{
    struct map shown = {0};
    FOR_EACH (step, approved)
        map_add_key(arena, &shown, key_of(arena, step->action, step->object));
    FOR_EACH (step, fresh)
        if (!map_has(&shown, key_of(arena, step->action, step->object)))
            return step;
    return NULL;
}

bool approval_holds(struct run *run, const struct plan *approved, const struct plan *fresh,
                    struct findings *findings)
{
    struct findings errors = new_errors(&run->report, findings);
    if (errors.count) {
        print_findings(&run->report, &errors);
        print_refusal(&run->report, "Nothing was changed, since this came up at the prompt.");
        return false;
    }
    const struct plan_step *step = new_step(run->arena, approved, fresh);
    if (step)
        return run_fail(run, &NOT_CONFIRMED,
                        "nothing was changed: since the prompt, the plan has gained the step '%s "
                        "%s'; run the command again",
                        step->words, object_ref_format(run->arena, step->object));
    return true;
}
