#include "cmd/crdorphans/judge/backup.h"

#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
#include "common/base/escape.h"

bool is_in_namespace(const struct object *object, const char *namespace)
{
    return !namespace || text_equal(object->namespace, namespace);
}

/* It holds one pod's scratch space, and the next pod gets a new one. */
static bool is_ephemeral(const struct object *claim)
{
    FOR_EACH (owner, &claim->owners)
        if (text_equal(owner->kind, PODS.kind))
            return true;
    return false;
}

static void add_claim(struct backup_scope *scope, const struct owner_graph *graph,
                      const struct object *claim, const struct object *resource)
{
    if (is_ephemeral(claim))
        return;
    struct strings *users = map_get(&scope->claims, claim->uid);
    if (!users) {
        users = NEW(scope->arena, struct strings);
        map_set(scope->arena, &scope->claims, claim->uid, users);
    }
    if (resource)
        VEC_ADD(scope->arena, users, resource->uid);
    if (owner_graph_volume_of(graph, claim))
        map_add_key(scope->arena, &scope->volumes, claim->volume_name);
    map_add_key(scope->arena, &scope->namespaces, text_or(claim->namespace, ""));
}

void backup_scope_add(struct backup_scope *scope, const struct cascade *cascade,
                      const struct object *resource)
{
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        const struct object *object = node->object;
        if (object_is(object, &VOLUME_CLAIMS))
            add_claim(scope, cascade->graph, object, resource);
        else if (object_is(object, &SECRETS) && node->fate >= FATE_AT_RISK)
            map_set(scope->arena, &scope->secrets, object->uid,
                    map_get(&cascade->graph->by_uid, object->uid));
    }
}

/* A resource that is saved has its owners in its own record. */
static void add_dependents(struct backup_scope *scope, const struct object *owner,
                           const struct map *saved_crds)
{
    struct arena *arena = scope->arena;
    FOR_EACH (each, &owner->dependents) {
        struct kind *kind = (*each)->kind;
        map_add_key(arena, &scope->owners, owner->uid);
        if (kind->crd && map_has(saved_crds, kind->crd->name))
            continue;
        map_add_key(arena, &scope->dependents, (*each)->uid);
        map_set(arena, &scope->dependent_types, resource_name(arena, &kind->resource),
                &kind->resource);
    }
}

/* What Flux or Argo CD has deployed is theirs to bring back, so no inventory is followed. */
static struct cascade new_cascade(struct arena *arena, const struct owner_graph *graph)
{
    return (struct cascade){.arena = arena, .graph = graph, .ignores_inventories = true};
}

static bool reaches_claim(const struct cascade *cascade)
{
    FOR_EACH (entry, &cascade->by_uid)
        if (object_is(((const struct cascade_node *)entry->value)->object, &VOLUME_CLAIMS))
            return true;
    return false;
}

/* Some operators use no owners and no finalizers, so a cascade does not show where the data is. */
static void add_labelled_claims(struct backup_scope *scope, const struct owner_graph *graph,
                                const struct object *resource)
{
    const struct objects *claims =
        owner_graph_claims_labelled(graph, resource->namespace, resource->name);
    if (!claims || type_has_inventory(&resource->kind->resource))
        return;
    FOR_EACH (claim, claims)
        add_claim(scope, graph, *claim, resource);
}

/* Returns whether the resource leads to anything else. */
static bool add_resource(struct backup_scope *scope, const struct owner_graph *graph,
                         const struct object *resource)
{
    if (resource->namespace)
        map_add_key(scope->arena, &scope->namespaces, resource->namespace);
    struct arena *scratch = arena_new();
    struct cascade own = new_cascade(scratch, graph);
    cascade_delete(&own, resource, NULL);
    cascade_run(&own);
    backup_scope_add(scope, &own, resource);
    if (!reaches_claim(&own))
        add_labelled_claims(scope, graph, resource);
    bool leads_on = own.by_uid.count > 1;
    arena_free(scratch);
    return leads_on;
}

struct backup_scope backup_scope_of(struct arena *arena, const struct owner_graph *graph,
                                    const struct strings *crds, const char *namespace)
{
    struct backup_scope scope = {.arena = arena};
    struct map saved_crds = {0};
    FOR_EACH (name, crds)
        map_add_key(arena, &saved_crds, *name);
    /* What two resources own together is in the cascade of neither. */
    struct cascade together = new_cascade(arena, graph);
    FOR_EACH (name, crds) {
        const struct kind *kind = map_get(&graph->kinds_by_crd, *name);
        if (!kind)
            continue;
        if (kind->crd && !namespace)
            add_dependents(&scope, kind->crd, &saved_crds);
        FOR_EACH (resource, &kind->objects) {
            if (!is_in_namespace(*resource, namespace))
                continue;
            add_dependents(&scope, *resource, &saved_crds);
            if (add_resource(&scope, graph, *resource))
                cascade_delete(&together, *resource, NULL);
        }
    }
    cascade_run(&together);
    backup_scope_add(&scope, &together, NULL);
    return scope;
}

