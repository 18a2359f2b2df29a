#include "cmd/crdorphans/model/owner_graph.h"

#include "common/data/quantity.h"
#include "common/model/helm.h"
#include "common/model/owner.h"
#include "common/model/pod_template.h"

#include <string.h>

/* The built-in kinds that have a pod template. */
static const struct {
    const char *group, *kind;
} workload_kinds[] = {
    {"", "ReplicationController"}, {"apps", "ReplicaSet"}, {"apps", "Deployment"},
    {"apps", "StatefulSet"},       {"apps", "DaemonSet"},  {"batch", "Job"},
    {"batch", "CronJob"},
};

static bool kind_is(const struct kind *kind, const struct resource *resource)
{
    return text_equal(kind->resource.kind, resource->kind) &&
           text_equal(kind->resource.group, resource->group);
}

bool object_is(const struct object *object, const struct resource *resource)
{
    return kind_is(object->kind, resource);
}

bool kind_has_pod_template(const struct kind *kind)
{
    FOR_EACH_IN (row, workload_kinds)
        if (text_equal(kind->resource.kind, row->kind) &&
            text_equal(kind->resource.group, row->group))
            return true;
    return false;
}

bool resource_is_collected(const struct resource *resource)
{
    if (text_equal(resource->plural, "events") && TEXT_IS(resource->group, "", "events.k8s.io"))
        return false;
    return strings_contain(&resource->verbs, "list") && strings_contain(&resource->verbs, "delete");
}

static bool mounts_claims(const struct kind *kind)
{
    return kind_is(kind, &PODS) || kind_has_pod_template(kind);
}

/* Most ReplicaSets are a Deployment's history, which can be large and mounts nothing. */
bool kind_needs_body(const struct kind *kind)
{
    if (kind_is(kind, &REPLICA_SETS))
        return false;
    if (type_has_inventory(&kind->resource))
        return true;
    return mounts_claims(kind) || kind_is(kind, &VOLUME_CLAIMS) || kind_is(kind, &VOLUMES);
}

/* The garbage collector also takes a kind in lower case. */
static const char *kind_key(struct arena *arena, const char *group, const char *kind)
{
    return text_lower(arena, text_format(arena, "%s/%s", group, text_or(kind, "")));
}

struct kind *owner_graph_kind(const struct owner_graph *graph, const char *group, const char *kind)
{
    struct arena *scratch = arena_new();
    struct kind *found = map_get(&graph->kinds, kind_key(scratch, group, kind));
    arena_free(scratch);
    return found;
}

struct kind *owner_graph_kind_defined_by(const struct owner_graph *graph, const struct object *crd)
{
    return object_is(crd, &CRDS) ? map_get(&graph->kinds_by_crd, crd->name) : NULL;
}

const struct objects *owner_graph_objects(const struct owner_graph *graph,
                                          const struct resource *resource)
{
    static const struct objects none;
    const struct kind *kind = owner_graph_kind(graph, resource->group, resource->kind);
    return kind ? &kind->objects : &none;
}

struct kind *owner_graph_add_kind(struct owner_graph *graph, const struct resource *resource)
{
    struct arena *arena = graph->arena;
    struct kind *kind = owner_graph_kind(graph, resource->group, resource->kind);
    if (!kind) {
        kind = NEW(arena, struct kind);
        kind->resource = *resource;
        map_set(arena, &graph->kinds, kind_key(arena, resource->group, resource->kind), kind);
        map_set(arena, &graph->kinds_by_crd, resource_name(arena, resource), kind);
    }
    strings_add_once(arena, &kind->versions, resource->version);
    return kind;
}

static const char *claim_key(struct arena *arena, const char *how, const struct object *object,
                             const char *name)
{
    return text_format(arena, "%s %s/%s", how, text_or(object->namespace, ""), text_or(name, ""));
}

static void index_claim(struct owner_graph *graph, struct object *claim, const char *key)
{
    struct objects *claims = map_get(&graph->claims_by_key, key);
    if (!claims) {
        claims = NEW(graph->arena, struct objects);
        map_set(graph->arena, &graph->claims_by_key, key, claims);
    }
    VEC_ADD(graph->arena, claims, claim);
}

