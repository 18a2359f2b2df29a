#include "cmd/crdwait/model/cache.h"

#include "cmd/crdwait/model/synthetic.h"
#include "common/model/operator.h"
#include "common/model/owner.h"
#include "common/model/pod.h"
#include "common/model/service.h"
#include "common/model/workload.h"

static bool needs_schemas(const struct wait_spec *spec)
{
    return spec->stage != STAGE_ESTABLISHED && spec->stage != STAGE_DELETED;
}

static bool is_policy(const struct resource *resource)
{
    return TEXT_IS(resource->kind, "MutatingAdmissionPolicy", "ValidatingAdmissionPolicy");
}

/* A type from a CRD or from discovery lives only as long as that. The others are constants. */
static const struct resource *keep_resource(struct arena *arena, const struct query *query)
{
    const struct resource *resource = query->resource;
    if (!query->metadata_only && !is_policy(resource))
        return resource;
    struct resource *kept = NEW(arena, struct resource);
    *kept = resource_copy(arena, resource);
    return kept;
}

static struct collection *collection_new(struct cache *cache, const struct query *query)
{
    static const char *const without_schemas[] = {SKIP_MANAGED_FIELDS, SKIP_SCHEMAS, NULL};
    struct arena *arena = cache->arena;
    struct collection *collection = NEW(arena, struct collection);
    collection->spec = cache->spec;
    collection->query = (struct query){
        .resource = keep_resource(arena, query),
        .namespace = text_copy(arena, query->namespace),
        .name = text_copy(arena, query->name),
        .labels = text_copy(arena, query->labels),
        .metadata_only = query->metadata_only,
        .skip = needs_schemas(cache->spec) ? NULL : without_schemas,
    };
    collection->is_loading = true;
    collection->read.permission = (struct access){
        .verb = query_names_one_object(query) ? "get" : "list",
        .resource = collection->query.resource,
        .namespace = collection->query.namespace,
    };
    return collection;
}

const struct collection *cache_get(struct cache *cache, struct query query)
{
    struct arena *scratch = arena_new();
    const char *key =
        text_format(scratch, "%s/%s/%s %s %s %s %d", query.resource->group, query.resource->version,
                    query.resource->plural, text_or(query.namespace, ""), text_or(query.name, ""),
                    text_or(query.labels, ""), query.metadata_only);
    struct collection *collection = map_get(&cache->collections, key);
    if (!collection) {
        collection = collection_new(cache, &query);
        map_set(cache->arena, &cache->collections, text_copy(cache->arena, key), collection);
    }
    if (collection->is_loading)
        cache->incomplete = true;
    arena_free(scratch);
    return collection;
}

const struct collection *cache_crd_index(struct cache *cache)
{
    return cache_get(cache, (struct query){.resource = &CRDS, .metadata_only = true});
}

const struct collection *cache_crd(struct cache *cache, const char *name)
{
    return cache_get(cache, (struct query){.resource = &CRDS, .name = name});
}

const struct collection *cache_api_service(struct arena *scratch, struct cache *cache,
                                           const char *group, const char *version)
{
    const char *name = text_format(scratch, "%s.%s", version, group);
    return cache_get(cache, (struct query){.resource = &API_SERVICES, .name = name});
}

const struct collection *cache_policies(struct cache *cache, const char *plural)
{
    const struct resource *resource =
        discovery_find_plural(cache->discovery, MUTATING_WEBHOOKS.group, NULL, plural);
    return resource ? cache_get(cache, (struct query){.resource = resource}) : NULL;
}

const struct collection *cache_namespaces(struct cache *cache, const char *name)
{
    return cache_get(cache,
                     (struct query){.resource = &NAMESPACES, .name = name, .metadata_only = true});
}

void cache_index_rbac(struct arena *arena, struct cache *cache, struct rbac_index *index)
{
    FOR_EACH_IN (resource, rbac_resources) {
        const struct collection *all = cache_get(cache, (struct query){.resource = *resource});
        FOR_EACH (entry, &all->objects)
            rbac_index_add(arena, index, entry->value);
    }
}

const void *collection_only(const struct collection *collection)
{
    return collection->objects.count ? collection->objects.items[0].value : NULL;
}

bool collection_is_known(const struct collection *collection)
{
    return !collection->is_loading && !collection->read.failure;
}

static struct live_crd live_crd_from(struct arena *arena, const struct value *object,
                                     const struct wait_spec *spec)
{
    struct live_crd live = {
        .crd = crd_from(arena, object),
        .resource_version = value_text_copy(arena, object, "metadata.resourceVersion"),
    };
    FOR_EACH_ITEM (version, value_at(object, "spec.versions"))
        if (value_is_true(version, "served") && value_text(version, "name"))
            map_set(arena, &live.schemas, value_text_copy(arena, version, "name"),
                    schema_outline(arena, value_at(version, "schema.openAPIV3Schema")));
    FOR_EACH (wanted, spec)
        if (text_equal(wanted->crd_name, live.crd.name) && needs_schemas(spec))
            live.difference = crd_difference(arena, wanted->crd_document->object, object);
    return live;
}

