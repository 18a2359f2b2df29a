/*
 * Reads a cluster in two rounds of lists. The first reads whatever can hold a reference: in every
 * namespace if the type can point across namespaces, and otherwise only where the scope has
 * objects. The second reads the names of each kind that those references look for.
 */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/release_scope.h"
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/cli/input.h"
#include "common/kube/discovery.h"
#include "common/kube/loader.h"

/* A CRD can be a megabyte of schema, and a page is held whole. */
enum {
    CRDS_IN_A_PAGE = 50
};

struct lister {
    struct arena *arena;
    struct client *client;
    struct release_scope releases;
    struct object_index *index;
    struct list_requests *requests;
    struct map requests_by_key; /* by "plural.group/namespace" */
    struct map seen;            /* UIDs */
    struct map stored_versions; /* by the name of the CRD */
};

/* The context of keep_item. */
struct item_sink {
    struct lister *lister;
    const struct resource *resource;
};

/* Records of what happened, and what controllers derive from other objects. */
static bool is_derived(const struct resource *resource)
{
    return TEXT_IS(resource->kind, "Event", "Endpoints", "EndpointSlice", "Lease", "Node",
                   "CSINode", "ControllerRevision", "ComponentStatus", "CertificateSigningRequest",
                   "VolumeAttachment", "CSIStorageCapacity", "IPAddress", "ResourceSlice",
                   "ClusterRole", "Role", "Namespace", "CertificateRequest") ||
           text_ends_with(resource->kind, "Report") ||
           text_ends_with(resource->group, "metrics.k8s.io");
}

static bool is_workload(const struct resource *resource)
{
    return text_equal(resource->group, "apps") && !text_equal(resource->kind, "ReplicaSet");
}

static bool references_matter(const struct object *object, const struct value *item)
{
    /* Its owner has the same references, and the owner is what must be fixed. */
    if (object->live.has_owner && TEXT_IS(object->id.kind, "Pod", "ReplicaSet", "Job"))
        return false;
    if (TEXT_IS(object->id.kind, "Role", "ClusterRole"))
        return false;
    /* Kubernetes binds its controllers' accounts whether or not they exist. */
    if (object_label(item, "kubernetes.io/bootstrapping") ||
        object_annotation(item, "apf.kubernetes.io/autoupdate-spec"))
        return false;
    if (object_is_terminating(item))
        return false;
    return object->in_scope || !object->id.namespace || kind_refers_across(object->id.kind);
}

/* From outside the scope, only a field that is made to name another namespace counts. */
static bool can_reach_scope(const struct reference *reference)
{
    if (reference->implicit || !reference->kind)
        return false;
    return !reference->from->id.namespace || !has_trait(reference, IN_TEXT | IN_FLAG);
}

static void keep_references_into_scope(struct object *object)
{
    size_t kept = 0;
    FOR_EACH (reference, &object->references)
        if (can_reach_scope(*reference))
            object->references.items[kept++] = *reference;
    object->references.count = kept;
}

static void note_stored_version(struct lister *lister, const char *name, const struct value *crd)
{
    const struct value *stored = value_find(value_at(crd, "spec.versions"), "storage", "true");
    map_set(lister->arena, &lister->stored_versions, name,
            text_copy(lister->arena, value_text(stored, "name")));
}

static void keep_item(void *context, const struct value *item)
{
    const struct item_sink *sink = context;
    struct lister *lister = sink->lister;
    struct arena *arena = lister->arena;
    struct object_ref id = object_ref_of(arena, sink->resource, item);
    const char *identity = text_or(value_text(item, "metadata.uid"), object_ref_format(arena, id));
    if (!map_add_key(arena, &lister->seen, identity))
        return;

    struct object *object = object_read_identity(arena, id, item);
    object->live.resource = sink->resource;
    object->live.uid = value_text_copy(arena, item, "metadata.uid");
    object->live.has_owner = value_count(value_at(item, "metadata.ownerReferences")) > 0;
    release_scope_apply(arena, &lister->releases, object, item);
    object_read_managers(arena, object, item);
    if (references_matter(object, item))
        object_read_references(arena, object, item);
    if (!object->in_scope)
        keep_references_into_scope(object);
    if (sink->resource == &CRDS)
        note_stored_version(lister, object->id.name, item);
    VEC_ADD(arena, &lister->index->objects, object);
}

/* Any other version would go through a conversion webhook, which may be just what is broken. */
static const struct resource *as_stored(const struct lister *lister,
                                        const struct resource *resource)
{
    const char *version = map_get(&lister->stored_versions, resource_name(lister->arena, resource));
    if (!version)
        return resource;
    const struct resource *stored =
        discovery_find_plural(lister->index->types, resource->group, version, resource->plural);
    return stored ? stored : resource;
}