/* Of TEMPLATE-STATEFULSET-ORDINAL, which also finds the ordinals that were scaled away; or NULL. */
static const char *stem_of(struct arena *arena, const char *claim)
{
    if (name_ordinal(claim) < 0)
        return NULL;
    return text_copy_bytes(arena, claim, (size_t)(strrchr(claim, '-') - claim));
}

static void read_claim(struct owner_graph *graph, struct object *claim, const struct value *item)
{
    struct arena *arena = graph->arena;
    claim->volume_name = text_or(value_text_copy(arena, item, "spec.volumeName"), NULL);
    index_claim(graph, claim, claim_key(arena, "name", claim, claim->name));
    const char *stem = stem_of(arena, claim->name);
    if (stem)
        index_claim(graph, claim, claim_key(arena, "template", claim, stem));
    /* A cluster-wide resource may have its claims in any namespace. */
    FOR_EACH_MEMBER (label, value_at(item, "metadata.labels")) {
        index_claim(graph, claim, claim_key(arena, "label", claim, label->text));
        index_claim(graph, claim, claim_key(arena, "label", &(struct object){0}, label->text));
    }
}

static void read_volume(struct owner_graph *graph, struct object *object, const struct value *item)
{
    struct arena *arena = graph->arena;
    object->volume = NEW(arena, struct volume);
    object->volume->claim = object_key(arena, value_text(item, "spec.claimRef.namespace"),
                                       text_or(value_text(item, "spec.claimRef.name"), ""));
    object->volume->is_claimed = !text_is_empty(value_text(item, "spec.claimRef.uid"));
    object->volume->is_released = text_equal(value_text(item, "status.phase"), "Released");
    object->volume->reclaim_policy =
        text_or(value_text_copy(arena, item, "spec.persistentVolumeReclaimPolicy"), "Retain");
    quantity_parse(value_text(item, "spec.capacity.storage"), &object->volume->size);
    map_set(arena, &graph->volumes_by_name, object->name, object);
}

static void read_mounts(struct arena *arena, struct object *object, const struct value *item)
{
    const struct value *pod = pod_template_of(object->kind->resource.kind, item);
    struct strings claims = pod_claims(arena, pod, false);
    FOR_EACH (name, &claims)
        VEC_ADD(arena, &object->claim_keys, claim_key(arena, "name", object, *name));
    FOR_EACH_ITEM (template, value_at(item, "spec.volumeClaimTemplates")) {
        const char *stem = text_format(
            arena, "%s-%s", text_or(value_text(template, "metadata.name"), ""), object->name);
        VEC_ADD(arena, &object->claim_keys, claim_key(arena, "template", object, stem));
    }
}

static void read_scaling(struct arena *arena, struct object *set, const struct value *item)
{
    set->scaling = NEW(arena, struct scaling);
    set->scaling->first_ordinal = value_int(item, FIRST_ORDINAL, 0);
    set->scaling->deletes_claims = text_equal(value_text(item, WHEN_SCALED), "Delete");
}

static struct owner owner_from(struct arena *arena, const struct value *entry)
{
    struct owner_ref ref = owner_ref_from(arena, entry);
    return (struct owner){
        .api_version = ref.api_version,
        .kind = ref.kind,
        .name = ref.name,
        .uid = ref.uid,
    };
}

static bool has_deployment(const struct object *replica_set)
{
    FOR_EACH (owner, &replica_set->owners)
        if (text_equal(owner->kind, DEPLOYMENTS.kind))
            return true;
    return false;
}

bool owner_graph_needs_replica_sets(const struct owner_graph *graph)
{
    FOR_EACH (replica_set, owner_graph_objects(graph, &REPLICA_SETS))
        if (!has_deployment(*replica_set))
            return true;
    return false;
}

void owner_graph_add_mounts(struct owner_graph *graph, const struct value *replica_set)
{
    struct object *object = map_get(&graph->by_uid, value_text(replica_set, "metadata.uid"));
    if (object)
        read_mounts(graph->arena, object, replica_set);
}

static struct object *alias_of_kind(struct object *object, const struct kind *kind)
{
    while (object && object->kind != kind)
        object = object->alias;
    return object;
}

