#include "common/kube/helm.h"

#include "common/base/suggest.h"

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
    FOR_EACH (revision, history) {
        if (revision->storage != storage)
            continue;
        if (!text_equal(revision->name, name) || !text_equal(revision->namespace, namespace))
            continue;
        if (status && !text_equal(revision->status, status))
            continue;
        if (!latest || revision->number > latest->number)
            latest = revision;
    }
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

struct helm_revisions helm_latest_revisions(struct arena *arena, const struct helm_history *history)
{
    struct map latest = {0};
    FOR_EACH (revision, history) {
        const char *key = text_format(arena, "%s %s", revision->storage->kind,
                                      helm_revision_key(arena, revision));
        const struct helm_revision *known = map_get(&latest, key);
        if (!known || revision->number > known->number)
            map_set(arena, &latest, key, revision);
    }
    struct helm_revisions revisions = {0};
    FOR_EACH (entry, &latest)
        VEC_ADD(arena, &revisions, entry->value);
    return revisions;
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
        if (is_other_driver && (*listing)->status == 403)
            continue;
        if ((*listing)->failure) {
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
    *status = 200;
    error_format(err, "no Secret or ConfigMap in namespace '%s' holds a Helm release '%s'%s",
                 namespace, name, did_you_mean(arena, name, &names));
    return NULL;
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
