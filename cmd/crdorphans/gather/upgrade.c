#include "cmd/crdorphans/gather/upgrade.h"

#include "cmd/crdorphans/gather/gather.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/model/built_in.h"
#include "common/model/patch.h"

static const char *const skip_nothing[] = {NULL};

struct crd_read {
    const struct upgrade *upgrade;
    const struct document *document;
    const struct listing *listing;
    struct crd_upgrade *crd;
};

static void on_live_crd(void *context, const struct value *live)
{
    struct crd_read *read = context;
    read->crd = crd_upgrade_new(read->upgrade, read->document, live);
}

/* A list by name takes no permission that the rest of impact does not take. */
static struct crd_read *start_crd_read(struct client *client, const struct upgrade *upgrade,
                                       const struct document *document)
{
    struct crd_read *read = NEW(upgrade->arena, struct crd_read);
    *read = (struct crd_read){.upgrade = upgrade, .document = document};
    struct query query = {
        .resource = &CRDS, .name = document_crd_name(document), .skip = skip_nothing};
    read->listing = list_start(upgrade->arena, client, &query, on_live_crd, read);
    return read;
}

static bool read_crds(struct run *run, struct client *client, struct upgrade *upgrade)
{
    struct map reads = {0}; /* of a CRD that is given twice, the last counts */
    FOR_EACH (document, upgrade->documents)
        if (!text_is_empty(document_crd_name(document)))
            map_set(upgrade->arena, &reads, document_crd_name(document),
                    start_crd_read(client, upgrade, document));
    kube_wait(client);
    upgrade->crds_given = reads.count;
    FOR_EACH (entry, &reads) {
        struct crd_read *read = entry->value;
        if (read->listing->failure)
            return run_fail_request(run, read->listing->status, read->listing->failure,
                                    text_format(run->arena, "read the CRD %s", entry->key));
        if (!read->listing->count)
            read->crd = crd_upgrade_new(upgrade, read->document, NULL);
        if (read->crd)
            VEC_ADD(upgrade->arena, &upgrade->crds, read->crd);
    }
    return true;
}

static struct kube_request dry_run_of(struct arena *arena, const struct crd_upgrade *crd)
{
    static const char *const skip[] = {SKIP_SCHEMAS, SKIP_MANAGED_FIELDS, NULL};
    struct kube_request request = {.skip = skip, .keep_warnings = true};
    if (crd->live) {
        request.method = "PATCH";
        request.path = object_path(arena, &CRDS, NULL, crd->name, "?dryRun=All");
        request.content_type = MERGE_PATCH;
        request.body = crd->patch;
    } else {
        request.method = "POST";
        request.path = collection_path(arena, &CRDS, NULL, "?dryRun=All");
        request.body = object_as_new(arena, crd->document->object, NULL);
    }
    return request;
}

/* A spec may be spelt in another way than the server spells it, and still be the same. */
static bool is_unchanged(const struct crd_upgrade *crd, const struct kube_reply *reply)
{
    return kube_ok(reply) && text_equal(value_text(crd->live, "metadata.generation"),
                                        value_text(reply->body, "metadata.generation"));
}

static void try_crds(struct client *client, struct upgrade *upgrade)
{
    struct arena *scratch = arena_new();
    size_t count = upgrade->crds.count;
    const struct kube_reply **replies = NEW_ARRAY(scratch, const struct kube_reply *, count);
    for (size_t i = 0; i < count; i++) {
        struct kube_request request = dry_run_of(scratch, upgrade->crds.items[i]);
        replies[i] = kube_fetch_later(scratch, client, &request);
    }
    kube_wait(client);
    upgrade->crds.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct crd_upgrade *crd = upgrade->crds.items[i];
        crd->dry_run.status = replies[i]->status;
        crd->dry_run.failure = text_copy(upgrade->arena, replies[i]->message);
        if (!is_unchanged(crd, replies[i]))
            VEC_ADD(upgrade->arena, &upgrade->crds, crd);
    }
    arena_free(scratch);
}

static void on_resource(void *context, const struct value *object)
{
    struct crd_upgrade *crd = context;
    struct arena *scratch = arena_new();
    crd_upgrade_add_object(scratch, crd, object);
    arena_free(scratch);
    progress_headline("Reading %s: %zu resources", crd->name, crd->resources);
}

static void read_resources(struct cluster *cluster, const struct upgrade *upgrade,
                           struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct {
        VEC(const struct listing *);
    } listings = {0};
    FOR_EACH (crd, &upgrade->crds) {
        const struct crd_change *change = &(*crd)->change;
        bool needs_managers = change->unserved.count || change->dropped.count;
        struct strings versions = crd_upgrade_versions_to_read(arena, *crd);
        FOR_EACH (version, &versions) {
            struct resource *type = NEW(arena, struct resource);
            *type = crd_resource(&change->before, *version);
            struct query query = {.resource = type, .skip = needs_managers ? skip_nothing : NULL};
            VEC_ADD(arena, &listings,
                    list_start(arena, cluster->client, &query, on_resource, *crd));
        }
    }
    kube_wait(cluster->client);
    progress_end();
    FOR_EACH (listing, &listings)
        check_listed(arena, *listing, findings);
}

/* Reads who else uses the versions that stop being served. */
static bool read_users(struct run *run, struct cluster *cluster, struct upgrade *upgrade,
                       struct findings *findings)
{
    struct strings api_versions = upgrade_unserved_api_versions(upgrade);
    if (!api_versions.count)
        return true;
    upgrade->release_resources = release_resources_load(cluster, &api_versions, findings);
    if (!upgrade->graph)
        upgrade->graph = list_all_objects(run, cluster, NULL, findings);
    return upgrade->graph != NULL;
}

bool gather_upgrade(struct run *run, struct cluster *cluster, struct upgrade *upgrade,
                    struct findings *findings)
{
    if (!read_crds(run, cluster->client, upgrade))
        return false;
    try_crds(cluster->client, upgrade);
    read_resources(cluster, upgrade, findings);
    if (!read_users(run, cluster, upgrade, findings))
        return false;
    return !signal_received();
}