void owner_graph_add(struct owner_graph *graph, struct kind *kind, const struct value *item)
{
    struct arena *arena = graph->arena;
    const struct value *metadata = value_get(item, "metadata");
    const char *uid = value_text(metadata, "uid");
    struct object *same_uid = map_get(&graph->by_uid, uid);
    if (!uid || alias_of_kind(same_uid, kind))
        return;
    struct object *object = NEW(arena, struct object);
    *object = (struct object){
        .kind = kind,
        .alias = same_uid,
        .namespace = value_text_copy(arena, metadata, "namespace"),
        .name = text_or(value_text_copy(arena, metadata, "name"), ""),
        .uid = text_copy(arena, uid),
        .deleted_at = value_time(metadata, "deletionTimestamp"),
        .marked_keep = text_equal(object_annotation(item, HELM_RESOURCE_POLICY_ANNOTATION), "keep"),
        .restore_mark = text_copy(arena, object_annotation(item, RESTORE_ANNOTATION)),
        .finalizers = value_strings(arena, metadata, "finalizers"),
        .inventory = inventory_from(arena, &kind->resource, item),
        .marks = gitops_marks_from(arena, item),
    };
    if (object->deleted_at || kind_is(kind, &CRDS))
        object->created_at = value_time(metadata, "creationTimestamp");
    if (kind_is(kind, &NAMESPACES)) {
        object->labels = NEW(arena, struct labels);
        *object->labels = labels_from(arena, value_get(metadata, "labels"));
    }
    FOR_EACH_ITEM (reference, value_get(metadata, "ownerReferences"))
        VEC_ADD(arena, &object->owners, owner_from(arena, reference));
    if (mounts_claims(kind))
        read_mounts(arena, object, item);
    if (kind_is(kind, &STATEFUL_SETS))
        read_scaling(arena, object, item);
    if (kind_is(kind, &VOLUME_CLAIMS))
        read_claim(graph, object, item);
    if (kind_is(kind, &VOLUMES))
        read_volume(graph, object, item);
    VEC_ADD(arena, &kind->objects, object);
    map_set(arena, &graph->by_uid, object->uid, object);
}

/* The UID is not enough: the garbage collector looks an owner up by name, beside its dependent. */
static bool can_be_owner(const struct object *found, const struct object *dependent,
                         const struct owner *owner)
{
    if (!text_equal(found->name, owner->name))
        return false;
    return !found->namespace || text_equal(found->namespace, dependent->namespace);
}

static enum owner_state resolve(const struct owner_graph *graph, struct arena *scratch,
                                const struct object *dependent, struct owner *owner)
{
    const char *group = api_version_group(scratch, owner->api_version);
    const struct kind *kind = map_get(&graph->kinds, kind_key(scratch, group, owner->kind));
    if (!kind || !strings_contain(&kind->versions, api_version_version(owner->api_version)))
        return strings_contain(&graph->stale_groups, group) ? OWNER_UNKNOWN : OWNER_UNSERVED;
    if (kind->resource.namespaced && !dependent->namespace)
        return OWNER_OUT_OF_SCOPE;
    struct object *found = alias_of_kind(map_get(&graph->by_uid, owner->uid), kind);
    if (!found || !can_be_owner(found, dependent, owner))
        return kind->listed ? OWNER_ABSENT : OWNER_UNKNOWN;
    owner->object = found;
    return OWNER_PRESENT;
}

void owner_graph_link(struct owner_graph *graph)
{
    struct arena *scratch = arena_new();
    /* Kind by kind, so that the order does not depend on which reply came first. */
    FOR_EACH (entry, &graph->kinds) {
        FOR_EACH (item, &((struct kind *)entry->value)->objects) {
            struct object *object = *item;
            struct kind *defined = owner_graph_kind_defined_by(graph, object);
            if (defined)
                defined->crd = object;
            FOR_EACH (owner, &object->owners) {
                owner->state = resolve(graph, scratch, object, owner);
                if (owner->object)
                    VEC_ADD(graph->arena, &owner->object->dependents, object);
                arena_reset(scratch);
            }
        }
    }
    arena_free(scratch);
}

