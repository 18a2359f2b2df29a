#include "cmd/crdorphans/gather/backup.h"

#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/backup.h"
#include "common/base/allowance.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

static const char *const SKIP_NOTHING[] = {NULL};

struct reading {
    struct cluster *cluster;
    struct backup *backup;
    const char *namespace;
    const struct backup_sink *sink;
    struct owner_graph *graph;
    struct findings *findings;
    size_t resources;
};

/* One CRD, and then the list of its resources. */
struct crd_reading {
    struct reading *reading;
    const char *name;
    struct crd crd;
    bool is_gone;
    struct failure *failure; /* NULL unless the CRD could not be read */
    struct kind *kind;
    struct strings versions; /* to try in turn */
    size_t versions_tried;
    struct resource type; /* at the version that is being listed */
    struct listing *listing;
};

static void keep(const struct reading *reading, const struct resource *type,
                 const struct value *live)
{
    if (reading->sink)
        reading->sink->add(reading->sink->context, type, live);
    else if (!has_earlier_record(reading->backup, type, live))
        record_object(reading->backup, type, live, NULL);
}

static void on_crd(void *context, const struct kube_reply *reply)
{
    struct crd_reading *each = context;
    struct arena *arena = each->reading->cluster->arena;
    const struct map *saved = &each->reading->backup->objects;
    if (kube_ok(reply)) {
        each->crd = crd_from(arena, reply->body);
        keep(each->reading, &CRDS, reply->body);
    } else if (kube_says_absent(reply) &&
               map_has(saved, backup_key(reply->arena, &CRDS, NULL, each->name))) {
        each->is_gone = true;
    } else {
        each->failure = NEW(arena, struct failure);
        failure_from(each->failure, reply);
    }
}

static void on_resource(void *context, const struct value *live)
{
    struct crd_reading *each = context;
    struct reading *reading = each->reading;
    size_t known = each->kind->objects.count;
    owner_graph_add(reading->graph, each->kind, live);
    /* A list at another version delivers again what the list that failed has delivered. */
    if (each->kind->objects.count == known)
        return;
    if (is_in_namespace(*VEC_LAST(&each->kind->objects), reading->namespace))
        keep(reading, &each->type, live);
    reading->resources++;
    progress_headline("Reading resources: %zu", reading->resources);
}

static void list_next_version(struct crd_reading *each);

static void on_listed(void *context, struct listing *listing)
{
    struct crd_reading *each = context;
    /* A terminating CRD goes as soon as its last resource has gone. */
    each->is_gone = listing->is_unserved && each->crd.deleted_at;
    each->kind->listed = !listing->failure || each->is_gone;
    each->kind->resource.version = each->type.version;
    /* With a dead conversion webhook, the version that the objects are stored in still works. */
    if (listing->status >= 500 && each->versions_tried < each->versions.count)
        list_next_version(each);
}

static void list_next_version(struct crd_reading *each)
{
    const struct cluster *cluster = each->reading->cluster;
    each->type = crd_resource(&each->crd, each->versions.items[each->versions_tried]);
    each->versions_tried++;
    struct query query = {.resource = &each->type, .skip = SKIP_NOTHING};
    each->listing = list_start(cluster->arena, cluster->client, &query, on_resource, each);
    each->listing->on_done = on_listed;
}

/* The storage version comes first, since no conversion can drop a field from it. */
static void start_listing(struct crd_reading *each)
{
    struct arena *arena = each->reading->cluster->arena;
    strings_add_once(arena, &each->versions, each->crd.resource.version);
    FOR_EACH (version, &each->crd.served_versions)
        strings_add_once(arena, &each->versions, *version);
    each->kind = owner_graph_add_kind(each->reading->graph, &each->crd.resource);
    list_next_version(each);
}

/* A CRD whose names were never accepted has never had a resource. */
static bool may_have_resources(const struct crd_reading *each)
{
    return !each->is_gone && !each->failure && each->crd.established.holds;
}

/* A backup may go on without its resources if the user allows that, but a deletion may not. */
static bool check_unserved(struct run *run, const struct crd_reading *each)
{
    const struct reading *reading = each->reading;
    if (!backup_is_plain(reading->backup))
        return run_fail(run, &REQUEST_FAILED,
                        "cannot list the resources of %s, since no version of it is served; set "
                        "served: true on its storage version",
                        each->name);
    if (check_unserved_crd(reading->cluster, each->name, reading->findings))
        return true;
    struct finding *finding = VEC_LAST(reading->findings);
    finding->advice = text_format(run->arena, "%s To save only the CRD, pass %s.", finding->advice,
                                  allow_flag(run->arena, finding->type, finding->object));
    return true;
}

