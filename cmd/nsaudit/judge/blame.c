/* Decides which end of a broken reference is in the wrong place. */
#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/judge/judge.h"

/* A Service for pods outside the input must stay in those pods' namespace. */
static bool fronts_other_pods(const struct object_index *index, const struct object *object)
{
    FOR_EACH (reference, &object->references)
        if ((*reference)->selector && !index_candidates(index, *reference)->count)
            return true;
    return false;
}

/*
 * Whether the object stayed in the install namespace while its install went to `namespace`, as when
 * a chart's value moves all but one template. --fix never asks, as it brings all of them to -n.
 */
static bool stayed_behind(const struct evidence *evidence, const struct object *object,
                          const char *namespace)
{
    const struct object_index *index = evidence->index;
    if (index->is_being_fixed || !is_in_install_namespace(index, object))
        return false;
    struct census here = census_beside(evidence, object, object->id.namespace);
    struct census there = census_beside(evidence, object, namespace);
    return !here.workloads && there.workloads && there.objects > here.objects;
}

static bool is_more_out_of_place(const struct evidence *evidence, const struct object *a,
                                 const struct object *b)
{
    const struct object_index *index = evidence->index;
    if (is_in_install_namespace(index, a))
        return stayed_behind(evidence, a, b->id.namespace);
    if (is_in_install_namespace(index, b))
        return !stayed_behind(evidence, b, a->id.namespace);
    /* In a chart that ignores -n, the namespace with fewer objects is taken for the wrong one. */
    return index_in(index, a->id.namespace)->count < index_in(index, b->id.namespace)->count;
}

static bool is_free_to_move(const struct object *object)
{
    return !object->runs_pods && !serves_workload(object) && !object->links.users.count;
}

static struct object *misplaced_target(const struct evidence *evidence,
                                       const struct reference *reference, struct object *target)
{
    const struct object_index *index = evidence->index;
    if (index->is_live || !same_root(reference->from, target))
        return NULL;
    if (stayed_behind(evidence, target, reference->namespace))
        return target;
    /* Where a root spans many namespaces, the inferred one says little about any object. */
    if (index->has_many_roots && install_namespace_is_inferred(index, target))
        return NULL;
    if (!text_equal(reference->namespace, install_namespace_of(index, target)))
        return NULL;
    return is_free_to_move(target) ? target : NULL;
}

struct object *misplaced_object(const struct evidence *evidence, const struct reference *reference,
                                const struct objects *targets)
{
    struct object *target = targets->items[0];
    /* Sources and stores serve many objects, and none of those decides where they belong. */
    if (has_trait(reference, LENIENT))
        return NULL;
    if (reference->selector && fronts_other_pods(evidence->index, target))
        return reference->implicit ? reference->from : NULL;
    if (!reference->implicit)
        return targets->count == 1 ? misplaced_target(evidence, reference, target) : NULL;
    if (only_namespace(targets) && is_more_out_of_place(evidence, target, reference->from))
        return target;
    return reference->from;
}
