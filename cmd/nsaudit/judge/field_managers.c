/*
 * Finds signs of a namespace that is hard-coded in a controller. Its writes name it as their field
 * manager. Its reads leave no sign, so there we can only point to a ConfigMap of the same name.
 */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/model/built_in.h"

/* An object that exists in this many namespaces is being copied on purpose. */
enum {
    COPIES_BY_DESIGN = 4
};

/* A field manager is only a program's name, so a program that two workloads run maps to NULL. */
static struct map workloads_by_program(const struct object_index *index)
{
    struct map workloads = {0};
    FOR_EACH (object, &index->objects) {
        FOR_EACH (program, &(*object)->live.programs) {
            bool is_shared = map_has(&workloads, *program);
            map_set(index->arena, &workloads, *program, is_shared ? NULL : *object);
        }
    }
    return workloads;
}

static bool is_copied_around(const struct object_index *index, const struct object *object)
{
    return is_in_every_namespace(object->id.kind, object->id.name) ||
           index_named(index, object->id.kind, object->id.name)->count >= COPIES_BY_DESIGN;
}

/* Users create an operator's resources where they like, and the operator then writes to them. */
static bool is_own_resource(const struct grants *grants, const struct object *workload,
                            const struct object *object)
{
    const struct resource *type = object->live.resource;
    if (!type || group_is_built_in(type->group) || object->live.field_managers.count == 1)
        return false;
    return controls_resource(grants, workload, type->group, type->plural);
}

static void check_field_managers(const struct grants *grants, const struct map *workloads,
                                 const struct object *object, struct findings *findings)
{
    const struct object_index *index = grants->index;
    struct arena *arena = index->arena;
    FOR_EACH (manager, &object->live.field_managers) {
        const struct object *workload = map_get(workloads, *manager);
        if (!workload || !workload->in_scope)
            continue;
        if (text_equal(workload->id.namespace, object->id.namespace))
            continue;
        if (is_copied_around(index, object) || is_own_resource(grants, workload, object))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &WRITES_ELSEWHERE, object->id,
            "%s %s runs in %s but seems to write here, so %s may be hard-coded in its program.",
            workload->id.kind, workload->id.name, workload->id.namespace, object->id.namespace);
        VEC_ADD(arena, &finding->details,
                text_format(arena, "The field manager is %s, which only that workload runs.",
                            *manager));
        VEC_ADD(arena, &finding->details,
                text_format(arena,
                            "It may also read in %s and miss its settings in %s; reads leave no "
                            "trace in a cluster.",
                            object->id.namespace, workload->id.namespace));
        finding->group_key = finding->message;
        finding->advice = "If that is not by design, look for a flag that sets its namespace, or "
                          "add --source DIR to search its code.";
    }
}

static void check_config_map_name(const struct object_index *index, const struct object *object,
                                  struct findings *findings)
{
    struct arena *arena = index->arena;
    const struct object *other = index_find(index, "ConfigMap", KUBE_SYSTEM, object->id.name);
    if (!other || other == object || is_copied_around(index, object))
        return;
    /* If both come from releases, each has its own reader. */
    if (other->install && object->install)
        return;
    struct finding *finding = finding_add(
        arena, findings, &CONFIG_SAME_NAME, object->id,
        "kube-system has a ConfigMap of the same name, so a controller with that namespace in its "
        "code will ignore this one.");
    finding->advice = "Compare the two, and see from the controller's log which one it reads.";
    finding->command = object_ref_command(arena, "get -o yaml", other->id);
}

void check_traces_of_code(const struct object_index *index, struct findings *findings)
{
    struct map workloads = workloads_by_program(index);
    struct grants grants = grants_of(index);
    FOR_EACH (object, &index->objects) {
        check_field_managers(&grants, &workloads, *object, findings);
        if ((*object)->in_scope && object_is(*object, "ConfigMap"))
            check_config_map_name(index, *object, findings);
    }
}
