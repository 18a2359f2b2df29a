#include "cmd/nsaudit/judge/field_managers.h"

#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/reference_table.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/file.h"

/* What stands in this many namespaces is being copied on purpose. */
enum {
    COPIES_BY_DESIGN = 4
};

static void add_program(struct arena *arena, struct object *object, const char *path)
{
    const char *name = path_name(text_or(path, ""));
    name = text_copy_bytes(arena, name, strcspn(name, ":@"));
    if (*name && !is_common_program(name))
        strings_add_once(arena, &object->programs, name);
}

void traces_read(struct arena *arena, struct object *object, const struct value *body)
{
    if (!object->has_owner && object->id.namespace && !object->install)
        FOR_EACH_ITEM (entry, value_at(body, "metadata.managedFields"))
            if (!value_text(entry, "subresource") && value_text(entry, "manager"))
                strings_add_once(arena, &object->writers, value_text_copy(arena, entry, "manager"));

    const char *path = pod_template_path(object->id.kind, body);
    if (!path || (object->has_owner && !text_equal(object->group, "apps")) ||
        object_is(object, "ReplicaSet"))
        return;
    FOR_EACH_ITEM (container, value_at(*path ? value_at(body, path) : body, "spec.containers")) {
        add_program(arena, object,
                    value_scalar(value_first(value_get(container, "command"), VALUE_ARRAY)));
        add_program(arena, object, value_text(container, "image"));
    }
}

/* A field manager is only a program's name, so it counts only if one workload runs that. */
static struct map sole_runners(const struct inventory *inventory)
{
    struct map runners = {0};
    FOR_EACH (object, &inventory->objects)
        FOR_EACH (program, &(*object)->programs)
            map_set(inventory->arena, &runners, *program,
                    map_has(&runners, *program) ? NULL : *object);
    return runners;
}

static bool is_copied_around(const struct inventory *inventory, const struct object *object)
{
    return is_in_every_namespace(object->id.kind, object->id.name) ||
           inventory_named(inventory, object->id.kind, object->id.name)->count >= COPIES_BY_DESIGN;
}

static void judge_writers(const struct inventory *inventory, const struct map *runners,
                          const struct object *object, struct findings *findings)
{
    struct arena *arena = inventory->arena;
    FOR_EACH (writer, &object->writers) {
        const struct object *workload = map_get(runners, *writer);
        if (!workload || !workload->in_scope ||
            text_equal(workload->id.namespace, object->id.namespace) ||
            is_copied_around(inventory, object))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &WRITES_ELSEWHERE, object->id,
            "%s %s runs in %s but seems to write here, so %s may be fixed in its code.",
            workload->id.kind, workload->id.name, workload->id.namespace, object->id.namespace);
        VEC_ADD(
            arena, &finding->details,
            text_format(arena, "The field manager is %s, which only that workload runs.", *writer));
        finding->group_key = finding->message;
        finding->advice = "If that is not by design, look for a flag that sets its namespace.";
        finding->command =
            object_ref_command(arena, "get -o yaml --show-managed-fields", object->id);
        /* That command would print its data. */
        if (object_is(object, "Secret"))
            finding->command = NULL;
    }
}

static void judge_config(const struct inventory *inventory, const struct object *object,
                         struct findings *findings)
{
    struct arena *arena = inventory->arena;
    const struct object *twin =
        inventory_find(inventory, "ConfigMap", KUBE_SYSTEM, object->id.name);
    /* A twin from another release has its own reader. */
    if (!twin || twin == object || is_copied_around(inventory, object) ||
        (twin->install && object->install))
        return;
    struct finding *finding = finding_add(
        arena, findings, &CONFIG_NAMESAKE, object->id,
        "kube-system has a ConfigMap of the same name, so a controller with that namespace in its "
        "code will ignore this one.");
    finding->advice = "Compare the two, and see from the controller's log which one it reads.";
    finding->command = object_ref_command(arena, "get -o yaml", twin->id);
}

void judge_traces(const struct inventory *inventory, struct findings *findings)
{
    struct map runners = sole_runners(inventory);
    FOR_EACH (object, &inventory->objects) {
        judge_writers(inventory, &runners, *object, findings);
        if ((*object)->in_scope && object_is(*object, "ConfigMap"))
            judge_config(inventory, *object, findings);
    }
}
