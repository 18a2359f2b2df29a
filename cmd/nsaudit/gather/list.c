/*
 * Two rounds of lists. The first reads whatever can hold a reference: in every namespace if the
 * type can point across namespaces, and otherwise only where the scope has objects. The second
 * reads the names of each kind that those references look for.
 */
#include "cmd/nsaudit/gather/list.h"

#include "cmd/nsaudit/gather/release_scope.h"
#include "cmd/nsaudit/judge/field_managers.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/reference_table.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/escape.h"
#include "common/base/suggest.h"
#include "common/kube/discovery.h"
#include "common/kube/list.h"

/* A CRD can be a megabyte of schema, and a page is held whole. */
enum {
    CRDS_IN_A_PAGE = 50
};

struct survey {
    struct run *run;
    struct client *client;
    struct membership membership;
    struct inventory *inventory;
    const struct discovery *discovery;
    struct map seen;            /* UIDs */
    struct map asked;           /* "plural.group/namespace" to `struct errand` */
    struct map stored_versions; /* by the name of the CRD */
    struct findings *gaps;
};

struct errand {
    struct survey *survey;
    struct query query;
    const struct listing *listing;
    bool is_needed; /* without it there is no answer; other failures are warnings */
    bool is_sought; /* a reference cannot be judged without it, even if its type is a custom one */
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

/* Its owner has the same references, and is the one to mend. */
static bool is_replica(const struct object *object)
{
    return object->has_owner && TEXT_IS(object->id.kind, "Pod", "ReplicaSet", "Job");
}

/* From outside the scope, only a field that is made to name another namespace counts. */
static void keep_references_across(struct object *object)
{
    size_t kept = 0;
    FOR_EACH (reference, &object->references)
        if (!(*reference)->implicit && (*reference)->kind &&
            (!object->id.namespace || !has_trait(*reference, IN_TEXT | IN_FLAG)))
            object->references.items[kept++] = *reference;
    object->references.count = kept;
}

static void keep_item(void *context, const struct value *item)
{
    const struct errand *errand = context;
    struct survey *survey = errand->survey;
    struct arena *arena = survey->run->arena;
    const struct resource *resource = errand->query.resource;
    struct object_ref id = object_ref_of(arena, resource, item);
    if (!map_add_key(arena, &survey->seen,
                     text_or(value_text(item, "metadata.uid"), object_ref_format(arena, id))))
        return;

    struct object *object = object_read_identity(arena, id, item);
    object->resource = resource;
    object->uid = value_text_copy(arena, item, "metadata.uid");
    object->has_owner = value_count(value_at(item, "metadata.ownerReferences")) > 0;
    membership_apply(arena, &survey->membership, object, item);
    traces_read(arena, object, item);
    if (resource == &CRDS)
        map_set(arena, &survey->stored_versions, object->id.name,
                text_copy(arena,
                          value_text(value_find(value_at(item, "spec.versions"), "storage", "true"),
                                     "name")));
    /* Kubernetes binds its controllers' accounts whether or not they exist. */
    bool is_default = object_label(item, "kubernetes.io/bootstrapping") ||
                      object_annotation(item, "apf.kubernetes.io/autoupdate-spec");
    if (!is_replica(object) && !is_default && !object_is_terminating(item) &&
        (object->in_scope || !id.namespace || kind_refers_across(id.kind)))
        object_read_references(arena, object, item);
    if (!object->in_scope)
        keep_references_across(object);
    VEC_ADD(arena, &survey->inventory->objects, object);
}

/* Any other version would go through a conversion webhook, which may be just what is broken. */
static const struct resource *as_stored(const struct survey *survey,
                                        const struct resource *resource)
{
    const char *version =
        map_get(&survey->stored_versions, resource_name(survey->run->arena, resource));
    const struct resource *stored =
        version
            ? discovery_find_plural(survey->discovery, resource->group, version, resource->plural)
            : NULL;
    return stored ? stored : resource;
}

static struct errand *ask(struct survey *survey, const struct resource *resource,
                          const char *namespace, bool metadata_only)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    struct arena *arena = survey->run->arena;
    const char *key = object_key(arena, resource_name(arena, resource), namespace);
    struct errand *errand = map_get(&survey->asked, key);
    if (errand)
        return errand;
    errand = NEW(arena, struct errand);
    /* A Secret's data is never fetched. */
    *errand =
        (struct errand){survey,
                        {as_stored(survey, resource), namespace, .skip = skip,
                         .metadata_only = metadata_only || text_equal(resource->kind, "Secret"),
                         .page_size = resource == &CRDS ? CRDS_IN_A_PAGE : 0}};
    errand->listing = list_start(arena, survey->client, &errand->query, keep_item, errand);
    map_set(arena, &survey->asked, key, errand);
    return errand;
}