/* Starts the list, unless that type has been asked for in that namespace already. */
static struct list_request *list_once(struct lister *lister, struct query query)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    struct arena *arena = lister->arena;
    const char *key = object_key(arena, resource_name(arena, query.resource), query.namespace);
    struct list_request *request = map_get(&lister->requests_by_key, key);
    if (request)
        return request;

    query.resource = as_stored(lister, query.resource);
    query.skip = skip;
    /* A Secret's data is never fetched. */
    if (text_equal(query.resource->kind, "Secret"))
        query.metadata_only = true;
    request = NEW(arena, struct list_request);
    request->query = query;
    map_set(arena, &lister->requests_by_key, key, request);
    VEC_ADD(arena, lister->requests, request);

    struct item_sink *sink = NEW(arena, struct item_sink);
    *sink = (struct item_sink){lister, query.resource};
    read_list(arena, lister->client, query, keep_item, sink, &request->result);
    return request;
}

/* For a list that only a further check wants, so that an account may lack the permission. */
static void list_if_permitted(struct lister *lister, struct query query)
{
    size_t earlier = lister->requests->count;
    struct list_request *request = list_once(lister, query);
    if (lister->requests->count > earlier)
        request->is_optional = true;
}

static bool can_be_listed(const struct resource *resource)
{
    return resource->preferred && strings_contain(&resource->verbs, "list");
}

static bool holds_references(const struct resource *resource)
{
    return can_be_listed(resource) && !is_derived(resource);
}

static bool is_read_everywhere(const struct lister *lister, const struct resource *resource)
{
    if (!lister->releases.scope.namespace || !resource->namespaced)
        return true;
    /* Workloads in other namespaces tell whose writes are whose. */
    return kind_refers_across(resource->kind) || is_workload(resource);
}

static void list_everywhere(struct lister *lister, const struct resource *resource)
{
    struct list_request *request = list_once(lister, (struct query){.resource = resource});
    if (resource->namespaced)
        request->is_needed = !lister->releases.scope.namespace;
    else
        request->is_needed = kind_refers_across(resource->kind);
}

static bool was_listed_everywhere(struct lister *lister, const struct resource *resource)
{
    if (!is_read_everywhere(lister, resource))
        return false;
    const struct list_request *request = list_once(lister, (struct query){.resource = resource});
    return !request->result.failure;
}

static void list_in(struct lister *lister, const struct resource *resource, const char *namespace)
{
    struct list_request *request =
        list_once(lister, (struct query){.resource = resource, .namespace = namespace});
    request->is_needed = !text_equal(resource->kind, "Secret");
}

static void list_in_scope(struct lister *lister, const struct resource *resource)
{
    list_in(lister, resource, lister->releases.scope.namespace);
    FOR_EACH (entry, &lister->releases.other_namespaces) {
        const struct object_ref *id = entry->value;
        if (text_equal(id->kind, resource->kind))
            list_in(lister, resource, id->namespace);
    }
}

static void list_referrers(struct lister *lister)
{
    const struct resources *resources = &lister->index->types->resources;
    list_once(lister, (struct query){.resource = &CRDS, .page_size = CRDS_IN_A_PAGE});
    kube_wait(lister->client);

    FOR_EACH (resource, resources)
        if (holds_references(*resource) && is_read_everywhere(lister, *resource))
            list_everywhere(lister, *resource);
    kube_wait(lister->client);

    FOR_EACH (resource, resources) {
        if (!holds_references(*resource) || !(*resource)->namespaced)
            continue;
        if (!was_listed_everywhere(lister, *resource))
            list_in_scope(lister, *resource);
    }
    kube_wait(lister->client);
}

/* Several groups may have a kind of the same name, and any of them may hold the target. */
static void list_kind(struct lister *lister, struct map *done, const char *kind,
                      const char *namespace, bool is_optional)
{
    const char *key =
        text_format(lister->arena, "%s %s %d", kind, text_or(namespace, ""), is_optional);
    if (!map_add_key(lister->arena, done, key))
        return;
    FOR_EACH (resource, &lister->index->types->resources) {
        if (!can_be_listed(*resource) || !text_equal((*resource)->kind, kind))
            continue;
        /* The check of permissions may need a Role's rules later. */
        struct query query = {.resource = *resource,
                              .namespace = namespace,
                              .metadata_only = !TEXT_IS(kind, "Role", "ClusterRole")};
        if (is_optional) {
            list_if_permitted(lister, query);
            continue;
        }
        struct list_request *request = list_once(lister, query);
        request->is_optional = false;
        if (namespace)
            request->is_sought = true;
    }
}

/* A kind counts as listed only if its list succeeded in every group that has the kind. */
static void await_lists(struct lister *lister)
{
    struct arena *arena = lister->arena;
    kube_wait(lister->client);
    struct map failed = {0};
    FOR_EACH (request, lister->requests) {
        const struct query *query = &(*request)->query;
        if ((*request)->result.failure)
            map_add_key(arena, &failed, object_key(arena, query->resource->kind, query->namespace));
    }
    FOR_EACH (request, lister->requests) {
        const struct query *query = &(*request)->query;
        if (!map_has(&failed, object_key(arena, query->resource->kind, query->namespace)))
            index_set_listed(lister->index, query->resource->kind, query->namespace);
    }
}