struct object *owner_graph_find(const struct owner_graph *graph, const struct resource *resource,
                                const char *namespace, const char *name)
{
    struct kind *kind = owner_graph_kind(graph, resource->group, resource->kind);
    if (!kind)
        return NULL;
    if (!kind->by_key.count)
        FOR_EACH (object, &kind->objects)
            map_set(graph->arena, &kind->by_key,
                    object_key(graph->arena, (*object)->namespace, (*object)->name), *object);
    struct arena *scratch = arena_new();
    const char *key =
        object_key(scratch, kind->resource.namespaced ? namespace : NULL, text_or(name, ""));
    struct object *found = map_get(&kind->by_key, key);
    arena_free(scratch);
    return found;
}

struct object *owner_graph_find_ref(const struct owner_graph *graph, struct object_ref ref)
{
    struct resource type = {
        .group = api_version_group(graph->arena, text_or(ref.api_version, "")),
        .kind = ref.kind,
    };
    return owner_graph_find(graph, &type, ref.namespace, ref.name);
}

struct object *owner_graph_owner(const struct owner_graph *graph, const char *namespace,
                                 const struct value *reference)
{
    struct arena *scratch = arena_new();
    struct owner owner = owner_from(scratch, reference);
    enum owner_state state =
        resolve(graph, scratch, &(struct object){.namespace = namespace}, &owner);
    struct object *found = state == OWNER_ABSENT ? NULL : map_get(&graph->by_uid, owner.uid);
    arena_free(scratch);
    return found;
}

const struct objects *owner_graph_claims_labelled(const struct owner_graph *graph,
                                                  const char *namespace, const char *value)
{
    struct arena *scratch = arena_new();
    const char *key = claim_key(scratch, "label", &(struct object){.namespace = namespace}, value);
    const struct objects *claims = map_get(&graph->claims_by_key, key);
    arena_free(scratch);
    return claims;
}

bool owner_graph_claim_has_label(const struct owner_graph *graph, const struct object *claim,
                                 const char *value)
{
    const struct objects *claims = owner_graph_claims_labelled(graph, claim->namespace, value);
    if (claims)
        FOR_EACH (other, claims)
            if (*other == claim)
                return true;
    return false;
}

bool claim_keys_name(struct arena *arena, const struct map *keys, const char *claim)
{
    const struct object place = {.namespace = text_before(arena, claim, "/")};
    const char *name = text_or(text_after(claim, "/"), "");
    if (map_has(keys, claim_key(arena, "name", &place, name)))
        return true;
    const char *stem = stem_of(arena, name);
    return stem && map_has(keys, claim_key(arena, "template", &place, stem));
}

struct object *owner_graph_volume_of(const struct owner_graph *graph, const struct object *claim)
{
    struct object *bound = map_get(&graph->volumes_by_name, claim->volume_name);
    if (!bound)
        return NULL;
    const char *key = object_key(graph->arena, claim->namespace, claim->name);
    return text_equal(bound->volume->claim, key) ? bound : NULL;
}

bool object_is_doomed(const struct object *object)
{
    FOR_EACH (owner, &object->owners)
        if (owner->state != OWNER_ABSENT)
            return false;
    return object->owners.count && !object->deleted_at;
}

bool object_is_in_terminating_namespace(const struct owner_graph *graph,
                                        const struct object *object)
{
    if (!object->namespace)
        return false;
    const struct object *namespace = owner_graph_find(graph, &NAMESPACES, NULL, object->namespace);
    return namespace && namespace->deleted_at;
}

bool objects_any_terminating(const struct objects *objects)
{
    FOR_EACH (object, objects)
        if ((*object)->deleted_at)
            return true;
    return false;
}

struct object_ref object_ref(struct arena *arena, const struct object *object)
{
    return resource_ref(arena, &object->kind->resource, object->namespace, object->name);
}

bool finalizer_is_builtin(const char *finalizer)
{
    return TEXT_IS(finalizer, "orphan", "foregroundDeletion",
                   "customresourcecleanup.apiextensions.k8s.io");
}

const char *object_operator_finalizer(const struct object *object)
{
    FOR_EACH (finalizer, &object->finalizers)
        if (!finalizer_is_builtin(*finalizer))
            return *finalizer;
    return NULL;
}