void note_related(struct backup *backup, const struct backup_scope *scope,
                  const struct resource *type, const struct value *live)
{
    if (type != &VOLUME_CLAIMS) {
        const struct map *names = type == &VOLUMES ? &scope->volumes : &scope->namespaces;
        if (map_has(names, value_text(live, "metadata.name")))
            record_related(backup, type, live);
        return;
    }
    const struct strings *users = map_get(&scope->claims, value_text(live, "metadata.uid"));
    if (!users)
        return;
    struct saved_object *claim = record_related(backup, type, live);
    if (!claim->used_by.count)
        FOR_EACH (uid, users)
            VEC_ADD(backup->arena, &claim->used_by, text_copy(backup->arena, *uid));
}

bool has_earlier_record(const struct backup *backup, const struct resource *type,
                        const struct value *live)
{
    if (!object_is_terminating(live))
        return false;
    const char *key = backup_key(backup->arena, type, value_text(live, "metadata.namespace"),
                                 text_or(value_text(live, "metadata.name"), ""));
    const struct saved_object *saved = map_get(&backup->objects, key);
    return saved && text_equal(saved->id.uid, value_text(live, "metadata.uid"));
}

static bool leads_to_claims(const struct backup *backup, const struct kind *kind)
{
    if (!kind->crd)
        return kind_needs_body(kind) || text_equal(kind->resource.kind, REPLICA_SETS.kind);
    FOR_EACH (crd, &backup->crds)
        if (text_equal(text_after(*crd, "."), kind->resource.group))
            return true;
    return false;
}

static bool can_do_without(const struct backup *backup, const struct owner_graph *graph,
                           const char *type)
{
    FOR_EACH (entry, &graph->kinds) {
        const struct kind *kind = entry->value;
        if (text_equal(resource_name(backup->arena, &kind->resource), type))
            return !leads_to_claims(backup, kind);
    }
    return false;
}

void weigh_backup_gaps(const struct backup *backup, const struct owner_graph *graph,
                       struct findings *findings)
{
    FOR_EACH (finding, findings) {
        if (finding->type == &API_UNAVAILABLE)
            finding->severity = SEVERITY_WARNING;
        if (finding->type == &NOT_LISTED && can_do_without(backup, graph, finding->object.name))
            finding->severity = SEVERITY_WARNING;
    }
}

static bool is_unretained_volume(const struct saved_object *saved)
{
    return object_id_is(&saved->id, &VOLUMES) &&
           !text_equal(value_text(saved->body, RECLAIM_POLICY), "Retain");
}

struct strings unretained_volumes(const struct backup *backup)
{
    struct strings names = {0};
    FOR_EACH (entry, &backup->related) {
        const struct saved_object *saved = entry->value;
        if (is_unretained_volume(saved))
            VEC_ADD(backup->arena, &names, saved->id.name);
    }
    return names;
}

static void add_unretained(struct arena *arena, const struct saved_object *volume,
                           struct findings *findings)
{
    const struct value *spec = value_get(volume->body, "spec");
    const char *claim = object_key(arena, value_text(spec, "claimRef.namespace"),
                                   text_or(value_text(spec, "claimRef.name"), ""));
    struct finding *finding = finding_add(
        arena, findings, &VOLUME_NOT_RETAINED, object_id_ref(arena, &volume->id),
        "This volume (%s) has the reclaim policy %s, so it would not outlive its claim, %s. No "
        "restore could bring its data back.",
        text_or(value_text(spec, "capacity.storage"), "?"),
        text_or(value_text(volume->body, RECLAIM_POLICY), "?"), claim);
    finding->group_key = "all";
    struct strings names = {0};
    VEC_ADD(arena, &names, volume->id.name);
    finding->command = retain_volumes(arena, &names);
}

static void check_not_terminating(struct arena *arena, const struct owner_graph *graph,
                                  const char *name, struct findings *findings)
{
    const struct object *crd = owner_graph_find(graph, &CRDS, NULL, name);
    if (!crd || !crd->deleted_at)
        return;
    struct finding *finding =
        finding_add(arena, findings, &CRD_TERMINATING, crd_ref(arena, name),
                    "This CRD is being deleted, so the backup lacks the resources that are "
                    "already gone.");
    finding->severity = SEVERITY_WARNING;
    finding->command = shell_command(arena, "kubectl crdorphans scan %s", name);
}

void check_backup(const struct backup *backup, const struct owner_graph *graph,
                  struct findings *findings)
{
    struct arena *arena = backup->arena;
    FOR_EACH (name, &backup->crds)
        check_not_terminating(arena, graph, *name, findings);
    FOR_EACH (entry, &backup->related)
        if (is_unretained_volume(entry->value))
            add_unretained(arena, entry->value, findings);
    FOR_EACH (entry, &backup->secrets) {
        struct finding *finding =
            finding_add(arena, findings, &SECRET_NOT_SAVED, object_id_ref(arena, entry->value),
                        "This Secret would be deleted with the resources, and a restore would "
                        "lack it.");
        finding->group_key = "all";
        finding->advice = "If the operator cannot make it again, as with a password for stored "
                          "data, keep a copy where you keep secrets.";
    }
}
