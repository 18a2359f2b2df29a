#include "cmd/crdorphans/gather/migration.h"

#include "cmd/crdorphans/gather/pages.h"
#include "cmd/crdorphans/judge/migration.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/model/admission.h"
#include "common/model/managed_fields.h"
#include "common/model/pruning.h"

/* What the server itself allows its peers to take up a CRD. Until then, one may store as before. */
#define TIME_TO_SETTLE (5 * SECOND)

static millis time_until_settled(const struct value *crd)
{
    millis changed_at = 0;
    FOR_EACH_ITEM (entry, value_at(crd, "metadata.managedFields"))
        if (value_at(entry, "fieldsV1.f:spec"))
            changed_at = MAX(changed_at, value_time(entry, "time"));
    return MIN(changed_at + TIME_TO_SETTLE - clock_wall(), TIME_TO_SETTLE);
}

const struct value *migration_read_crd(struct run *run, struct cluster *cluster, const char *name)
{
    struct kube_reply reply = kube_get(cluster->arena, cluster->client, &CRDS, NULL, name, NULL);
    if (!kube_ok(&reply)) {
        run_fail_request(run, reply.status, reply.message,
                         text_format(run->arena, "read the CRD %s", name));
        return NULL;
    }
    millis wait = time_until_settled(reply.body);
    if (wait > 0 && value_int(reply.body, "metadata.generation", 0) > 1) {
        progress_set(name, PROGRESS_WAITING, "has just changed; waiting for the server");
        loop_sleep(clock_now() + wait);
        progress_remove(name);
    }
    return reply.body;
}

struct query migration_query(struct arena *arena, const struct migration *migration,
                             const char *version)
{
    static const char *const skip_nothing[] = {NULL};
    struct resource *type = NEW(arena, struct resource);
    *type = crd_resource(&migration->crd, version);
    return (struct query){.resource = type, .skip = skip_nothing};
}

struct kube_request migration_request(struct arena *arena, const struct migration *migration,
                                      const struct value *object, bool dry_run)
{
    struct resource type = crd_resource(&migration->crd, managed_entry_version(object));
    struct value *patch = migration_patch(arena, migration, object);
    struct value *metadata = value_get(patch, "metadata");
    value_put_text(arena, metadata, "resourceVersion",
                   value_text(object, "metadata.resourceVersion"));
    return (struct kube_request){
        .method = "PATCH",
        .path = object_path(arena, &type, value_text(object, "metadata.namespace"),
                            value_text(object, "metadata.name"),
                            dry_run ? AS_MIGRATION "&dryRun=All" : AS_MIGRATION),
        .body = patch,
        .content_type = MERGE_PATCH,
        .keep_warnings = true,
    };
}

/* One pass over the resources, at one version. */
struct pass {
    struct migration *migration;
    const char *version;
    bool is_storage;
    size_t count;
    bool has_failed; /* in a way that says nothing about a resource */
    struct failure failure;
};

struct dry_run {
    struct pass *pass;
    const struct value *object;
};

/* The server drops all managedFields if the object does not fit the version of one of them. */
static void note_dropped_managers(struct migration *migration, const struct value *before,
                                  const struct value *after)
{
    if (value_count(value_at(after, "metadata.managedFields")))
        return;
    FOR_EACH_ITEM (entry, value_at(before, "metadata.managedFields"))
        if (!text_equal(value_text(entry, "manager"), MIGRATION_MANAGER))
            hits_add(&migration->disowned, text_or(value_text(entry, "manager"), "unknown"), before,
                     "metadata.managedFields", NULL);
}

static void note_lost_fields(struct arena *scratch, const struct pass *pass,
                             const struct value *object, struct strings lost)
{
    struct migration *migration = pass->migration;
    FOR_EACH (field, &lost)
        hits_add(&migration->dropped, path_without_indexes(scratch, *field), object, *field,
                 text_format(scratch, "as read at %s", pass->version));
    if (!lost.count || pass->is_storage)
        return;
    struct value *view = value_copy(migration->arena, object);
    map_set(migration->arena, &migration->fuller_views,
            text_or(value_text(view, "metadata.uid"), ""), view);
}

/* The reply has been through the storage version and back, so it lacks what a write would lose. */
static void compare_reply(const struct dry_run *dry_run, const struct kube_reply *reply)
{
    struct strings lost = fields_lost(reply->arena, dry_run->object, reply->body);
    note_lost_fields(reply->arena, dry_run->pass, dry_run->object, lost);
    if (dry_run->pass->is_storage)
        note_dropped_managers(dry_run->pass->migration, dry_run->object, reply->body);
}

