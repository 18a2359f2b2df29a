#include "cmd/nsaudit/judge/problem.h"

#include "cmd/nsaudit/judge/judge.h"

static const char *field_key(struct arena *arena, const struct problem *problem)
{
    return text_format(arena, "%p %s %zu", (void *)problem->object, problem->field->pointer,
                       problem->field->namespace.start);
}

/* A proof about a field leaves nothing for a note or a doubt to add, nor for a second proof. */
static void add_proofs(struct arena *arena, struct problems *problems,
                       const struct problems *proofs)
{
    struct map blamed = {0};
    FOR_EACH (problem, problems)
        if (problem->type->severity == SEVERITY_ERROR)
            map_add_key(arena, &blamed, field_key(arena, problem));
    struct map proved = {0};
    struct problems kept = {0};
    FOR_EACH (proof, proofs) {
        const char *key = field_key(arena, proof);
        if (map_has(&blamed, key))
            continue;
        if (map_add_key(arena, &proved, key))
            VEC_ADD(arena, &kept, *proof);
    }
    struct problems all = {0};
    FOR_EACH (problem, problems)
        if (!map_has(&proved, field_key(arena, problem)))
            VEC_ADD(arena, &all, *problem);
    FOR_EACH (proof, &kept)
        VEC_ADD(arena, &all, *proof);
    *problems = all;
}

struct problems problems_find(const struct object_index *index)
{
    struct problems problems = {0};
    struct evidence evidence = evidence_of(index);
    check_references(&evidence, &problems);
    check_foreign_namespaces(&evidence, &problems);
    struct problems proofs = {0};
    check_permissions(&evidence, &proofs);
    check_exemptions(index, &proofs);
    if (proofs.count)
        add_proofs(index->arena, &problems, &proofs);
    mark_leftovers(index, &problems);
    FOR_EACH (problem, &problems)
        problem_describe(index, problem);
    return problems;
}

struct location problem_location(const struct problem *problem, const struct source *source,
                                 const struct span *span)
{

    /* A note stays at the start of its scalar, which may hold thousands of notes. */
    if (problem->finding.severity == SEVERITY_NOTE)
        return (struct location){.file = source->name, .line = span->line, .column = span->column};
    struct field_location field = *problem->field;
    field.span = span;
    return field_position(&field, source);
}

void problem_refuse(struct arena *arena, struct problem *problem, const char *refusal)
{
    problem->refusal = refusal;
    VEC_ADD(arena, &problem->finding.details, text_format(arena, "Not fixed: %s", refusal));
}
