/* Whether the chosen CRDs, resources, namespaces and removals can be brought back. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "common/base/escape.h"

static const struct value *live_body(const struct restore *restore, const struct object_id *id)
{
    return snapshot_get(&restore->snapshot, &id->type, NULL, id->name)->object;
}

static void add_terminating(const struct restore *restore, struct restored_object *object,
                            struct findings *findings)
{
    struct arena *arena = restore->arena;
    const char *crd = object->crd ? object->crd->id.name : object->id.name;
    struct finding *finding = finding_add(
        arena, findings, object->crd ? &RESOURCE_TERMINATING : &CRD_TERMINATING,
        object_id_ref(arena, &object->id),
        "It is being deleted, and a restore creates only what is gone. Keep the operator stopped.");
    finding->group_key = crd;
    finding->advice = "Rescue it, or let its deletion finish, and then restore again.";
    finding->command = shell_command(arena, "kubectl crdorphans rescue %s", crd);
    object->is_left_out = true;
}

static void judge_crd(const struct restore *restore, struct restored_object *crd,
                      struct findings *findings)
{
    const struct value *live = live_body(restore, &crd->id);
    if (!live) {
        crd->need = crd->saved ? NEEDS_CREATING : NEEDS_NOTHING;
        if (crd->saved)
            crd->spec = crd_from(restore->arena, crd->saved->body);
        return;
    }
    crd->spec = crd_from(restore->arena, live);
    check_unfinished_rescue(restore->arena, crd->id.name,
                            object_annotation(live, RESCUE_ANNOTATION), findings);
    if (object_is_terminating(live))
        add_terminating(restore, crd, findings);
    crd->has_retire_mark =
        text_starts_with(object_annotation(live, RETIRE_ANNOTATION), restore->backup->id);
    if (crd->has_retire_mark && crd->saved)
        crd->need = NEEDS_FINISHING;
}

static void add_not_served(const struct restore *restore, struct restored_object *resource,
                           struct findings *findings)
{
    struct arena *arena = restore->arena;
    const char *crd = resource->crd->id.name;
    const char *version = resource->id.type.version;
    struct object_ref ref = object_id_ref(arena, &resource->id);
    struct finding *finding;
    if (resource->crd->spec.name) {
        finding = finding_add(arena, findings, &TYPE_NOT_SERVED, ref,
                              "The backup has it as %s, and its CRD does not serve that version.",
                              version);
        finding->advice = "Install the release of the CRD that serves it, restore, and then "
                          "upgrade again.";
    } else {
        finding = finding_add(arena, findings, &TYPE_NOT_SERVED, ref,
                              "Its CRD, %s, is neither in the cluster nor in the backup.", crd);
        finding->advice = "Install that CRD, and restore again.";
    }
    finding->group_key = text_format(arena, "%s %s", crd, version);
    offer_to_accept(restore, finding, "these resources stay missing");
    resource->is_left_out = true;
}

static void judge_resource(const struct restore *restore, struct restored_object *resource,
                           struct findings *findings)
{
    const struct restored_object *crd = resource->crd;
    if (crd->is_left_out)
        resource->is_left_out = true;
    else if (resource->live && resource->live->deleted_at)
        add_terminating(restore, resource, findings);
    else if (is_to_be_written(resource) && !crd_serves(&crd->spec, resource->id.type.version))
        add_not_served(restore, resource, findings);
    else if (resource->live && !resource->need)
        resource->id.type = resource->live->kind->resource;
}

static void judge_crds_and_resources(struct restore *restore, struct findings *findings)
{
    FOR_EACH (crd, &restore->crds)
        judge_crd(restore, *crd, findings);
    FOR_EACH (resource, &restore->resources)
        judge_resource(restore, *resource, findings);
}

/* Version 1 of the format holds no namespaces. */
static const struct saved_object *bare_namespace(struct arena *arena, const struct object_id *id)
{
    struct saved_object *saved = NEW(arena, struct saved_object);
    *saved = (struct saved_object){.id = *id, .body = value_new(arena, VALUE_OBJECT)};
    value_put_text(arena, value_ensure(arena, saved->body, "metadata"), "name", id->name);
    return saved;
}