static bool can_be_listed(const struct resource *resource)
{
    return resource->preferred && strings_contain(&resource->verbs, "list");
}

static bool holds_references(const struct resource *resource)
{
    return can_be_listed(resource) && !is_derived(resource);
}

/* Workloads elsewhere serve to tell whose writes are whose. */
static bool is_read_everywhere(const struct survey *survey, const struct resource *resource)
{
    return !survey->membership.scope.namespace || !resource->namespaced ||
           kind_refers_across(resource->kind) || is_workload(resource);
}

static void list_in_scope(struct survey *survey, const struct resource *resource)
{
    bool is_needed = !text_equal(resource->kind, "Secret");
    ask(survey, resource, survey->membership.scope.namespace, false)->is_needed = is_needed;
    FOR_EACH (outpost, &survey->membership.outposts) {
        const struct object_ref *id = outpost->value;
        if (text_equal(id->kind, resource->kind))
            ask(survey, resource, id->namespace, false)->is_needed = is_needed;
    }
}

static void list_referrers(struct survey *survey)
{
    ask(survey, &CRDS, NULL, false);
    kube_wait(survey->client);
    FOR_EACH (each, &survey->discovery->resources) {
        const struct resource *resource = *each;
        if (holds_references(resource) && is_read_everywhere(survey, resource))
            ask(survey, resource, NULL, false)->is_needed =
                resource->namespaced ? !survey->membership.scope.namespace
                                     : kind_refers_across(resource->kind);
    }
    kube_wait(survey->client);
    FOR_EACH (resource, &survey->discovery->resources)
        if (holds_references(*resource) && (*resource)->namespaced &&
            (!is_read_everywhere(survey, *resource) ||
             ask(survey, *resource, NULL, false)->listing->failure))
            list_in_scope(survey, *resource);
    kube_wait(survey->client);
}

/* Several groups may have a kind of one name, and any of them may hold the target. */
static void ask_for_kind(struct survey *survey, struct map *wanted, const char *kind,
                         const char *namespace)
{
    struct arena *arena = survey->run->arena;
    if (!map_add_key(arena, wanted, object_key(arena, kind, namespace)))
        return;
    FOR_EACH (resource, &survey->discovery->resources)
        if (can_be_listed(*resource) && text_equal((*resource)->kind, kind))
            ask(survey, *resource, namespace, true)->is_sought |= namespace != NULL;
}

static void note_listed(struct survey *survey)
{
    struct arena *arena = survey->run->arena;
    struct map failed = {0};
    FOR_EACH (entry, &survey->asked) {
        const struct errand *errand = entry->value;
        if (errand->listing->failure)
            map_add_key(arena, &failed,
                        object_key(arena, errand->query.resource->kind, errand->query.namespace));
    }
    FOR_EACH (entry, &survey->asked) {
        const struct query *query = &((const struct errand *)entry->value)->query;
        if (!map_has(&failed, object_key(arena, query->resource->kind, query->namespace)))
            inventory_set_listed(survey->inventory, query->resource->kind, query->namespace);
    }
}

/* First in every namespace, which also finds namesakes; failing that, where each one looks. */
static void list_targets(struct survey *survey, bool everywhere)
{
    static const char *const traced[] = {"ConfigMap", "Secret", "Service", "ServiceAccount"};
    struct inventory *inventory = survey->inventory;
    struct map wanted = {0};
    inventory_link(inventory);
    for (size_t i = 0; everywhere && i < COUNT_OF(traced); i++)
        ask_for_kind(survey, &wanted, traced[i], NULL);
    FOR_EACH (object, &inventory->objects) {
        FOR_EACH (each, &(*object)->references) {
            const struct reference *reference = *each;
            if (!reference->kind || reference->targets.count ||
                well_known_is_at(reference->kind, reference->name, reference->namespace))
                continue;
            /* A cluster can have very many pods. */
            if (everywhere && !text_equal(reference->kind, "Pod"))
                ask_for_kind(survey, &wanted, reference->kind, NULL);
            FOR_EACH (namespace, &reference->namespaces)
                if (!everywhere && is_dns_label(*namespace) && !has_trait(reference, AMBIGUOUS) &&
                    !inventory_has_listed(inventory, reference->kind, *namespace))
                    ask_for_kind(survey, &wanted, reference->kind, *namespace);
        }
    }
    kube_wait(survey->client);
    note_listed(survey);
}