static void on_dry_run(void *context, const struct kube_reply *reply)
{
    const struct dry_run *dry_run = context;
    struct pass *pass = dry_run->pass;
    /* Whoever has written the resource meanwhile has stored it in the storage version. */
    if (reply->status == 409 || kube_says_absent(reply))
        return;
    if (kube_ok(reply)) {
        compare_reply(dry_run, reply);
        return;
    }
    enum admission_outcome outcome =
        admission_classify(reply->arena, reply->status, reply->message).outcome;
    if (outcome == ADMISSION_NO_ANSWER || outcome == ADMISSION_FORBIDDEN) {
        pass->has_failed = true;
        failure_from(&pass->failure, reply);
        return;
    }
    hits_add(&pass->migration->refused, pass->version, dry_run->object, NULL, reply->message);
}

static void keep_rewrite(struct arena *scratch, struct migration *migration,
                         const struct value *object)
{
    VEC_ADD(migration->arena, &migration->rewrites, value_copy(migration->arena, object));
    if (migration_changes_managers(migration, object))
        migration->managed++;
    look_for_hidden_fields(scratch, migration, object);
}

static void try_page(struct pass *pass, struct pages *pages)
{
    struct migration *migration = pass->migration;
    const struct value *schema = crd_schema(migration->object, migration->crd.storage_version);
    FOR_EACH_ITEM (object, pages->items) {
        pass->count++;
        if (!migration->old_versions.count && !migration_changes_managers(migration, object))
            continue;
        /* With no webhook to ask, a write at an old version could only meet a policy against it. */
        if (!pass->is_storage && !migration->crd.converts) {
            note_lost_fields(pages->arena, pass, object,
                             pruned_fields(pages->arena, schema, object));
            continue;
        }
        if (pass->is_storage)
            keep_rewrite(pages->arena, migration, object);
        struct dry_run *dry_run = NEW(pages->arena, struct dry_run);
        *dry_run = (struct dry_run){pass, object};
        struct kube_request request = migration_request(pages->arena, migration, object, true);
        kube_send(pages->client, &request, on_dry_run, dry_run);
    }
    kube_wait(pages->client);
    progress_headline("Checked %zu resources", pass->count);
}

static bool try_version(struct run *run, struct client *client, struct migration *migration,
                        const char *version)
{
    struct pass pass = {
        .migration = migration,
        .version = version,
        .is_storage = text_equal(version, migration->crd.storage_version),
    };
    progress_set(migration->crd.name, PROGRESS_WAITING, "checking each resource at %s", version);
    struct pages pages = pages_open(client, migration_query(run->arena, migration, version));
    while (!pass.has_failed && pages_next(&pages))
        try_page(&pass, &pages);
    pages_close(&pages);
    progress_end();
    if (pass.is_storage)
        migration->resources = pass.count;
    if (!pages.has_failed && !pass.has_failed)
        return true;
    const struct failure *failure = pages.has_failed ? &pages.failure : &pass.failure;
    return run_fail_request(run, failure->status, failure->err.message,
                            text_format(run->arena, "%s %s at %s",
                                        pages.has_failed ? "list" : "try to rewrite",
                                        migration->crd.name, version));
}

static bool try_trim(struct run *run, struct client *client, struct migration *migration)
{
    static const char *const skip[] = {SKIP_SCHEMAS, NULL};
    struct arena *arena = migration->arena;
    struct kube_request request = {
        .method = "PATCH",
        .path = object_path(arena, &CRDS, NULL, migration->crd.name, "/status?dryRun=All"),
        .body = migration_trim_patch(arena, migration),
        .content_type = MERGE_PATCH,
        .skip = skip,
    };
    struct kube_reply reply = kube_fetch(arena, client, &request);
    if (kube_ok(&reply))
        return true;
    if (failure_type(reply.status) != &REQUEST_FAILED)
        return run_fail_request(run, reply.status, reply.message, "try to trim storedVersions");
    migration->trim_failure = reply.message;
    return true;
}

bool gather_migration(struct run *run, struct client *client, struct migration *migration)
{
    if (migration->old_versions.count && !try_trim(run, client, migration))
        return false;
    /* The old versions come first, since a field that one of them shows is not hidden. */
    FOR_EACH (version, &migration->old_versions)
        if (crd_serves(&migration->crd, *version) && !try_version(run, client, migration, *version))
            return false;
    if (!try_version(run, client, migration, migration->crd.storage_version))
        return false;
    return !signal_received();
}