static void add_namespace_terminating(const struct restore *restore,
                                      struct restored_object *namespace, struct findings *findings)
{
    struct arena *arena = restore->arena;
    struct finding *finding =
        finding_add(arena, findings, &NAMESPACE_TERMINATING, object_id_ref(arena, &namespace->id),
                    "This namespace is being deleted, so nothing can be created in it.");
    finding->advice = "Restore once it has gone. If it is stuck, this command shows what holds it.";
    finding->command = shell_command(arena, "kubectl crdorphans scan -n %s", namespace->id.name);
    namespace->is_left_out = true;
}

static void need_namespace(struct restore *restore, struct restored_object *object,
                           struct findings *findings)
{
    if (!object->id.namespace || !is_to_be_written(object))
        return;
    struct object_id id = {.type = NAMESPACES, .name = object->id.namespace};
    struct restored_object *home = restore_add(restore, &id);
    if (!home->is_chosen) {
        if (!home->saved)
            home->saved = bare_namespace(restore->arena, &id);
        restore_take(restore, &restore->namespaces, home);
        if (home->live && home->live->deleted_at)
            add_namespace_terminating(restore, home, findings);
    }
    if (home->is_left_out)
        object->is_left_out = true;
}

static void judge_namespaces(struct restore *restore, struct findings *findings)
{
    FOR_EACH (resource, &restore->resources)
        need_namespace(restore, *resource, findings);
    FOR_EACH (claim, &restore->claims)
        need_namespace(restore, *claim, findings);
    FOR_EACH (binding, &restore->bindings) {
        if (!binding->claim->is_left_out)
            continue;
        binding->reserves = false;
        binding->is_awaited = false;
        binding->volume->is_left_out = true;
    }
}

/* "NAMESPACE/NAME" if the reference names a Service that does not exist; otherwise NULL. */
static const char *missing_service(const struct restore *restore, const struct value *reference)
{
    const char *namespace = value_text(reference, "namespace");
    const char *name = value_text(reference, "name");
    if (!name || owner_graph_find(restore->graph, &SERVICES, namespace, name))
        return NULL;
    return object_key(restore->arena, namespace, name);
}

static const char *missing_service_of(const struct restore *restore,
                                      const struct saved_object *removal)
{
    FOR_EACH_ITEM (hook, value_get(removal->body, "webhooks")) {
        const struct value *left =
            value_find(removal->hooks_left, "name", value_text(hook, "name"));
        const char *service = missing_service(restore, value_at(hook, "clientConfig.service"));
        if (service && !value_equal(hook, left))
            return service;
    }
    return missing_service(restore, value_at(removal->body, "spec.service"));
}

/* Without its Service, a hook may refuse every pod, and an APIService holds every namespace. */
static void judge_removal(const struct restore *restore, struct restored_object *removal,
                          struct findings *findings)
{
    struct arena *arena = restore->arena;
    const struct value *live = live_body(restore, &removal->id);
    /* Retire left this one in place, so someone else has deleted it. */
    if (!live && value_count(removal->saved->hooks_left))
        removal->need = NEEDS_NOTHING;
    removal->regains_rules = live && rules_patch(arena, live, removal->saved);
    if (!removal->regains_rules && !is_to_be_created(removal))
        return;
    const char *service = missing_service_of(restore, removal->saved);
    if (!service)
        return;
    struct finding *finding = finding_add(
        arena, findings, &NOT_RESTORED, object_id_ref(arena, &removal->id),
        "Retire removed this, or some of its rules. They are not put back, because the Service %s "
        "is gone.",
        service);
    finding->severity = SEVERITY_NOTE;
    finding->group_key = service;
    finding->advice = "Installing the operator usually brings them back. If it does not, restore "
                      "again then.";
    removal->is_left_out = true;
    removal->regains_rules = false;
}

void judge_restore(struct restore *restore, struct findings *findings)
{
    judge_crds_and_resources(restore, findings);
    judge_bindings(restore, findings);
    judge_namespaces(restore, findings);
    FOR_EACH (removal, &restore->removals)
        judge_removal(restore, *removal, findings);
    judge_owners(restore);
}
