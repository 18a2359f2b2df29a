#include "cmd/nsaudit/judge/foreign_namespace.h"

#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"

/* A Service for the control plane's pods, with or without endpoints of its own. */
static bool fronts_control_plane(const struct object *object)
{
    return TEXT_IS(object->id.kind, "Service", "Endpoints", "EndpointSlice") &&
           text_equal(object->id.namespace, KUBE_SYSTEM) && !object->neighbours.count;
}

/* Rights in another namespace can only be given there. */
static bool is_there_on_purpose(const struct inventory *inventory, const struct object *object)
{
    return TEXT_IS(object->id.kind, "Role", "RoleBinding") || fronts_control_plane(object) ||
           is_collected_elsewhere(object) ||
           inventory_find(inventory, "Namespace", NULL, object->id.namespace);
}

void judge_placement(const struct inventory *inventory, struct problems *problems)
{
    struct arena *arena = inventory->arena;
    struct map blamed = {0};
    FOR_EACH (problem, problems)
        if (problem_is_placement(problem))
            map_add_key(arena, &blamed, address_key(arena, problem->object));

    bool uses_home = inventory_in(inventory, inventory->home)->count > 0;
    FOR_EACH (each, &inventory->objects) {
        struct object *object = *each;
        if (!object->id.namespace || text_equal(object->id.namespace, inventory->home) ||
            is_there_on_purpose(inventory, object) || map_has(&blamed, address_key(arena, object)))
            continue;
        struct problem problem = {&FOREIGN_NAMESPACE, object, &object->namespace_site};
        if (!uses_home)
            problem.doubt = "Nothing in the input follows the namespace that it is given.";
        else if (inventory->home_is_inferred && !object->install)
            problem.doubt = "Without -n, the input may be meant for several namespaces.";
        VEC_ADD(arena, problems, problem);
    }
}
