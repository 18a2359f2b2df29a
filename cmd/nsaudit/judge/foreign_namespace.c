/* Finds objects in files with another namespace hard-coded, though no reference breaks. */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

/* A Service for the control plane's pods, with or without endpoints of its own. */
static bool fronts_control_plane(const struct object *object)
{
    return TEXT_IS(object->id.kind, "Service", "Endpoints", "EndpointSlice") &&
           text_equal(object->id.namespace, KUBE_SYSTEM) && !object->links.neighbours.count;
}

static bool is_there_on_purpose(const struct object_index *index, const struct object *object)
{
    /* Permissions in another namespace can only be granted there. */
    if (TEXT_IS(object->id.kind, "Role", "RoleBinding"))
        return true;
    if (fronts_control_plane(object) || is_collected_elsewhere(object))
        return true;
    return index_find(index, "Namespace", NULL, object->id.namespace) != NULL;
}

static const char *doubt_about(const struct object_index *index, const struct object *object)
{
    if (!index_in(index, index->install_namespace)->count)
        return "Nothing in the input follows the namespace that it is given.";
    if (index->namespace_is_inferred && !object->install)
        return "Without -n, the input may be meant for several namespaces.";
    return NULL;
}

void check_foreign_namespaces(const struct object_index *index, struct problems *problems)
{
    struct arena *arena = index->arena;
    struct map blamed = {0};
    FOR_EACH (problem, problems)
        if (problem_is_own_namespace(problem))
            map_add_key(arena, &blamed, address_key(arena, problem->object));

    FOR_EACH (each, &index->objects) {
        struct object *object = *each;
        if (!object->id.namespace || text_equal(object->id.namespace, index->install_namespace))
            continue;
        if (is_there_on_purpose(index, object) || map_has(&blamed, address_key(arena, object)))
            continue;
        struct problem problem = {
            .type = &FOREIGN_NAMESPACE,
            .object = object,
            .field = &object->namespace_field,
            .doubt = doubt_about(index, object),
        };
        VEC_ADD(arena, problems, problem);
    }
}
