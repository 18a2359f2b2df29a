/* What must hold before a restore's first write, but for what a dry run shows. */
#include "cmd/crdorphans/judge/operator_state.h"
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/codes.h"

bool restore_has_work(const struct restore *restore)
{
    FOR_EACH (entry, &restore->objects) {
        const struct restored_object *object = entry->value;
        if (is_to_be_written(object) || object->regains_rules)
            return true;
    }
    FOR_EACH (binding, &restore->bindings)
        if (binding->is_awaited)
            return true;
    return restore->survivors.count > 0;
}

static bool needs_whole_cluster(const struct restore *restore)
{
    FOR_EACH (entry, &restore->objects) {
        const struct restored_object *object = entry->value;
        if (!object->is_chosen)
            continue;
        /* An object of any type may name an owner of this CRD. */
        if (object_id_is_crd(&object->id) && is_to_be_created(object))
            return true;
        const struct resource *type = &object->id.type;
        const struct kind *kind = owner_graph_kind(restore->graph, type->group, type->kind);
        if (kind && !kind->listed)
            return true;
    }
    return false;
}

/* Kubernetes' metrics APIs store nothing, and one may have gone down with the very operator. */
static bool is_of_metrics_api(const struct finding *finding)
{
    return finding->type == &API_UNAVAILABLE &&
           text_ends_with(finding->object.name, ".metrics.k8s.io");
}

void weigh_unlisted(const struct restore *restore, struct findings *findings)
{
    bool needs_all = needs_whole_cluster(restore);
    FOR_EACH (finding, findings) {
        if (finding->type != &NOT_LISTED && finding->type != &API_UNAVAILABLE)
            continue;
        if (!needs_all || is_of_metrics_api(finding))
            finding->severity = SEVERITY_WARNING;
    }
}

/* The old UIDs of the resources whose claims are not bound yet, and those claims' namespaces. */
static struct map awaiting_claims(const struct restore *restore)
{
    struct map keys = {0};
    FOR_EACH (binding, &restore->bindings) {
        const struct saved_object *claim = binding->claim->saved;
        if (!binding->is_awaited)
            continue;
        FOR_EACH (uid, &claim->used_by)
            map_add_key(restore->arena, &keys, *uid);
        if (!claim->used_by.count)
            map_add_key(restore->arena, &keys, text_or(claim->id.namespace, ""));
    }
    return keys;
}

/* A resource that comes back in one write, and has nothing to wait for, is safe at any time. */
static bool is_raced(const struct restored_object *resource, const struct map *awaiting)
{
    if (resource->is_left_out)
        return false;
    if (map_has(awaiting, resource->id.uid) || map_has(awaiting, resource->id.namespace))
        return true;
    if (!is_to_be_written(resource))
        return false;
    return has_status_to_write(resource) || resource->is_owner || resource->awaits_adoption;
}

struct restored_objects raced_crds(const struct restore *restore)
{
    struct map awaiting = awaiting_claims(restore);
    struct map names = {0};
    struct restored_objects crds = {0};
    FOR_EACH (each, &restore->resources) {
        struct restored_object *crd = (*each)->crd;
        if (is_raced(*each, &awaiting) && map_add_key(restore->arena, &names, crd->id.name))
            VEC_ADD(restore->arena, &crds, crd);
    }
    return crds;
}

/* What the resources run may have permissions on them, and yet is not their operator. */
static struct cascade operands_of(const struct restore *restore)
{
    struct cascade cascade = {
        .arena = restore->arena, .graph = restore->graph, .ignores_inventories = true};
    FOR_EACH (resource, &restore->resources)
        cascade_delete(&cascade, (*resource)->live, NULL);
    FOR_EACH (survivor, &restore->survivors)
        if (!value_find((*survivor)->recorded.owners, "kind", CRDS.kind))
            cascade_delete(&cascade, (*survivor)->live, NULL);
    cascade_run(&cascade);
    return cascade;
}

static void add_running(struct arena *arena, const struct operator_workload *workload,
                        const char *crd, struct findings *findings)
{
    struct finding *finding = finding_add(
        arena, findings, &OPERATOR_RUNNING, workload->ref,
        "This looks like the operator of %s, and it runs. It could act on a resource before that "
        "has its claims, status and dependents back.",
        crd);
    advise_stopping(arena, workload, "restore", finding);
}

static void check_operator(struct arena *arena, const struct operator_verdict *verdict,
                           const char *crd, struct map *checked, struct findings *findings)
{
    if (verdict->state == OPERATOR_IS_UNKNOWN) {
        struct finding *finding =
            finding_add(arena, findings, &OPERATOR_UNKNOWN, crd_ref(arena, crd),
                        "It is unknown whether an operator of this CRD runs. If one does, stop it "
                        "first.");
        VEC_ADD(arena, &finding->details, strings_summary(arena, &verdict->reasons, 3));
        finding->group_key = finding->details.items[0];
        return;
    }
    FOR_EACH (workload, &verdict->workloads) {
        if (!map_add_key(arena, checked, text_or((*workload)->uid, "")))
            continue;
        if (verdict->state == OPERATOR_IS_RUNNING)
            add_running(arena, *workload, crd, findings);
        else
            check_operator_stays_stopped(arena, *workload, "restore", findings);
    }
}

void check_no_race(const struct restore *restore, const struct restored_objects *raced,
                   const struct operator_index *index, struct findings *findings)
{
    struct arena *arena = restore->arena;
    struct cascade operands = operands_of(restore);
    struct map checked = {0};
    FOR_EACH (crd, raced) {
        struct finalizer_evidence evidence = {0};
        FOR_EACH (resource, &restore->resources)
            if ((*resource)->crd == *crd)
                finalizer_evidence_add(arena, &evidence, (*resource)->id.namespace,
                                       (*resource)->saved->managed_fields);
        struct operator_verdict verdict =
            judge_operator(index, &(*crd)->spec.resource, &evidence, &operands);
        check_operator(arena, &verdict, (*crd)->id.name, &checked, findings);
    }
}

static void need_to_write(struct permission_set *set, const struct restored_object *object)
{
    const struct object_id *id = &object->id;
    need_to_edit(set, id);
    if (object->need == NEEDS_CREATING)
        need_permission(set, "create", id, NULL);
    if (object_id_is_crd(id) && object->saved->stored_versions.count > 1)
        need_permission(set, "patch", id, "status");
    if (object->crd && has_status_to_write(object))
        need_permission(set, "update", id, "status");
}

struct accesses restore_permissions(const struct restore *restore)
{
    struct permission_set set = {.arena = restore->arena};
    FOR_EACH (entry, &restore->objects) {
        const struct restored_object *object = entry->value;
        if (is_to_be_written(object))
            need_to_write(&set, object);
        if (object->regains_rules)
            need_to_edit(&set, &object->id);
        if (object->is_owner)
            need_permission(&set, "get", &object->id, NULL);
    }
    FOR_EACH (survivor, &restore->survivors)
        need_to_edit(&set, &(*survivor)->id);
    FOR_EACH (binding, &restore->bindings)
        if (binding->reserves)
            need_to_edit(&set, &binding->volume->id);
    return set.list;
}