/* Links what has been read so far, and gives the references whose targets are still missing. */
static struct references unresolved_references(struct object_index *index)
{
    struct references unresolved = {0};
    index_link(index);
    FOR_EACH (object, &index->objects) {
        FOR_EACH (each, &(*object)->references) {
            struct reference *reference = *each;
            if (!reference->kind || reference->targets.count)
                continue;
            if (!well_known_is_at(reference->kind, reference->name, reference->namespace))
                VEC_ADD(index->arena, &unresolved, reference);
        }
    }
    return unresolved;
}

/* Roles tell where a workload may go, and whose a CRD is. Labels tell what a webhook exempts. */
static void list_evidence(struct lister *lister, struct map *done)
{
    FOR_EACH (each, &lister->index->objects) {
        const struct object *object = *each;
        if (object->in_scope && object->runs_pods)
            list_kind(lister, done, "ClusterRole", NULL, true);
        if (object->in_scope && object->settings.namespaces.count)
            list_kind(lister, done, "Role", NULL, true);
        FOR_EACH (hook, &object->hooks)
            if (hook->exemptions.count)
                list_kind(lister, done, "Namespace", NULL, true);
    }
}

/* A list of all namespaces also finds the objects of the same name that a reference may mean. */
static void list_targets_everywhere(struct lister *lister)
{
    /* The field managers of these show where controllers write. */
    static const char *const always[] = {"ConfigMap", "Secret", "Service", "ServiceAccount"};
    struct references unresolved = unresolved_references(lister->index);
    struct map done = {0};
    FOR_EACH_IN (kind, always)
        list_kind(lister, &done, *kind, NULL, false);
    /* A cluster can have very many pods. */
    FOR_EACH (reference, &unresolved)
        if (!text_equal((*reference)->kind, "Pod"))
            list_kind(lister, &done, (*reference)->kind, NULL, has_trait(*reference, LENIENT));
    list_evidence(lister, &done);
    await_lists(lister);
}

/* For the kinds that were not listed in all namespaces. */
static void list_targets_where_sought(struct lister *lister)
{
    struct references unresolved = unresolved_references(lister->index);
    struct map done = {0};
    FOR_EACH (each, &unresolved) {
        const struct reference *reference = *each;
        if (has_trait(reference, AMBIGUOUS))
            continue;
        FOR_EACH (namespace, &reference->namespaces)
            if (is_dns_label(*namespace) &&
                !index_has_listed(lister->index, reference->kind, *namespace))
                list_kind(lister, &done, reference->kind, *namespace,
                          has_trait(reference, LENIENT));
    }
    await_lists(lister);
}

static bool check_connection_held(struct run *run, const struct list_requests *requests)
{
    FOR_EACH (request, requests) {
        const struct read_result *result = &(*request)->result;
        if (result->failure && failure_type(result->status) == &NO_CONNECTION)
            return run_fail_request(
                run, result->status, result->failure,
                text_format(run->arena, "list %s", (*request)->query.resource->plural));
    }
    return true;
}

/* Even --allow not-checked must not pass an audit that has read nothing of its scope. */
static bool check_something_read(struct run *run, const struct lister *lister)
{
    FOR_EACH (object, &lister->index->objects)
        if ((*object)->in_scope)
            return true;
    const struct read_result *failed = NULL;
    FOR_EACH (request, lister->requests) {
        if (!(*request)->query.resource->namespaced)
            continue;
        if (!(*request)->result.failure)
            return true;
        /* A list in the namespace shows the least that the account lacks. */
        if (!failed || (*request)->query.namespace)
            failed = &(*request)->result;
    }
    if (!failed)
        return true;
    return run_fail_request(run, failed->status, failed->failure, "list anything to audit");
}

/* It checks the namespace meanwhile, which saves a round trip. */
static const struct discovery *discover(struct run *run, struct client *client,
                                        const char *namespace)
{
    const struct discovery *types = discovery_start(run->arena, client);
    if (namespace) {
        if (!namespace_check(run, client, namespace))
            return NULL;
    }
    kube_wait(client);
    if (types->failure) {
        run_fail_request(run, types->status, types->failure, "discover the cluster's types");
        return NULL;
    }
    return types;
}

struct object_index *read_cluster(struct run *run, struct client *client, struct audit_scope scope,
                                  struct list_requests *requests)
{
    const struct discovery *types = discover(run, client, scope.namespace);
    if (!types)
        return NULL;
    struct object_index *index = NEW(run->arena, struct object_index);
    *index = (struct object_index){
        .arena = run->arena,
        .types = types,
        .install_namespace = scope.namespace,
        .is_live = true,
    };
    struct lister lister = {
        .arena = run->arena,
        .client = client,
        .releases = {.scope = scope, .types = types},
        .index = index,
        .requests = requests,
    };
    if (!release_scope_load(run, client, &lister.releases))
        return NULL;
    list_referrers(&lister);
    list_targets_everywhere(&lister);
    list_targets_where_sought(&lister);
    if (!check_connection_held(run, requests))
        return NULL;
    if (!check_something_read(run, &lister))
        return NULL;
    index_link(index);
    return index;
}
