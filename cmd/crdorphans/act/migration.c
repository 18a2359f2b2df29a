#include "cmd/crdorphans/act/migration.h"

#include "cmd/crdorphans/act/backup_stream.h"
#include "cmd/crdorphans/gather/migration.h"
#include "cmd/crdorphans/gather/pages.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/model/managed_fields.h"

enum {
    /* So many writes go out between two looks at the CRD. */
    BATCH = 100,
    FIELDS_SHOWN = 3
};

static void write_migration(struct backup_stream *stream, const struct migration *migration)
{
    backup_stream_add(stream, &CRDS, migration->object);
    FOR_EACH (rewrite, &migration->rewrites) {
        const struct value *fuller =
            map_get(&migration->fuller_views, value_text(*rewrite, "metadata.uid"));
        const struct value *object = fuller ? fuller : *rewrite;
        struct resource type = crd_resource(&migration->crd, managed_entry_version(object));
        backup_stream_add(stream, &type, object);
    }
}

bool migrations_back_up(const struct migrations *migrations, struct backup *backup,
                        const char *path, struct error *err)
{
    struct backup_stream *stream = backup_stream_open(backup, path, err);
    if (!stream)
        return false;
    FOR_EACH (migration, migrations) {
        VEC_ADD(backup->arena, &backup->crds, (*migration)->crd.name);
        write_migration(stream, *migration);
    }
    bool is_saved = backup_stream_publish(stream, err);
    backup_stream_close(stream);
    return is_saved;
}

/* One migration under way. */
struct migrating {
    struct client *client;
    const struct migration *migration;
    const struct strings *allowed;
    bool has_stopped;
    struct findings *findings;
};

/* Only the first cause is reported, since the writes beside it tend to fail alike. */
static bool stop(struct migrating *migrating, const struct value *object, const char *cause)
{
    const struct migration *migration = migrating->migration;
    struct arena *arena = migration->arena;
    if (migrating->has_stopped || signal_received()) {
        migrating->has_stopped = true;
        return false;
    }
    migrating->has_stopped = true;
    struct finding *finding = finding_add(
        arena, migrating->findings, &MIGRATION_STOPPED,
        object_ref_copy(arena, object_ref_of(arena, NULL, object)),
        "The migration of %s stopped here, before it trimmed storedVersions.", migration->crd.name);
    VEC_ADD(arena, &finding->details, text_copy(arena, cause));
    finding->advice = "Remove that cause, and run the command again.";
    return false;
}

static bool is_same_crd(const struct migration *migration, const struct value *live)
{
    if (object_is_terminating(live))
        return false;
    return text_equal(value_text(live, "metadata.uid"), migration->crd.uid) &&
           value_equal(value_at(live, "metadata.generation"),
                       value_at(migration->object, "metadata.generation"));
}

#define CRD_CHANGED "the CRD has changed since its resources were checked"

/* What was judged safe holds only for the schemas that it was judged by. */
static bool check_crd(struct arena *scratch, struct migrating *migrating)
{
    const struct migration *migration = migrating->migration;
    struct kube_reply reply =
        kube_get(scratch, migrating->client, &CRDS, NULL, migration->crd.name, ACCEPT_METADATA);
    if (!kube_ok(&reply))
        return stop(migrating, migration->object, reply.message);
    if (!is_same_crd(migration, reply.body))
        return stop(migrating, migration->object, CRD_CHANGED);
    return true;
}

struct write {
    struct migrating *migrating;
    const struct value *before;
    bool is_unfinished;
};

static void check_reply(struct write *write, const struct kube_reply *reply)
{
    struct migrating *migrating = write->migrating;
    write->is_unfinished = false;
    if (kube_says_absent(reply))
        return;
    if (!kube_ok(reply)) {
        stop(migrating, write->before, reply->message);
        return;
    }
    write->is_unfinished = migration_changes_managers(migrating->migration, reply->body);
    struct strings lost = fields_lost(reply->arena, write->before, reply->body);
    struct object_ref object = object_ref_of(reply->arena, NULL, write->before);
    if (lost.count && !is_allowed(migrating->allowed, &FIELD_PRUNED, object))
        stop(migrating, write->before,
             text_format(reply->arena,
                         "the write dropped or changed %s, though its dry run did not; the backup "
                         "has the old value",
                         strings_summary(reply->arena, &lost, FIELDS_SHOWN)));
}

static void on_written(void *context, const struct kube_reply *reply)
{
    struct write *write = context;
    if (reply->status == 409)
        write->is_unfinished = true;
    else
        check_reply(write, reply);
}

static struct value *rewrite_live(struct arena *arena, const struct value *live, void *context)
{
    struct write *write = context;
    write->before = live;
    return migration_patch(arena, write->migrating->migration, live);
}

/* For a resource that has changed since it was read, or has gained an entry of ours. */
static void write_again(struct arena *scratch, struct write *write)
{
    struct edit edit = {
        .resource = &write->migrating->migration->crd.resource,
        .namespace = value_text(write->before, "metadata.namespace"),
        .name = value_text(write->before, "metadata.name"),
        .suffix = AS_MIGRATION,
        .change = rewrite_live,
        .context = write,
    };
    struct kube_reply reply = edit_send(scratch, write->migrating->client, &edit);
    check_reply(write, &reply);
}

