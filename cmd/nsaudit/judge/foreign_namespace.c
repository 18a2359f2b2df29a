/* Finds objects with another namespace hard-coded, though no reference breaks. */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

/* A chart sends all its monitors to a collector's namespace, or none. */
static bool strays_from_its_kind(const struct evidence *evidence, const struct object *object)
{
    const char *home = install_namespace_of(evidence->index, object);
    if (evidence->index->is_live || !is_collected_elsewhere(object))
        return false;
    return count_alike(evidence, object, home) >
           count_alike(evidence, object, object->id.namespace);
}

static bool is_there_on_purpose(const struct evidence *evidence, const struct object *object)
{
    const struct object_index *index = evidence->index;
    /* Permissions in another namespace can only be granted there. */
    if (TEXT_IS(object->id.kind, "Role", "RoleBinding"))
        return true;
    if (fronts_control_plane(object))
        return true;
    if (is_collected_elsewhere(object) && !strays_from_its_kind(evidence, object))
        return true;
    return index_find(index, "Namespace", NULL, object->id.namespace) != NULL;
}

/* A repository's own manifests name the namespaces that its owners chose. Only a chart travels. */
static bool is_meant_to_follow(const struct object_index *index, const struct object *object)
{
    if (index->is_live)
        return false;
    return !index->has_many_roots || object->install;
}

static bool ignores_install_namespace(const struct evidence *evidence, const struct object *object)
{
    const struct object_index *index = evidence->index;
    const char *home = install_namespace_of(index, object);
    if (index->has_many_roots)
        return !census_beside(evidence, object, home).objects;
    return !index_in(index, home)->count;
}

static struct problem foreign_problem(const struct evidence *evidence, struct object *object)
{
    struct problem problem = {
        .type = &FOREIGN_NAMESPACE,
        .object = object,
        .field = &object->namespace_field,
    };
    bool is_inferred = install_namespace_is_inferred(evidence->index, object);
    problem.ignores_install_namespace = ignores_install_namespace(evidence, object);
    if (is_inferred && (!object->install || problem.ignores_install_namespace))
        problem.doubt = "Without -n, the input may be meant for several namespaces.";
    else if (problem.ignores_install_namespace && !object->install)
        problem.doubt = "Plain manifests may be meant to be applied without -n.";
    /* An add-on may be made for kube-system alone, and that namespace is always there. */
    if (problem.ignores_install_namespace)
        problem.may_be_healthy = is_system_namespace(object->id.namespace);
    else
        problem.may_be_healthy = is_collected_elsewhere(object);
    return problem;
}

/* The reader who finds kube-system in a chart wants to know why it was not reported. */
static void explain_if_rightful(const struct object_index *index, struct object *object,
                                struct problems *problems)
{
    if (!object->role && !fronts_control_plane(object))
        return;
    bool spans_namespaces = index->has_many_roots || index->is_live;
    if (spans_namespaces && !is_system_namespace(object->id.namespace))
        return;
    FOR_EACH (reference, &object->references) {
        bool is_known =
            well_known_is_at((*reference)->kind, (*reference)->name, (*reference)->namespace);
        bool is_role = text_equal((*reference)->kind, "Role");
        if (is_role && !is_known && !(*reference)->targets.count)
            return;
    }
    struct problem problem = {
        .type = &RIGHTFUL_NAMESPACE,
        .object = object,
        .field = &object->namespace_field,
    };
    VEC_ADD(index->arena, problems, problem);
}

void check_foreign_namespaces(const struct evidence *evidence, struct problems *problems)
{
    const struct object_index *index = evidence->index;
    struct arena *arena = index->arena;
    struct map blamed = {0};
    /* The namespaces that an install has gone to. What it has there is not at fault as well. */
    struct map destinations = {0};
    FOR_EACH (problem, problems) {
        if (!problem_is_own_namespace(problem))
            continue;
        map_add_key(arena, &blamed, address_key(arena, problem->object));
        if (problem->stayed_behind)
            map_add_key(arena, &destinations, problem->namespace);
    }

    FOR_EACH (each, &index->objects) {
        struct object *object = *each;
        const char *home = install_namespace_of(index, object);
        const char *namespace = object->id.namespace;
        if (!object->in_scope || !home || !namespace || text_equal(namespace, home))
            continue;
        if (map_has(&blamed, address_key(arena, object)) || map_has(&destinations, namespace))
            continue;
        if (is_there_on_purpose(evidence, object))
            explain_if_rightful(index, object, problems);
        else if (is_meant_to_follow(index, object))
            VEC_ADD(arena, problems, foreign_problem(evidence, object));
    }
}
