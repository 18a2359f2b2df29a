/* What a restore cannot bring back, and what it leaves for the user to do. */
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

static struct map namespaces_of_new_resources(const struct restore *restore)
{
    struct map names = {0};
    FOR_EACH (resource, &restore->resources)
        if (is_to_be_written(*resource))
            map_add_key(restore->arena, &names, text_or((*resource)->id.namespace, ""));
    return names;
}

static void check_secrets(const struct restore *restore, const struct map *namespaces,
                          struct findings *findings)
{
    struct arena *arena = restore->arena;
    const struct kind *secrets = owner_graph_kind(restore->graph, "", SECRETS.kind);
    if (!secrets || !secrets->listed)
        return;
    FOR_EACH (entry, &restore->backup->secrets) {
        const struct object_id *id = entry->value;
        /* The empty name is that of cluster-wide resources, whose Secrets may be anywhere. */
        if (!map_has(namespaces, id->namespace) && !map_has(namespaces, ""))
            continue;
        if (owner_graph_find(restore->graph, &SECRETS, id->namespace, id->name))
            continue;
        struct finding *finding =
            finding_add(arena, findings, &SECRET_MISSING, object_id_ref(arena, id),
                        "This Secret is gone, and no backup holds its data. If the operator makes "
                        "a new one, that may not open the old data.");
        finding->group_key = "all";
        finding->advice = "Create it from your own copy, before you start the operator.";
    }
}

/* A claim may be younger than the backup, and version 1 of the format holds few claims or none. */
static void check_unknown_volumes(const struct restore *restore, const struct map *namespaces,
                                  struct findings *findings)
{
    struct arena *arena = restore->arena;
    FOR_EACH (each, owner_graph_objects(restore->graph, &VOLUMES)) {
        const struct volume *volume = (*each)->volume;
        const char *namespace = text_before(arena, volume->claim, "/");
        const char *name = text_or(text_after(volume->claim, "/"), "");
        struct object_id claim = {.type = VOLUME_CLAIMS, .namespace = namespace, .name = name};
        if (!volume->is_claimed || !text_equal(volume->reclaim_policy, "Retain"))
            continue;
        if (!map_has(namespaces, namespace) || restore_find(restore, &claim))
            continue;
        if (owner_graph_find(restore->graph, &VOLUME_CLAIMS, namespace, name))
            continue;
        struct finding *finding = add_unbound_volume(arena, (*each)->name, volume->claim, findings);
        VEC_ADD(arena, &finding->details,
                "the backup does not hold this claim, so it may belong to something else");
        finding->stays_warning = true;
    }
}

static void check_left_detached(const struct restore *restore, struct findings *findings)
{
    FOR_EACH (each, &restore->survivors) {
        if ((*each)->awaits_adoption || is_to_be_written(*each))
            continue;
        struct finding *finding = finding_add(
            restore->arena, findings, &NOT_RESTORED, object_id_ref(restore->arena, &(*each)->id),
            "Its owner is gone, and is not among what is restored. It is detached from that "
            "owner, or it would be deleted as soon as the CRD is back.");
        finding->field = "metadata.ownerReferences";
        finding->group_key = "detached";
        finding->advice = "A later restore that has the owner adopts it again.";
    }
}

void check_restore_gaps(const struct restore *restore, struct findings *findings)
{
    struct map namespaces = namespaces_of_new_resources(restore);
    check_secrets(restore, &namespaces, findings);
    check_unknown_volumes(restore, &namespaces, findings);
    check_left_detached(restore, findings);
}

/* Resources of a CRD whose finalizer was removed stay in storage, and come back with the CRD. */
static void add_not_alive(const struct restore *restore, const struct restored_object *object,
                          bool is_terminating, struct findings *findings)
{
    struct arena *arena = restore->arena;
    struct object_ref ref = object_id_ref(arena, &object->id);
    if (!is_terminating || !object->crd) {
        struct finding *finding = finding_add(arena, findings, &NOT_RESCUED, ref,
                                              "Something has deleted it while it was restored.");
        finding->group_key = "deleted";
        finding->advice = "Find what deletes it, and restore again.";
        return;
    }
    const char *crd = object->crd->id.name;
    struct finding *finding =
        finding_add(arena, findings, &RESOURCE_TERMINATING, ref,
                    "It is being deleted. It may have been in storage still, and have come back "
                    "with its CRD. Keep the operator stopped.");
    finding->group_key = crd;
    finding->advice = "Rescue it, and then restore again.";
    finding->command = shell_command(arena, "kubectl crdorphans rescue %s", crd);
}

static void check_survivor(const struct restore *restore, const struct restored_object *object,
                           const struct value *live, struct findings *findings)
{
    struct arena *arena = restore->arena;
    const struct dependent *recorded = &object->recorded;
    FOR_EACH_ITEM (reference, recorded->owners)
        if (strings_contain(&recorded->detached, value_text(reference, "uid")))
            check_owner_restored(arena, &object->id, reference, live, findings);
    struct strings old_uids = {0};
    FOR_EACH (uid, &object->dangling)
        strings_add_once(arena, &old_uids, *uid);
    FOR_EACH (uid, &recorded->detached)
        strings_add_once(arena, &old_uids, *uid);
    FOR_EACH (uid, &old_uids)
        if (!value_find(value_at(live, "metadata.ownerReferences"), "uid", *uid))
            check_old_uid(arena, &object->id, live, *uid, findings);
}

void check_restored(const struct restore *restore, const struct restored_object *object,
                    const struct value *live, struct findings *findings)
{
    bool is_alive = live && !object_is_terminating(live);
    if (!is_to_be_written(object)) {
        if (is_alive && object->awaits_adoption)
            check_survivor(restore, object, live, findings);
        return;
    }
    if (!is_alive) {
        add_not_alive(restore, object, live != NULL, findings);
        return;
    }
    /* Kubernetes itself writes to claims and volumes, and their owners are the operator's to make.
     */
    if (!object->crd)
        return;
    check_recreated(restore->arena, object->saved, live, restore->path, findings);
    FOR_EACH_ITEM (reference, object->saved->owners)
        check_owner_restored(restore->arena, &object->id, reference, live, findings);
}

static const char *policy_before(const struct binding *binding)
{
    const struct restored_object *volume = binding->volume;
    if (binding->old_policy)
        return binding->old_policy;
    if (volume->live)
        return volume->live->volume->reclaim_policy;
    return value_text(volume->saved->body, RECLAIM_POLICY);
}

void add_retained_volumes(const struct restore *restore, struct findings *findings)
{
    FOR_EACH (binding, &restore->bindings) {
        const struct object *live = binding->volume->live;
        if (binding->claim->is_left_out)
            continue;
        bool was_retained = live && text_equal(live->volume->reclaim_policy, "Retain");
        bool is_retained = was_retained || binding->reserves || !live;
        const char *before = text_or(policy_before(binding), "Retain");
        if (is_retained && !text_equal(before, "Retain"))
            add_retained_volume(restore->arena, binding->volume->id.name, before, findings);
    }
}

void add_restore_stopped(const struct restore *restore, struct findings *findings)
{
    struct finding *finding =
        finding_add(restore->arena, findings, &RESTORE_STOPPED, (struct object_ref){0},
                    "The restore is not finished, so do not start the operator.");
    finding->command = restore->command;
}