static void write_unfinished(struct arena *scratch, struct migrating *migrating,
                             struct write *writes, size_t count)
{
    for (size_t i = 0; i < count && !migrating->has_stopped; i++)
        if (writes[i].is_unfinished && check_crd(scratch, migrating))
            write_again(scratch, &writes[i]);
}

static void write_batch(struct arena *scratch, struct migrating *migrating, size_t first,
                        size_t count)
{
    const struct migration *migration = migrating->migration;
    struct write *writes = NEW_ARRAY(scratch, struct write, count);
    for (size_t i = 0; i < count; i++) {
        writes[i] = (struct write){migrating, migration->rewrites.items[first + i]};
        struct kube_request request =
            migration_request(scratch, migration, writes[i].before, false);
        kube_send(migrating->client, &request, on_written, &writes[i]);
    }
    kube_wait(migrating->client);
    /* One more write gets past a conflict, and another takes our own entry out. */
    write_unfinished(scratch, migrating, writes, count);
    write_unfinished(scratch, migrating, writes, count);
}

static bool rewrite_all(struct migrating *migrating)
{
    const struct migration *migration = migrating->migration;
    size_t total = migration->rewrites.count;
    struct arena *scratch = arena_new();
    for (size_t done = 0; done < total && !migrating->has_stopped; done += BATCH) {
        /* A log gets a line for each change of a row, so the row moves in tenths. */
        progress_set(migration->crd.name, PROGRESS_WAITING, "rewriting %s, %zu%% done",
                     text_count(scratch, total, "resource"), done * 10 / total * 10);
        if (check_crd(scratch, migrating))
            write_batch(scratch, migrating, done, MIN(total - done, BATCH));
        arena_reset(scratch);
    }
    arena_free(scratch);
    return !migrating->has_stopped;
}

static void add_returned_managers(const struct migration *migration, const struct hits *returned,
                                  struct findings *findings)
{
    FOR_EACH (entry, &returned->groups) {
        struct finding *finding = finding_add(
            migration->arena, findings, &MANAGER_STRANDED, (struct object_ref){0},
            "The client %s goes on writing %s in an old version. Once the CRD lacks that version, "
            "every server-side apply of such a resource will fail.",
            entry->key, migration->crd.name);
        finding->severity = SEVERITY_WARNING;
        finding->advice =
            text_format(migration->arena, "Move that client to %s, and migrate again.",
                        migration->crd.storage_version);
        hits_spread_finding(migration->arena, entry->value, findings);
    }
}

/* Every resource must be readable as it is now stored. */
static bool verify(struct migrating *migrating)
{
    const struct migration *migration = migrating->migration;
    struct hits returned = {.arena = migration->arena};
    progress_set(migration->crd.name, PROGRESS_WAITING, "reading every resource again");
    struct pages pages =
        pages_open(migrating->client,
                   migration_query(migration->arena, migration, migration->crd.storage_version));
    while (pages_next(&pages)) {
        FOR_EACH_ITEM (object, pages.items) {
            struct strings managers = migration_managers_to_move(pages.arena, migration, object);
            FOR_EACH (manager, &managers)
                hits_add(&returned, *manager, object, "metadata.managedFields", NULL);
        }
    }
    pages_close(&pages);
    if (pages.has_failed)
        return stop(migrating, migration->object, pages.failure.err.message);
    add_returned_managers(migration, &returned, migrating->findings);
    return true;
}

static struct value *trim_live(struct arena *arena, const struct value *live, void *context)
{
    struct migrating *migrating = context;
    const struct migration *migration = migrating->migration;
    if (!is_same_crd(migration, live)) {
        stop(migrating, migration->object, CRD_CHANGED);
        return NULL;
    }
    if (value_count(value_at(live, "status.storedVersions")) == 1)
        return NULL;
    return migration_trim_patch(arena, migration);
}

static bool trim(struct migrating *migrating)
{
    const struct migration *migration = migrating->migration;
    struct edit edit = {
        .resource = &CRDS,
        .name = migration->crd.name,
        .suffix = "/status" AS_MIGRATION,
        .change = trim_live,
        .context = migrating,
    };
    struct failure failure;
    if (!edit_apply(migrating->client, &edit, &failure))
        return stop(migrating, migration->object, failure.err.message);
    if (edit.is_absent)
        return stop(migrating, migration->object, CRD_CHANGED);
    return !migrating->has_stopped;
}

static bool take_steps(struct migrating *migrating)
{
    if (!rewrite_all(migrating))
        return false;
    if (!verify(migrating))
        return false;
    return trim(migrating);
}

bool migration_apply(struct client *client, const struct migration *migration,
                     const struct strings *allowed, struct findings *findings)
{
    struct migrating migrating = {
        .client = client,
        .migration = migration,
        .allowed = allowed,
        .findings = findings,
    };
    bool is_done = take_steps(&migrating);
    if (is_done)
        progress_set(migration->crd.name, PROGRESS_DONE, "stored only as %s",
                     migration->crd.storage_version);
    return is_done;
}