static bool check_read_whole(struct run *run, const struct crd_reading *each)
{
    if (each->failure)
        return run_fail_request(run, each->failure->status, each->failure->err.message,
                                text_format(run->arena, "read the CRD %s", each->name));
    if (may_have_resources(each) && !each->listing)
        return check_unserved(run, each);
    if (may_have_resources(each) && each->listing->failure)
        return run_fail_request(run, each->listing->status, each->listing->failure,
                                text_format(run->arena, "list the resources of %s", each->name));
    return true;
}

static bool read_crds_and_resources(struct run *run, struct reading *reading)
{
    struct client *client = reading->cluster->client;
    struct {
        VEC(struct crd_reading);
    } crds = {0};
    FOR_EACH (name, &reading->backup->crds)
        VEC_ADD(run->arena, &crds, (struct crd_reading){.reading = reading, .name = *name});
    FOR_EACH (each, &crds) {
        struct kube_request request = kube_get_request(run->arena, &CRDS, NULL, each->name, NULL);
        kube_send(client, &request, on_crd, each);
    }
    kube_wait(client);
    FOR_EACH (each, &crds)
        if (may_have_resources(each) && each->crd.served_versions.count)
            start_listing(each);
    kube_wait(client);
    progress_end();
    bool is_whole = true;
    FOR_EACH (each, &crds)
        if (!check_read_whole(run, each))
            is_whole = false;
    return is_whole;
}

/* The graph has only a part of each object, so the kinds that the backup needs are listed again. */
struct second_list {
    struct backup *backup;
    const struct resource *type;
    const struct backup_scope *scope;
};

static bool list_again(struct run *run, struct cluster *cluster, struct second_list list,
                       item_callback *on_item)
{
    struct query query = {
        .resource = list.type,
        /* So that a Secret's data is never even received. */
        .metadata_only = list.type != &VOLUME_CLAIMS && list.type != &VOLUMES,
        .skip = SKIP_NOTHING,
    };
    const struct listing *listing =
        list_start(cluster->arena, cluster->client, &query, on_item, &list);
    kube_wait(cluster->client);
    if (!listing->failure)
        return true;
    const char *doing = text_format(run->arena, "list %s", resource_name(run->arena, list.type));
    return run_fail_request(run, listing->status, listing->failure, doing);
}

static void on_dependent(void *context, const struct value *live)
{
    const struct second_list *list = context;
    if (map_has(&list->scope->dependents, value_text(live, "metadata.uid")))
        record_dependent(list->backup, list->type, live, &list->scope->owners);
}

static void on_related(void *context, const struct value *live)
{
    const struct second_list *list = context;
    note_related(list->backup, list->scope, list->type, live);
}

static bool read_scope(struct run *run, struct cluster *cluster, struct backup *backup,
                       const struct backup_scope *scope)
{
    struct second_list list = {.backup = backup, .scope = scope};
    FOR_EACH (entry, &scope->dependent_types) {
        list.type = entry->value;
        if (!list_again(run, cluster, list, on_dependent))
            return false;
    }
    static const struct resource *const related[] = {&NAMESPACES, &VOLUME_CLAIMS, &VOLUMES};
    FOR_EACH_IN (type, related) {
        list.type = *type;
        bool is_needed = *type == &NAMESPACES ? scope->namespaces.count : scope->claims.count;
        if (is_needed && !list_again(run, cluster, list, on_related))
            return false;
    }
    FOR_EACH (entry, &scope->secrets)
        record_secret(backup, entry->value);
    return !signal_received();
}

struct owner_graph *gather_backup(struct run *run, struct cluster *cluster, struct backup *backup,
                                  const char *namespace, const struct backup_sink *sink,
                                  struct findings *findings)
{
    struct reading reading = {
        .cluster = cluster,
        .backup = backup,
        .namespace = namespace,
        .sink = sink,
        .graph = graph_of_served_kinds(cluster),
        .findings = findings,
    };
    if (!read_crds_and_resources(run, &reading))
        return NULL;
    if (!list_other_objects(run, cluster, reading.graph, NULL, findings))
        return NULL;
    struct arena *scratch = arena_new();
    struct backup_scope scope = backup_scope_of(scratch, reading.graph, &backup->crds, namespace);
    bool is_read = read_scope(run, cluster, backup, &scope);
    arena_free(scratch);
    return is_read ? reading.graph : NULL;
}

bool gather_related(struct run *run, struct cluster *cluster, struct backup *backup,
                    const struct cascade *cascade)
{
    struct backup_scope scope = {.arena = run->arena};
    backup_scope_add(&scope, cascade, NULL);
    return read_scope(run, cluster, backup, &scope);
}
