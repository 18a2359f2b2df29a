#include "cmd/nsaudit/judge/problem.h"

#include "cmd/nsaudit/judge/foreign_namespace.h"
#include "cmd/nsaudit/judge/messages.h"
#include "cmd/nsaudit/judge/resolve.h"

struct problems problems_find(const struct inventory *inventory)
{
    struct problems problems = {0};
    judge_references(inventory, &problems);
    if (!inventory->is_live)
        judge_placement(inventory, &problems);
    FOR_EACH (problem, &problems)
        problem_put_into_words(inventory, problem);
    return problems;
}

void problem_refuse(struct arena *arena, struct problem *problem, const char *refusal)
{
    problem->refusal = refusal;
    VEC_ADD(arena, &problem->finding.details, text_format(arena, "Not mended: %s", refusal));
}
