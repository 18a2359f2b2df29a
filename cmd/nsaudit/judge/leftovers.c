/*
 * --fix must not mend half of a cause and then say that all is well. Once it has shown that a
 * namespace was hard-coded by mistake, what still names that namespace is a part of the same fault.
 */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

static const char *key_of(struct arena *arena, const struct object *object,
                          const struct field_location *field)
{
    return text_format(arena, "%s %s", text_or(object->install, ""), field_namespace(arena, field));
}

void note_abandoned(struct arena *arena, struct map *abandoned, const struct change *change)
{
    /* A stray reference to kube-system says nothing against what else is there. */
    bool moves_object = !change->reference && change->field == &change->object->namespace_field;
    if (moves_object || !is_in_every_cluster(field_namespace(arena, change->field)))
        map_add_key(arena, abandoned, key_of(arena, change->object, change->field));
}

static bool shares_cause(const struct problem *problem, const char *namespace)
{
    if (problem->type == &FOREIGN_NAMESPACE)
        return !problem->doubt && !problem->may_be_healthy;
    if (is_in_every_cluster(namespace))
        return false;
    if (problem->type == &NAMESPACE_SETTING)
        return problem->reference->setting != NULL;
    if (problem->type == &SUSPECT_REFERENCE)
        return has_trait(problem->reference, IN_QUERY | IN_FLAG);
    return problem->type == &MISSED_EXEMPTION || problem->type == &PERMISSION_ELSEWHERE;
}

void mark_leftovers(const struct object_index *index, struct problems *problems)
{
    struct arena *arena = index->arena;
    if (!index->abandoned.count)
        return;
    FOR_EACH (problem, problems) {
        const char *namespace = field_namespace(arena, problem->field);
        if (!map_has(&index->abandoned, key_of(arena, problem->object, problem->field)))
            continue;
        if (index_find(index, "Namespace", NULL, namespace) || !shares_cause(problem, namespace))
            continue;
        problem->is_leftover = true;
        problem->doubt = NULL;
        problem->namespace = index->install_namespace;
    }
}