static void report_gap(struct survey *survey, const struct errand *errand)
{
    struct arena *arena = survey->run->arena;
    const struct resource *resource = errand->query.resource;
    const char *namespace = errand->query.namespace, *name = resource_name(arena, resource);
    bool forbidden = errand->listing->status == 403;
    struct finding *gap =
        finding_add(arena, survey->gaps, &NOT_CHECKED,
                    (struct object_ref){.namespace = namespace, .name = name},
                    "%s%s, so references from and to them were not checked.",
                    forbidden ? "You may not list them" : "They could not be listed",
                    resource->namespaced && !namespace ? " in all namespaces" : "");
    VEC_ADD(arena, &gap->details, errand->listing->failure);
    if (!errand->is_sought && !(errand->is_needed && group_is_built_in(resource->group)))
        gap->severity = SEVERITY_WARNING;
    gap->group_key = forbidden ? "forbidden" : errand->listing->failure;
    gap->advice = "Use an account that can list them, or pass --allow not-checked.";
    if (!forbidden)
        gap->advice = "Run the audit again when the API answers.";
}

static bool report_gaps(struct survey *survey)
{
    struct arena *arena = survey->run->arena;
    FOR_EACH (entry, &survey->asked) {
        const struct errand *errand = entry->value;
        const struct listing *listing = errand->listing;
        if (listing->failure && failure_type(listing->status) == &NO_CONNECTION)
            return run_fail_request(survey->run, listing->status, listing->failure,
                                    text_format(arena, "list %s", errand->query.resource->plural));
        /* A type that went away meanwhile has no objects. */
        if (listing->failure && listing->status != 404)
            report_gap(survey, errand);
    }
    FOR_EACH (api, &survey->discovery->stale) {
        struct finding *gap =
            finding_add(arena, survey->gaps, &NOT_CHECKED, (struct object_ref){.name = *api},
                        "This API is down, so its objects were not checked.");
        gap->severity = SEVERITY_WARNING;
        gap->group_key = "down";
        gap->command = shell_command(arena, "kubectl get apiservices");
    }
    return true;
}

/* Even --allow not-checked must not pass an audit that has read nothing of its scope. */
static bool check_something_read(const struct survey *survey)
{
    const struct listing *failed = NULL;
    FOR_EACH (object, &survey->inventory->objects)
        if ((*object)->in_scope)
            return true;
    FOR_EACH (entry, &survey->asked) {
        const struct errand *errand = entry->value;
        if (!errand->query.resource->namespaced)
            continue;
        if (!errand->listing->failure)
            return true;
        failed = errand->listing;
    }
    return !failed ||
           run_fail_request(survey->run, failed->status, failed->failure, "list anything to audit");
}

struct names {
    struct arena *arena;
    struct strings list;
};

static void keep_name(void *context, const struct value *item)
{
    struct names *names = context;
    VEC_ADD(names->arena, &names->list, value_text_copy(names->arena, item, "metadata.name"));
}

static const char *suggest_namespace(struct arena *arena, struct client *client, const char *typed)
{
    struct names names = {arena};
    list_start(arena, client, &(struct query){&NAMESPACES, .metadata_only = true}, keep_name,
               &names);
    kube_wait(client);
    return did_you_mean(arena, typed, &names.list);
}

/* Only to tell a mistyped name from a namespace in which nothing is wrong. */
static bool check_namespace(struct run *run, struct client *client, const char *namespace)
{
    struct kube_reply reply =
        kube_fetch(run->arena, client,
                   &(struct kube_request){
                       .path = object_path(run->arena, &NAMESPACES, NULL, namespace, NULL)});
    if (reply.status == 404)
        return run_fail(run, &USAGE, "there is no namespace '%s' in this cluster%s", namespace,
                        suggest_namespace(run->arena, client, namespace));
    return failure_type(reply.status) != &NO_CONNECTION ||
           run_fail_request(run, reply.status, reply.message, "reach the cluster");
}

struct inventory *survey_cluster(struct run *run, struct client *client, struct scope scope,
                                 struct findings *gaps)
{
    struct inventory *inventory = NEW(run->arena, struct inventory);
    *inventory = (struct inventory){.arena = run->arena, .home = scope.namespace, .is_live = true};
    struct survey survey = {run, client, {scope}, inventory, .gaps = gaps};
    survey.discovery = discovery_start(run->arena, client);
    if (scope.namespace && !check_namespace(run, client, scope.namespace))
        return NULL;
    kube_wait(client);
    if (survey.discovery->failure) {
        run_fail_request(run, survey.discovery->status, survey.discovery->failure,
                         "discover the cluster's types");
        return NULL;
    }
    if (!membership_load(run, client, &survey.membership))
        return NULL;
    list_referrers(&survey);
    list_targets(&survey, true);
    list_targets(&survey, false);
    if (!report_gaps(&survey) || !check_something_read(&survey))
        return NULL;
    inventory_link(inventory);
    return inventory;
}