static struct metadata metadata_from(struct arena *arena, const struct value *object)
{
    return (struct metadata){
        .namespace = value_text_copy(arena, object, "metadata.namespace"),
        .name = value_text_copy(arena, object, "metadata.name"),
        .resource_version = value_text_copy(arena, object, "metadata.resourceVersion"),
        .labels = labels_from(arena, value_at(object, "metadata.labels")),
        .finalizers = value_strings(arena, object, "metadata.finalizers"),
        .terminating = object_is_terminating(object),
    };
}

static struct live_config live_config_from(struct arena *arena, const struct value *object,
                                           bool mutating)
{
    return (struct live_config){
        .config = webhook_config_from(arena, object, mutating),
        .resource_version = value_text_copy(arena, object, "metadata.resourceVersion"),
    };
}

static struct api_service api_service_from(struct arena *arena, const struct value *object)
{
    const struct value *condition = object_condition(object, "Available");
    return (struct api_service){
        .address = webhook_address_from(arena, value_get(object, "spec")),
        .available = object_condition_is_true(object, "Available"),
        .reason = value_text_copy(arena, condition, "reason"),
        .message = value_text_copy(arena, condition, "message"),
    };
}

/* A Deployment names each ReplicaSet after itself and the hash of its template. */
static const char *workload_of(struct arena *arena, const struct value *pod)
{
    struct owner_refs owners = owner_refs_from(arena, pod);
    const struct owner_ref *owner = owner_refs_controller(&owners);
    if (!owner)
        return text_format(arena, "pod/%s", text_or(value_text(pod, "metadata.name"), ""));
    const char *hash = object_label(pod, "pod-template-hash");
    if (hash && owner_is(owner, REPLICA_SETS.kind, REPLICA_SETS.group))
        return text_format(arena, "deployment/%s",
                           text_before(arena, owner->name, text_format(arena, "-%s", hash)));
    return text_format(arena, "%s/%s", text_lower(arena, owner->kind), owner->name);
}

static const char *program_of(struct arena *arena, const char *image)
{
    char *name = text_copy(arena, text_before(arena, image, "@"));
    char *tag = strrchr(name, ':');
    if (tag && !strchr(tag, '/'))
        *tag = '\0';
    return name;
}

static struct pod_state pod_state_from(struct arena *arena, const struct value *object)
{
    struct pod_state pod = {
        .name = value_text_copy(arena, object, "metadata.name"),
        .problem = pod_problem(arena, object),
        .crashed = pod_has_crashed(object),
        .leaving = object_is_terminating(object) || pod_is_finished(object),
        .workload = workload_of(arena, object),
    };
    if (object_condition_is_true(object, "Ready"))
        timestamp_parse(value_text(object_condition(object, "Ready"), "lastTransitionTime"),
                        &pod.ready_at);
    FOR_EACH_ITEM (container, value_at(object, "spec.containers")) {
        VEC_ADD(arena, &pod.programs,
                program_of(arena, text_or(value_text(container, "image"), "")));
        FOR_EACH_ITEM (port, value_get(container, "ports")) {
            VEC_ADD(arena, &pod.ports, value_text_copy(arena, port, "containerPort"));
            VEC_ADD(arena, &pod.ports, value_text_copy(arena, port, "name"));
        }
    }
    return pod;
}

/* Moves a struct into `arena`. */
#define KEEP(type, ...) memcpy(NEW(arena, type), (type[]){__VA_ARGS__}, sizeof(type))

void *collection_convert(struct arena *arena, const struct value *object, void *context)
{
    const struct collection *collection = context;
    const struct resource *resource = collection->query.resource;
    if (collection->query.metadata_only)
        return KEEP(struct metadata, metadata_from(arena, object));
    if (resource == &CRDS)
        return KEEP(struct live_crd, live_crd_from(arena, object, collection->spec));
    if (resource == &MUTATING_WEBHOOKS || resource == &VALIDATING_WEBHOOKS)
        return KEEP(struct live_config,
                    live_config_from(arena, object, resource == &MUTATING_WEBHOOKS));
    if (is_policy(resource))
        return KEEP(struct webhook, policy_constraints_from(arena, object));
    if (resource == &API_SERVICES)
        return KEEP(struct api_service, api_service_from(arena, object));
    if (resource == &SERVICES)
        return KEEP(struct service, service_from(arena, object));
    if (resource == &ENDPOINT_SLICES)
        return KEEP(struct endpoint_slice, endpoint_slice_from(arena, object));
    if (resource == &PODS)
        return KEEP(struct pod_state, pod_state_from(arena, object));
    FOR_EACH_IN (rbac, rbac_resources)
        if (resource == *rbac)
            return rbac_object_from(arena, resource, object,
                                    value_text(object, "metadata.namespace"));
    return KEEP(struct workload, workload_from(arena, resource, object));
}
