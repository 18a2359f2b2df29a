#include "cmd/crdwait/model/cache.h"

#include "cmd/crdwait/model/crd_diff.h"
#include "cmd/crdwait/model/synthetic.h"
#include "common/kube/access.h"
#include "common/model/pod.h"
#include "common/model/rbac.h"
#include "common/model/service.h"
#include "common/model/workload.h"

/* A custom resource's type lives only as long as its CRD. The others are constants. */
static const struct resource *keep_resource(struct arena *arena, const struct query *query)
{
    const struct resource *resource = query->resource;
    if (!query->metadata_only)
        return resource;
    struct resource *kept = NEW(arena, struct resource);
    *kept = resource_copy(arena, resource);
    return kept;
}

const struct collection *cache_get(struct cache *cache, struct query query)
{
    static const char *const without_schemas[] = {SKIP_MANAGED_FIELDS, SKIP_SCHEMAS, NULL};
    struct arena *arena = cache->arena, *scratch = arena_new();
    const char *key =
        text_format(scratch, "%s/%s/%s %s %s %s", query.resource->group, query.resource->version,
                    query.resource->plural, text_or(query.namespace, ""), text_or(query.name, ""),
                    text_or(query.labels, ""));
    struct collection *collection = map_get(&cache->collections, key);
    if (!collection) {
        collection = NEW(arena, struct collection);
        collection->spec = cache->spec;
        collection->query =
            (struct query){keep_resource(arena, &query), text_copy(arena, query.namespace),
                           text_copy(arena, query.name), text_copy(arena, query.labels),
                           .metadata_only = query.metadata_only};
        if (TEXT_IS(stage_names[cache->spec->stage], "established", "deleted"))
            collection->query.skip = without_schemas;
        map_set(arena, &cache->collections, text_copy(arena, key), collection);
    }
    cache->incomplete |= collection->state == COLLECTION_LOADING;
    arena_free(scratch);
    return collection;
}

const void *collection_only(const struct collection *collection)
{
    return collection->objects.count ? collection->objects.items[0].value : NULL;
}

const char *collection_problem(struct arena *arena, const struct collection *collection)
{
    const struct query *query = &collection->query;
    struct access permission = {
        query->name && (query->namespace || !query->resource->namespaced) ? "get" : "list",
        query->resource, .namespace = query->namespace};
    if (collection->status == 403)
        return text_format(arena, "you lack the right %s", access_describe(arena, &permission));
    return text_format(arena, "%s cannot be read: %s", resource_name(arena, query->resource),
                       collection->failure);
}

static void *read_definition(struct arena *arena, const struct value *object,
                             const struct collection *collection)
{
    struct live_crd *live_crd = NEW(arena, struct live_crd);
    live_crd->crd = crd_from(arena, object);
    live_crd->resource_version = value_text_copy(arena, object, "metadata.resourceVersion");
    FOR_EACH_ITEM (version, value_at(object, "spec.versions"))
        if (value_is_true(version, "served") && value_text(version, "name"))
            map_set(arena, &live_crd->schemas, value_text_copy(arena, version, "name"),
                    schema_outline(arena, value_at(version, "schema.openAPIV3Schema")));
    FOR_EACH (wanted, collection->spec)
        if (text_equal(wanted->crd_name, live_crd->crd.name) && !collection->query.skip)
            live_crd->difference = crd_difference(arena, wanted->crd_document->object, object);
    return live_crd;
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
    return (struct live_config){webhook_config_from(arena, object, mutating),
                                value_text_copy(arena, object, "metadata.resourceVersion")};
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

static struct pod_state pod_state_from(struct arena *arena, const struct value *object)
{
    return (struct pod_state){value_text_copy(arena, object, "metadata.name"),
                              pod_problem(arena, object), pod_has_crashed(object),
                              object_is_terminating(object) || pod_is_finished(object)};
}

#define KEEP(type, ...) memcpy(NEW(arena, type), (type[]){__VA_ARGS__}, sizeof(type))

void *collection_convert(struct arena *arena, const struct value *object, void *context)
{
    const struct collection *collection = context;
    const struct resource *resource = collection->query.resource;
    const char *namespace = value_text(object, "metadata.namespace");
    if (collection->query.metadata_only)
        return KEEP(struct metadata, metadata_from(arena, object));
    if (resource == &CRDS)
        return read_definition(arena, object, collection);
    if (resource == &MUTATING_WEBHOOKS || resource == &VALIDATING_WEBHOOKS)
        return KEEP(struct live_config,
                    live_config_from(arena, object, resource == &MUTATING_WEBHOOKS));
    if (resource == &API_SERVICES)
        return KEEP(struct api_service, api_service_from(arena, object));
    if (resource == &SERVICES)
        return KEEP(struct service, service_from(arena, object));
    if (resource == &ENDPOINT_SLICES)
        return KEEP(struct endpoint_slice, endpoint_slice_from(arena, object));
    if (resource == &PODS)
        return KEEP(struct pod_state, pod_state_from(arena, object));
    if (resource == &ROLES || resource == &CLUSTER_ROLES)
        return KEEP(struct role, role_from(arena, object, namespace));
    if (resource == &ROLE_BINDINGS || resource == &CLUSTER_ROLE_BINDINGS)
        return KEEP(struct role_binding, role_binding_from(arena, object, namespace));
    return KEEP(struct workload, workload_from(arena, resource, object));
}
