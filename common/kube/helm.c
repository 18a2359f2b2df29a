#include "common/kube/helm.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/suggest.h"
#include "common/data/json.h"
#include "common/model/helm_record.h"

static void add_revision(struct helm_history *history, const struct resource *storage,
                         const struct value *item)
{
    struct arena *arena = history->arena;
    struct helm_revision revision = {
        .name = text_copy(arena, object_label(item, "name")),
        .namespace = value_text_copy(arena, item, "metadata.namespace"),
        .status = text_or(text_copy(arena, object_label(item, "status")), "unknown"),
        .storage = storage,
        .storage_name = value_text_copy(arena, item, "metadata.name"),
    };
    if (revision.name && text_to_int(object_label(item, "version"), &revision.number))
        VEC_ADD(arena, history, revision);
}

static void add_secret(void *history, const struct value *item)
{
    add_revision(history, &SECRETS, item);
}

static void add_config_map(void *history, const struct value *item)
{
    add_revision(history, &CONFIG_MAPS, item);
}

static bool is_release_name(const char *name)
{
    return name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

struct helm_history *helm_history_start(struct arena *arena, struct client *client,
                                        const char *namespace, const char *name)
{
    struct helm_history *history = NEW(arena, struct helm_history);
    history->arena = arena;
    struct query query = {
        .resource = &SECRETS,
        .namespace = namespace,
        .labels =
            is_release_name(name) ? text_format(arena, "owner=helm,name=%s", name) : "owner=helm",
        .metadata_only = true,
    };
    history->secrets = list_start(arena, client, &query, add_secret, history);
    query.resource = &CONFIG_MAPS;
    history->config_maps = list_start(arena, client, &query, add_config_map, history);
    return history;
}

static const struct helm_revision *latest_in(const struct helm_history *history,
                                             const struct resource *storage, const char *namespace,
                                             const char *name, const char *status)
{
    const struct helm_revision *latest = NULL;
    FOR_EACH (revision, history)
        if (revision->storage == storage && text_equal(revision->name, name) &&
            text_equal(revision->namespace, namespace) &&
            (!status || text_equal(revision->status, status)) &&
            (!latest || revision->number > latest->number))
            latest = revision;
    return latest;
}

const struct helm_revision *helm_latest(const struct helm_history *history, const char *namespace,
                                        const char *name, const char *status)
{
    /* If both drivers hold the name, take the one that the user's helm would. */
    bool wants_config_maps = TEXT_IS(getenv("HELM_DRIVER"), "configmap", "configmaps");
    const struct resource *storage = wants_config_maps ? &CONFIG_MAPS : &SECRETS;
    if (!latest_in(history, storage, namespace, name, NULL))
        storage = wants_config_maps ? &SECRETS : &CONFIG_MAPS;
    return latest_in(history, storage, namespace, name, status);
}

struct helm_history *helm_history_load(struct arena *arena, struct client *client,
                                       const char *namespace, const char *name, int *status,
                                       struct error *err)
{
    struct helm_history *history = helm_history_start(arena, client, namespace, NULL);
    while (!history->secrets->done || !history->config_maps->done)
        loop_step(NEVER);
    const struct helm_revision *latest = helm_latest(history, namespace, name, NULL);
    const struct listing *listings[] = {history->secrets, history->config_maps};
    FOR_EACH_IN (listing, listings) {
        /* Few who use one driver may read the other's storage. Half a history is never used. */
        bool is_other_driver = latest && latest->storage != (*listing)->query.resource;
        if ((*listing)->failure && !(is_other_driver && (*listing)->status == 403)) {
            *status = (*listing)->status;
            error_format(err, "%s", (*listing)->failure);
            return NULL;
        }
    }
    if (latest)
        return history;
    struct strings names = {0};
    FOR_EACH (revision, history)
        strings_add_once(arena, &names, revision->name);
    *status = 404;
    error_format(err, "no Secret or ConfigMap in namespace '%s' holds a Helm release '%s'%s",
                 namespace, name, did_you_mean(arena, name, &names));
    return NULL;
}

static bool is_in_secret(const struct value *stored)
{
    return text_equal(value_text(stored, "kind"), "Secret") || value_get(stored, "type");
}

static struct value *read_record(struct arena *arena, const struct value *stored, struct buf *json,
                                 struct error *err)
{
    static const char *const unused[] = {"chart.templates", "chart.values", "chart.schema", NULL};
    if (!helm_record_unpack(arena, value_text(stored, "data.release"), is_in_secret(stored), json,
                            err))
        return NULL;
    /* With positions, the last of a repeated key counts, as it does for Helm. */
    struct read_options options = {.skip = unused, .positions = true};
    struct value *record = json_parse(arena, buf_text(json), json->length, &options, err);
    const struct value *manifest = value_get(record, "manifest");
    if (record && (!value_text(record, "name") || (manifest && manifest->type != VALUE_STRING))) {
        error_format(err, "its JSON is not a release");
        return NULL;
    }
    return record;
}

static bool read_documents(struct arena *arena, const char *name, const char *text, size_t length,
                           const char *const *skip, struct documents *documents, struct error *err)
{
    if (!length)
        return true;
    struct source *source = source_decode(arena, name, text, length, err);
    return source && manifests_parse(arena, source, skip, documents, err);
}

static bool read_hooks(struct arena *arena, const struct value *record, const char *const *skip,
                       struct helm_release *release, struct error *err)
{
    FOR_EACH_ITEM (item, value_get(record, "hooks")) {
        struct helm_hook hook = {.events = value_strings(arena, item, "events")};
        const char *text = text_or(value_text_copy(arena, item, "manifest"), "");
        const char *name = text_or(value_text_copy(arena, item, "path"), "hook");
        if (!read_documents(arena, name, text, strlen(text), skip, &hook.objects, err))
            return false;
        VEC_ADD(arena, &release->hooks, hook);
    }
    return true;
}

static bool is_crd_file(struct arena *arena, const char *name)
{
    const char *lower = text_lower(arena, text_or(name, ""));
    return text_starts_with(name, "crds/") &&
           (text_ends_with(lower, ".yaml") || text_ends_with(lower, ".yml") ||
            text_ends_with(lower, ".json"));
}

static bool read_crd_files(struct arena *arena, const struct value *record, const char *const *skip,
                           struct helm_release *release, struct error *err)
{
    FOR_EACH_ITEM (file, value_at(record, "chart.files")) {
        const char *name = value_text_copy(arena, file, "name");
        struct buf text;
        if (!is_crd_file(arena, name))
            continue;
        if (!base64_decode(arena, text_or(value_text(file, "data"), ""), &text))
            return error_set(err, "its file %s is not base64", name);
        if (!read_documents(arena, name, buf_text(&text), text.length, skip, &release->crds, err))
            return false;
    }
    return true;
}

static bool read_release(struct arena *arena, const struct value *record, unsigned parts,
                         const char *const *skip, struct helm_release *release, struct error *err)
{
    release->name = value_text_copy(arena, record, "name");
    release->namespace = text_or(value_text_copy(arena, record, "namespace"), release->namespace);
    release->chart =
        text_format(arena, "%s-%s", text_or(value_text(record, "chart.metadata.name"), "chart"),
                    text_or(value_text(record, "chart.metadata.version"), "unknown"));
    release->manifest = text_or(value_text_copy(arena, record, "manifest"), "");
    return (!(parts & HELM_MANIFEST) ||
            read_documents(arena, "manifest", release->manifest, strlen(release->manifest), skip,
                           &release->objects, err)) &&
           (!(parts & HELM_HOOKS) || read_hooks(arena, record, skip, release, err)) &&
           (!(parts & HELM_CRD_FILES) || read_crd_files(arena, record, skip, release, err));
}

struct helm_release *helm_release_decode(struct arena *arena, const struct value *stored,
                                         unsigned parts, const char *const *skip, struct error *err)
{
    struct arena *scratch = arena_new();
    struct buf json;
    struct helm_release *release = NEW(arena, struct helm_release);
    release->namespace = value_text_copy(arena, stored, "metadata.namespace");
    const struct value *record = read_record(scratch, stored, &json, err);
    if (!record || !read_release(arena, record, parts, skip, release, err)) {
        error_prefix(err, "Helm's record %s cannot be read",
                     text_or(value_text(stored, "metadata.name"), "of the release"));
        release = NULL;
    }
    arena_free(scratch);
    return release;
}

struct helm_release *helm_release_load(struct arena *arena, struct client *client,
                                       const struct helm_revision *revision, unsigned parts,
                                       const char *const *skip, int *status, struct error *err)
{
    struct arena *scratch = arena_new();
    struct kube_request request = {
        .path = object_path(scratch, revision->storage, revision->namespace, revision->storage_name,
                            NULL),
    };
    struct kube_reply reply = kube_fetch(scratch, client, &request);
    struct helm_release *release = NULL;
    *status = reply.status;
    if (kube_ok(&reply))
        release = helm_release_decode(arena, reply.body, parts, skip, err);
    else
        error_format(err, "%s", reply.message);
    arena_free(scratch);
    return release;
}

const char *helm_release_with_manifest(struct arena *arena, const struct value *stored,
                                       const char *manifest, struct error *err)
{
    struct buf json, changed = buf_new(arena);
    const struct value *record = read_record(arena, stored, &json, err);
    const struct value *old = value_get(record, "manifest");
    if (!old) {
        if (record)
            error_format(err, "the release has no manifest");
        return NULL;
    }
    buf_add_bytes(&changed, json.bytes, old->span->start);
    buf_add_json_string(&changed, manifest);
    buf_add_bytes(&changed, json.bytes + old->span->end, json.length - old->span->end);
    return helm_record_pack(arena, &changed, is_in_secret(stored));
}
