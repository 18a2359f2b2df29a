#include "cmd/nsaudit/judge/problem.h"

#include "cmd/nsaudit/judge/judge.h"

struct problems problems_find(const struct object_index *index)
{
    struct problems problems = {0};
    struct evidence evidence = evidence_of(index);
    check_references(&evidence, &problems);
    check_foreign_namespaces(&evidence, &problems);
    FOR_EACH (problem, &problems)
        problem_describe(index, problem);
    return problems;
}

void problem_refuse(struct arena *arena, struct problem *problem, const char *refusal)
{
    problem->refusal = refusal;
    VEC_ADD(arena, &problem->finding.details, text_format(arena, "Not fixed: %s", refusal));
}
